# Fills in a manual page. Standard input is the text of --help. There, a line at the margin heads a
# section if flags follow it; a flag is indented by two, and its description starts in column 21.
function escaped(text,    parts, count, i) {
    count = split(text, parts, "-")
    text = parts[1]
    for (i = 2; i <= count; i++)
        text = text "\\-" parts[i]
    return "\\&" text
}

function print_flag(line) {
    # Flags that are too long for their column have lines to themselves.
    if (substr(line, 20, 1) != " " || substr(line, 21, 1) == "-") {
        print (goes_on ? ".TQ" : ".TP") "\n\\fB" escaped(substr(line, 3)) "\\fR"
        goes_on = line ~ /,$/
        return
    }
    flag = substr(line, 3, 17)
    sub(/ +$/, "", flag)
    print ".TP\n\\fB" escaped(flag) "\\fR\n" escaped(substr(line, 21))
}

function print_flags(    line, heading, in_section) {
    while ((getline line < "/dev/stdin") > 0) {
        if (line ~ /^  -/) {
            if (!in_section)
                print ".SS " escaped(heading)
            in_section = 1
            print_flag(line)
        } else if (in_section && line ~ /^   /) {
            print escaped(substr(line, 21))
        } else {
            heading = line
            in_section = 0
        }
    }
}

# The names of the shipped files that match, without their folder and the ending.
function names_of(pattern, ending,    paths, count, i, names) {
    count = split(files, paths, " ")
    for (i = 1; i <= count; i++) {
        if (paths[i] !~ pattern)
            continue
        sub(/.*\//, "", paths[i])
        names = names " " substr(paths[i], 1, length(paths[i]) - length(ending))
    }
    return names
}

function print_list(names,    words, count, i) {
    count = split(names, words, " ")
    for (i = 1; i <= count; i++)
        print escaped(words[i]) (i < count ? "," : ".")
}

$0 == "@FLAGS@" { print_flags(); next }
$0 == "@JOB_OPTIONS@" { print_list(job_options); next }
$0 == "@PROFILES@" { print_list(names_of("^profiles/", ".xml")); next }
$0 == "@SCHEMAS@" { print_list(names_of("^schema/", "")); next }
$0 == "@STYLESHEETS@" { print_list(names_of("^xslt/[^/]*$", "")); next }
$0 == "@PAGES@" { print_list(names_of("^docs/.*md$", "")); next }
{ sub(/@VERSION@/, version); sub(/@DATE@/, date); print }
