# shellcheck shell=bash
# Bash completion for diskspd, diskspd-mpi and diskspd-record. The options, the formats and the
# profiles' names come from the program itself.

_diskspd() {
    local word=$2 previous=$3 choices='' prefix=''

    COMPREPLY=()
    if [[ $previous == -X || $word == -X* ]]; then
        [[ $word == -X* ]] && prefix=-X
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -P "$prefix" -f -- "${word#"$prefix"}")
        choices=$(diskspd --list-profiles 2>/dev/null | grep -Eo '^[a-z0-9_-]+')
    elif [[ $previous == -R || $word == -R* ]]; then
        [[ $word == -R* ]] && prefix=-R
        choices=$(diskspd --help | sed -E '/^  -RFORMAT/,/\[/!d; s/-RFORMAT|,| or\b|\[.*//g')
        choices+=" p ptext pxml s stext sxml"
        mapfile -t COMPREPLY < <(compgen -P "$prefix" -f -X '!*.xsl' -- "${word#"$prefix"}")
    elif [[ $word == -* ]]; then
        choices=$(diskspd --help | grep -Eo -- '--[a-z][a-z-]+' | sort -u)
    fi
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(
        compgen -P "$prefix" -W "$choices" -- "${word#"$prefix"}"
    )
}

_diskspd_record() {
    local word=$2 previous=$3 offer=()

    case $previous in
    --with) offer=(-W 'ebpf strace') ;;
    --under) offer=(-d) && compopt -o filenames 2>/dev/null ;;
    --) offer=(-c) ;;
    *) [[ $word == -* ]] && offer=(-W "$(diskspd-record --help | grep -Eo -- '^  --[a-z]+')") ;;
    esac
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$word")
}

complete -o default -F _diskspd diskspd diskspd-mpi
complete -o default -F _diskspd_record diskspd-record
