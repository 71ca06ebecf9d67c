#!/bin/sh
# Names every build dependency that is missing or too old. Arguments: pkg-config module names.
# CLANG is set where that compiler is needed too.
set -u

# docs/install.md and debian/control state the same versions.
least_version() {
    case $1 in
    libxml-2.0) echo 2.9.10 ;;
    libxslt) echo 1.1.34 ;;
    liburing) echo 2.1 ;;
    hwloc) echo 2.4 ;;
    blkid | mount) echo 2.34 ;;
    libxxhash) echo 0.8.0 ;;
    libbpf) echo 1.0 ;;
    *) echo 0 ;;
    esac
}

status=0
too_old() {
    echo "Too old: $1. The build needs $2 or later." >&2
    status=1
}

missing=
for tool in "$CC" "$PKG_CONFIG" ${CLANG:+"$CLANG"}; do
    command -v "${tool%% *}" >/dev/null || missing="$missing $tool"
done
if [ -z "$missing" ]; then
    for module in "$@"; do
        least=$(least_version "$module")
        if ! $PKG_CONFIG --exists "$module"; then
            missing="$missing $module"
        elif ! $PKG_CONFIG --atleast-version="$least" "$module"; then
            too_old "$module $($PKG_CONFIG --modversion "$module")" "$least"
        fi
    done
    # libaio and the C library ship no pkg-config file.
    echo '#include <libaio.h>' | $CC -E - >/dev/null 2>&1 || missing="$missing libaio"
    printf '#include <features.h>\n#if __GLIBC__ == 2 && __GLIBC_MINOR__ < 34\nold_glibc\n#endif\n' |
        $CC -E - 2>/dev/null | grep -qx old_glibc && too_old glibc 2.34
fi
[ -z "$missing" ] && exit $status
echo "Missing:$missing. On Debian or Ubuntu, 'make deps' installs what the build needs." >&2
exit 1
