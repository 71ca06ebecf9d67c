#!/bin/sh
# Holds src/ to its layers: a folder includes only itself and lower rows, and only four folders
# see libxml2, even through another folder's header. Arguments: the compiler and its flags.
set -eu

rows='base
xml stats backend host trace
workload target metric
profile outcome report tree
engine guard
plan analysis
experiment journal
survey history
run store
batch fio live fit
cli
cluster record'

check_layers() {
    ROWS=$rows awk '
        BEGIN {
            for (n = split(ENVIRON["ROWS"], lines, "\n"); n > 0; n--)
                for (k = split(lines[n], names, " "); k > 0; k--)
                    row[names[k]] = n
        }
        function complain(text) {
            print FILENAME ":" FNR ": " text
            broken = 1
        }
        FNR == 1 {
            split(FILENAME, path, "/")
            own = path[2]
            if (!(own in row))
                complain(own " has no row in tests/lint/includes.sh")
        }
        /^# *include "/ && (own in row) {
            split($0, quoted, "\"")
            split(quoted[2], path, "/")
            if (!(path[1] in row))
                complain("name the header by its folder under src/")
            else if (path[1] != own && row[path[1]] >= row[own])
                complain(own " may not include " path[1] ", which is not in a lower row")
        }
        END { exit broken }' src/*/*.[ch] src/*/*/*.[ch]
}

status=0
check_layers || status=1
for file in src/*/*.c src/*/*/*.c; do
    case $file in src/xml/* | src/profile/* | src/store/* | src/report/*) continue ;; esac
    if "$@" -M -MG "$file" | grep -q '/libxml/'; then
        echo "$file: sees libxml2, which only xml, profile, store and report may"
        status=1
    fi
done
exit $status
