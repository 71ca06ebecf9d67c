#!/bin/sh
# Prints C source that holds the named files, as declared in src/xml/embedded.h.
set -eu

echo '#include "xml/embedded.h"'
n=0
for file in "$@"; do
    echo "static const unsigned char file${n}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0 };'
    n=$((n + 1))
done

echo 'const struct embedded_file embedded_files[] = {'
n=0
for file in "$@"; do
    echo "{ \"$file\", (const char *)file$n, sizeof file$n - 1 },"
    n=$((n + 1))
done
echo '{ 0 } };'
