#!/bin/sh
# Runs this folder's tests, passing any arguments to pytest.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
export BUILD_ROOT="${BUILD_ROOT:-$here/../../build}"

# The distribution's Python is the one that sees the distribution's packages.
for python in /usr/bin/python3 python3; do
    if "$python" -c 'import pytest' 2>/dev/null; then
        exec "$python" -B -m pytest -q -rs --tb=short -p no:cacheprovider "$here" "$@"
    fi
done
echo "skipped: the report tests need pytest (package python3-pytest)"
exit 77
