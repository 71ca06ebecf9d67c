#!/bin/sh
# Fails if modules of src/ depend on each other in a circle. A module is x.c with x.h. It depends on
# those whose header it includes, and on those that define a name which its object file uses, so a
# header that fronts several files hides nothing. Arguments: the build folder, then the objects.
set -eu

build=$1
shift

includes() {
    find src -name '*.[ch]' -exec grep -H '^# *include "' {} + |
        sed 's|^src/\([^:]*\)\.[ch]:[^"]*"\(.*\)\.[a-z]*".*|\1 \2|'
}

uses() {
    nm --portability --print-file-name --extern-only "$@" | awk -v prefix="$build/src/" '
        { module = substr($1, length(prefix) + 1); sub(/\.o:$/, "", module) }
        $3 == "U" { user[NR] = module; name[NR] = $2; next }
        { definer[$2] = module }
        END { for (n in user) if (name[n] in definer) print user[n], definer[name[n]] }'
}

# tsort names the modules of each circle that it meets.
edges=$(includes && uses "$@")
echo "$edges" | sort -u | tsort >/dev/null
