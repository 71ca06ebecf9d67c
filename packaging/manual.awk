# Fills in the manual page. In the text of --help, a line at the margin heads a section if flags
# follow it; a flag is indented by two, and its description starts in column 21.
function escaped(text,    parts, count, i) {
    count = split(text, parts, "-")
    text = parts[1]
    for (i = 2; i <= count; i++)
        text = text "\\-" parts[i]
    return "\\&" text
}

function print_flag(line) {
    # A flag that is too long for its column has the line to itself.
    if (substr(line, 20, 1) != " " || substr(line, 21, 1) == "-") {
        print ".TP\n\\fB" escaped(substr(line, 3)) "\\fR"
        return
    }
    flag = substr(line, 3, 17)
    sub(/ +$/, "", flag)
    print ".TP\n\\fB" escaped(flag) "\\fR\n" escaped(substr(line, 21))
}

function print_flags(    line, heading, in_section) {
    while ((getline line < help) > 0) {
        if (line ~ /^  -/) {
            if (!in_section)
                print ".SS " (heading == "" ? "Other" : escaped(heading))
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

$0 == "@FLAGS@" { print_flags(); next }
{ sub(/@VERSION@/, version); sub(/@DATE@/, date); print }
