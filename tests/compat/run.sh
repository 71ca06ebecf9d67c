#!/bin/sh
# Builds each release under $BUILD_ROOT/compat and runs this folder's tests against it, passing any
# arguments to pytest. compat.mk describes the variables. .ci/run looks for "skipped all".
set -eu
cd "$(dirname "$0")/../.."

# The distribution's Python is the one that sees the distribution's packages.
find_python() {
    for python in /usr/bin/python3 python3; do
        "$python" -c 'import pytest' 2>/dev/null && return
    done
    return 1
}

# The release is built with its own defaults, whatever this make was told.
build() {
    tree=$BUILD_ROOT/compat/$1
    if [ ! -d "$tree" ]; then
        rm -rf "$tree.part"
        mkdir -p "$tree.part"
        git archive -o "$tree.part/tree.tar" "$1"
        tar -xf "$tree.part/tree.tar" -C "$tree.part"
        rm "$tree.part/tree.tar"
        mv "$tree.part" "$tree"
    fi
    env -u MAKEFLAGS -u MAKELEVEL -u SANITIZE -u CFLAGS -u ONLY make -C "$tree" -j "$(nproc)" \
        BUILD=build all ${WITH_MPI:+mpi MPI_PACKAGE="$WITH_MPI"} >"$tree.log" 2>&1 || {
        cat "$tree.log"
        echo "The commit $1 does not build." >&2
        exit 1
    }
}

if ! find_python; then
    echo "skipped all cases: they need pytest (package python3-pytest)"
    exit 0
fi

releases=$(grep -v '^#' tests/compat/releases.txt | tr ' ' :)
[ -z "$RELEASE" ] || releases=$RELEASE:$RELEASE
status=0
for release in $releases; do
    name=${release%:*}
    if ! commit=$(git rev-parse --quiet --verify "${release#*:}^{commit}" 2>/dev/null); then
        if [ -n "$RELEASE" ]; then
            echo "RELEASE: git knows no commit '$RELEASE' here." >&2
            exit 2
        fi
        echo "skipped all cases of release $name: they need git, and a clone with its history"
        continue
    fi
    echo "Holding the program to $name ($commit)"
    build "$commit"
    COMMIT=$commit "$python" -B -m pytest -q -rfEsx --tb=short -p no:cacheprovider \
        --basetemp "$BUILD_ROOT/compat/scratch" tests/compat "$@" || status=1
done
exit $status
