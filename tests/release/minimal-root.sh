#!/bin/sh
# Runs the README's two commands on the committed source, in a new Debian root that has nothing but
# make. A package that packaging/install-deps.sh forgets shows as a test that fails or skips.
# Arguments: the Debian release, the suites as ONLY takes them, and perhaps a mirror.
set -eu
release=$1 suites=$2 mirror=${3:-}

if [ "$(id -u)" -ne 0 ]; then
    echo "debootstrap and chroot need root." >&2
    exit 1
fi

root=$(mktemp -d /var/tmp/diskspd-root.XXXXXX)
chmod 755 "$root"

# Every mount is made in a namespace that ends with its command, so none should be left. If one
# were, rm would reach this machine's /dev through it.
remove_root() {
    if grep -F " $root" /proc/mounts; then
        echo "These are still mounted, so $root stays." >&2
        exit 1
    fi
    rm -rf --one-file-system "$root"
}
trap remove_root EXIT
trap 'exit 130' INT TERM HUP

isolated() {
    unshare --mount --pid --kill-child --mount-proc "$@"
}

in_root() {
    echo "== $*"
    # shellcheck disable=SC2016 # for the inner shell
    isolated sh -ec '
        mount --bind "$0" "$0"
        mount -t proc proc "$0/proc"
        mount --rbind /sys "$0/sys"
        mount --rbind /dev "$0/dev"
        exec chroot "$0" env -i -C /diskspd HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"
    ' "$root" "$@"
}

isolated debootstrap --variant=minbase --include=make "$release" "$root" ${mirror:+"$mirror"}

# The root reaches its mirror as this machine does, and its packages start no servers.
cp /etc/hosts "$root/etc/hosts"
apt-config dump | sed -En '/^Acquire::(https?::|Check-)/p' >"$root/etc/apt/apt.conf.d/50host"
printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"

git clone -q "file://$(pwd)" "$root/diskspd"
in_root make deps demo
grep -q '<svg' "$root/diskspd/build/demo.html"
in_root make deps test ONLY="$suites"
