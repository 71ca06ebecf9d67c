#!/bin/sh
# Prints C source of the tables that encodings.h declares, taken from this machine's iconv.
# Windows-1255 and Windows-1258 are left out, since they join letters with their accents.
set -eu

names='ASCII US-ASCII KOI8-R KOI8-U MACINTOSH TIS-620 WINDOWS-874 CP874 LATIN-9'
for n in 1250 1251 1252 1253 1254 1256 1257; do names="$names WINDOWS-$n CP$n"; done
for n in 1 2 3 4 5 6 7 8 9 10 11 13 14 15 16; do names="$names ISO-8859-$n"; done
for n in 1 2 3 4 5 6; do names="$names LATIN$n"; done
for n in 437 850 852 866; do names="$names IBM$n CP$n"; done

# Each byte on a line of its own, so that one without a character leaves an empty line.
# shellcheck disable=SC2046 # a list of numbers
bytes=$(printf '\\0%o\\n' $(seq 128 255))

echo '#include "encodings.h"'
echo 'const struct code_page code_pages[] = {'
for name in $names; do
    echo "{ \"$name\", {"
    printf %b "$bytes" | iconv -c -f "$name" -t UTF-16BE | od -An -v -w2 -tu2 --endian=big |
        awk '$1 != 10 { code = $1; next } { printf "%d,", code; code = 0; n++ } END { exit n != 128 }'
    echo '} },'
done
echo '{ 0 } };'
