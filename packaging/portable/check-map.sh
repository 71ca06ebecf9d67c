#!/bin/sh
# Fails unless the list of libraries names just what the linker took.
# Usage: check-map.sh LIST MAP BUILD-FOLDER
set -euf

# Every object that was loaded, and each archive that gave a member. The objects of the build folder
# and libdiskspd.a are the project's own. util-linux's helpers differ in licence, so each counts.
linked=$(sed -En 's/^LOAD (.*\.o)$/\1/p; s/^[^ ]*\.a\(libcommon_la-([^)]*)\).*/\1/p
    s/^([^ ]*\.a)\(.*/\1/p' "$2" |
    awk -v own="$3/" 'index($0, own) != 1 || /\.a$/' | sed 's,.*/,,' | grep -vx libdiskspd.a | sort -u)
listed=$(grep -v '^#' "$1" | cut -d '|' -f 2)

# Arguments: a file, and patterns.
matches() {
    for pattern in $2; do
        # shellcheck disable=SC2254 # it is a pattern
        case $1 in $pattern) return 0 ;; esac
    done
    return 1
}

status=0
for file in $linked; do
    matches "$file" "$listed" && continue
    echo "$file was linked, but $1 does not give its licence." >&2
    status=1
done
while IFS='|' read -r library patterns _; do
    case $library in '#'*) continue ;; esac
    for file in $linked; do
        matches "$file" "$patterns" && continue 2
    done
    echo "$1 names $library, which was not linked." >&2
    status=1
done <"$1"
exit $status
