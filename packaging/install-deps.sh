#!/bin/sh
# Installs the Debian or Ubuntu packages that the given make goals need; without goals, all of them.
set -eu

build='gcc libc6-dev make pkg-config libxml2-dev libxslt1-dev liburing-dev libaio-dev libhwloc-dev
    libblkid-dev libmount-dev libxxhash-dev zlib1g-dev xsltproc'
# Debian has libxslt and libmount only as shared libraries, so their sources are unpacked and built.
portable='liblzma-dev libicu-dev dpkg-dev xz-utils'
mpi='libopenmpi-dev openmpi-bin'
record='libbpf-dev clang'
harness='check libfuse3-dev fuse3'
bench="$harness $record fio python3 time sqlite3 strace"
tests="$bench $mpi libxml2-utils attr e2fsprogs xfsprogs btrfs-progs fdisk iproute2 procps
    zstd git jq postgresql blktrace groff-base"
lint="$harness $mpi $record clang-format clang-tidy shellcheck flake8 mypy"
fuzz='clang libclang-rt-dev'
deb="$mpi $record build-essential debhelper"
release="$deb lintian git man-db libxml2-utils strace"
# The guest's own kernel and servers are not installed: tests/kernel/image.py only unpacks them.
guest='qemu-system-x86 cpio kmod python3'
if ! grep -qsx ID=debian /etc/os-release || [ "$(uname -m)" != x86_64 ]; then
    guest=python3
fi
# Debian has this cross compiler on x86-64, and needs none on arm64.
cross='gcc-aarch64-linux-gnu libc6-dev-arm64-cross'
# Not every release has these. The tests that use them skip when they are missing.
extras='chromium fonts-dejavu-core python3-pytest python3-junitparser cmark-gfm samba smbnetfs
    libmpich-dev mpich pre-commit util-linux-extra'

required=$build
optional=
needs_lists=
needs_promtool=
[ $# -eq 0 ] && set -- everything
for goal in "$@"; do
    case $goal in
    test-kernel) required="$required $guest $record $harness" needs_lists=yes ;;
    portable) required="$required $portable" needs_lists=yes ;;
    test-portable) required="$required $portable $tests" needs_lists=yes ;;
    test*) required="$required $tests" optional="$optional $extras" needs_promtool=yes ;;
    compat) required="$required $tests python3-pytest" ;;
    lint* | format) required="$required $lint" ;;
    bench) required="$required $bench" ;;
    mpi) required="$required $mpi" ;;
    record) required="$required $record strace" ;;
    fuzz*) required="$required $fuzz" ;;
    deb) required="$required $deb" ;;
    release-check) required="$required $release" optional="$optional $cross" ;;
    minimal-root-check) required="$required debootstrap git" ;;
    everything)
        required="$required $tests $guest $lint $fuzz $release $portable"
        optional="$extras $cross"
        needs_lists=yes needs_promtool=yes
        ;;
    esac
done

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Install your system's equivalents of: $required" >&2
    exit 1
fi

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "Installing packages needs root, and there is no sudo. As root, run: $*" >&2
        exit 1
    fi
}

# One unreachable third-party source should not stop the installation.
update_lists() {
    as_root apt-get update -qq || echo "Going on with the package lists at hand." >&2
}

not_installed() {
    for package in $1; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            echo "$package"
    done | sort -u
}

# It is only unpacked: older releases have it in the package prometheus, which starts a server.
unpack_promtool() (
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    cd "$folder" && { apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; } &&
        dpkg-deb --fsys-tarfile ./*.deb | tar -x ./usr/bin/promtool &&
        as_root install usr/bin/promtool /usr/local/bin/promtool
)

if [ -n "$needs_promtool" ] && ! command -v promtool >/dev/null; then
    update_lists
    unpack_promtool || echo "There is no promtool; the test that needs it will skip." >&2
fi

wanted=$(not_installed "$required")
optional=$(not_installed "$optional")
if [ -z "$wanted$optional" ]; then
    # The guest's packages and the portable build's sources are found by these lists, which a
    # container may lack or have outlived.
    if [ -n "$needs_lists" ] && [ "$(id -u)" -eq 0 ]; then
        update_lists
    fi
    echo "The packages needed are installed."
    exit 0
fi

update_lists
for package in $optional; do
    if LC_ALL=C apt-cache policy "$package" | grep -q 'Candidate: [0-9]'; then
        wanted="$wanted $package"
    else
        echo "This release has no package $package; the tests that need it will skip." >&2
    fi
done

install_packages() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "$@"
}

# Debian makes and starts a database along with PostgreSQL, unless it is told otherwise meanwhile.
# The tests run a private one.
no_database=/etc/postgresql-common/createcluster.d/diskspd-deps.conf
if echo "$wanted" | grep -qw postgresql; then
    install_packages postgresql-common
    trap 'as_root rm -f "$no_database"' EXIT
    as_root mkdir -p "${no_database%/*}"
    echo 'create_main_cluster = false' | as_root tee "$no_database" >/dev/null
fi
# shellcheck disable=SC2086 # a list of words
install_packages $wanted

# Debian starts a file server along with Samba. The tests run a private one and need no other.
case "$wanted " in
*' samba '*)
    if [ -d /run/systemd/system ]; then
        as_root systemctl disable --now smbd nmbd
    fi
    ;;
esac
