#!/bin/sh
# Names every build dependency that is missing. Arguments: pkg-config module names.
set -u

missing=
for tool in "$CC" "$PKG_CONFIG"; do
    command -v "${tool%% *}" >/dev/null || missing="$missing $tool"
done
if [ -z "$missing" ]; then
    for module in "$@"; do
        $PKG_CONFIG --exists "$module" || missing="$missing $module"
    done
    # libaio ships no pkg-config file.
    echo '#include <libaio.h>' | $CC -E - >/dev/null 2>&1 || missing="$missing libaio"
fi
[ -z "$missing" ] && exit 0
echo "Missing:$missing. On Debian or Ubuntu, 'make deps' installs what the build needs." >&2
exit 1
