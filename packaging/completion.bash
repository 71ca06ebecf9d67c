# shellcheck shell=bash
# Bash completion for diskspd, diskspd-fio, diskspd-mpi and diskspd-record. The options, the formats
# and the profiles' names come from the program itself. The build fills in the options of fio's jobs.

# Adds to the answer. Arguments: the word so far, a prefix that it keeps, and options of compgen.
_diskspd_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -P "$2" "${@:3}" -- "${1#"$2"}")
}

_diskspd_formats() {
    diskspd --help | sed -E '/^  -RFORMAT/,/\[/!d; s/-RFORMAT|,| or\b|\[.*//g'
}

# A single word that ends in a colon or an equals sign is not whole yet.
_diskspd_go_on() {
    [[ ${#COMPREPLY[@]} -ne 1 || ${COMPREPLY[0]} != *[:=] ]] || compopt -o nospace 2>/dev/null
    return 0
}

_diskspd() {
    local word=$2 previous=$3 prefix=''

    COMPREPLY=()
    [[ $word == -[XR]* ]] && prefix=${word:0:2}
    case ${prefix:-$previous} in
    -X)
        compopt -o filenames 2>/dev/null
        _diskspd_offer "$word" "$prefix" -f
        _diskspd_offer "$word" "$prefix" -W "$(diskspd --list-profiles | grep -Eo '^[a-z0-9_-]+')"
        ;;
    -R)
        _diskspd_offer "$word" "$prefix" -f -X '!*.xsl'
        _diskspd_offer "$word" "$prefix" -W "$(_diskspd_formats) p ptext pxml s stext sxml"
        ;;
    --out)
        # A file's name comes first, since its extension can tell the format.
        [[ $(compgen -f -- "$word") ]] || _diskspd_offer "$word" '' -S : -W "$(_diskspd_formats)"
        ;;
    --live) _diskspd_offer "$word" '' -S : -W 'text jsonl csv prometheus' ;;
    *)
        # Other flags are too short to be worth completing.
        [[ $word == -* ]] && _diskspd_offer "$word" '' -W "$(diskspd --help |
            grep -Eo -- '--[a-z][a-z-]+|-e[A-Z_]+|-rd(pct|abs)' | sort -u)"
        ;;
    esac
    _diskspd_go_on
}

_diskspd_fio() {
    local word=$2 previous=$3 options job_options='@JOB_OPTIONS@'

    COMPREPLY=()
    # Bash makes a word of the equals sign.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    case $previous in
    --output-format) _diskspd_offer "$word" '' -W 'normal terse json json+' ;;
    --eta) _diskspd_offer "$word" '' -W 'always never auto' ;;
    *)
        [[ $word == -* ]] || return 0
        # Those of diskspd's options that ask for something else than a run cannot be passed.
        options=$(
            compgen -P -- -W "$job_options"
            diskspd-fio --help | grep -Eo -- '--[a-z][a-z-]+' | grep -vx -e --diskspd-
            diskspd --help | grep -Eo -- '--[a-z][a-z-]+' | sed -E 's/^-/--diskspd/
                /-(check|check-journal|diff|fit|help|licences|list-profiles|report|version)$/d'
        )
        _diskspd_offer "$word" '' -W "$(sort -u <<<"$options")"
        ;;
    esac
    return 0
}

_diskspd_record() {
    local word=$2 previous=$3

    COMPREPLY=()
    case $previous in
    --with) _diskspd_offer "$word" '' -W 'ebpf strace' ;;
    --under)
        compopt -o filenames 2>/dev/null
        _diskspd_offer "$word" '' -d
        ;;
    --) _diskspd_offer "$word" '' -c ;;
    *)
        [[ $word == -* ]] &&
            _diskspd_offer "$word" '' -W "$(diskspd-record --help | grep -Eo -- '^  --[a-z-]+')"
        ;;
    esac
    return 0
}

complete -o default -F _diskspd diskspd diskspd-mpi
complete -o default -F _diskspd_fio diskspd-fio
complete -o default -F _diskspd_record diskspd-record
