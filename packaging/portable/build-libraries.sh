#!/bin/sh
# Debian has no static libxslt, libexslt or libmount, so this builds them from its source packages.
# Usage: build-libraries.sh FOLDER
# Beside each NAME.a it leaves NAME.source, which names the package and version, and NAME.copyright.
# apt works with lists of its own in the folder, so this needs no root and installs nothing.
set -eu
mkdir -p "$1"
cd "$1"
rm -rf apt sources
mkdir -p apt/lists/partial apt/none sources
folder=$(pwd)

own_apt() {
    program=$1
    shift
    "$program" -o Dir::Etc::SourceList="$folder/apt/sources.list" -o Dir::Cache="$folder/apt" \
        -o Dir::Etc::SourceParts="$folder/apt/none" -o Dir::State::Lists="$folder/apt/lists" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# shellcheck disable=SC2016 # the fields are apt's
apt-get indextargets --format '$(ORIGIN) deb-src $(REPO_URI) $(RELEASE) main' \
    'Identifier: Packages' | sed -En 's/^(Debian|Ubuntu) //p' | sort -u >apt/sources.list
if [ ! -s apt/sources.list ]; then
    echo "apt has no package lists of Debian here; 'make deps portable' fetches them." >&2
    exit 1
fi
own_apt apt-get update -qq

# Unpacks the source of the package that gave the program its headers. A mirror may lack that
# revision, and then the newest that it has of the same upstream version will do.
# Arguments: the source package, and its installed -dev package.
unpack() {
    installed=$(dpkg-query -W -f '${source:Version}\n' "$2" | head -n 1)
    others=$(own_apt apt-cache showsrc "$1" | sed -n 's/^Version: //p' |
        grep -F "${installed%-*}-" | grep -Fvx "$installed" | sort -Vru)
    for version in $installed $others; do
        if (cd sources && own_apt apt-get source -qq --download-only "$1=$version") >>log 2>&1; then
            [ "$version" = "$installed" ] ||
                echo "The mirror has no source of $1 $installed, so $version is used." >&2
            dpkg-source --no-check -x "sources/$1_${version#*:}.dsc" "sources/$1" >>log
            return
        fi
    done
    cat log >&2
    echo "apt could not fetch the source of $1 $installed." >&2
    exit 1
}

# Debian's patches leave the makefiles wanting automake, so the files are compiled directly.
# Arguments: the library, its source package, and the compiler's arguments.
archive() {
    library=$1 package=$2
    shift 2
    echo "CC $library from $package $version"
    # shellcheck disable=SC2086 # CC may have arguments
    (cd "sources/$package" && rm -f ./*.o && ${CC:-cc} -c -w -O2 -fPIE -D_FORTIFY_SOURCE=2 \
        -fstack-protector-strong -ffunction-sections -fdata-sections "$@")
    rm -f "$library.a"
    ${AR:-ar} qcsD "$library.a" "sources/$package"/*.o
    echo "$package $version" >"$library.source"
    cp "sources/$package/debian/copyright" "$library.copyright"
}

# Arguments: the source package, and the options of its configure.
configure() {
    package=$1
    shift
    (cd "sources/$package" && ./configure "$@") >>log 2>&1 || { tail -n 20 log >&2 && exit 1; }
}

: >log
unpack libxslt libxslt1-dev
configure libxslt --without-crypto --without-plugins --without-python
for name in libxslt libexslt; do
    # shellcheck disable=SC2046 # lists of words
    archive $name libxslt -DHAVE_CONFIG_H -I. $(${PKG_CONFIG:-pkg-config} --cflags libxml-2.0) \
        $(cd sources/libxslt && echo $name/*.c)
done

# The helpers that libmount shares with libblkid are in Debian's libblkid.a.
unpack util-linux libmount-dev
configure util-linux --disable-all-programs --enable-libblkid --enable-libmount --disable-nls \
    --without-cryptsetup --without-python --without-selinux --without-systemd --without-udev
# Debian's libblkid.a has two inline functions in this one file that come from a header under the
# GPL, cctype.h. The C library's do the same, since the program never leaves the C locale.
archive libiso9660 util-linux -include config.h -Iinclude -Ilibblkid/src -include ctype.h \
    -DUTIL_LINUX_CCTYPE_H -Dc_toupper=toupper -Dc_isupper=isupper libblkid/src/superblocks/iso9660.c
# shellcheck disable=SC2046 # a list of words
archive libmount util-linux -include config.h -Iinclude -Ilibblkid/src -Ilibmount/src \
    -D_PATH_RUNSTATEDIR='"/run"' \
    $(cd sources/util-linux && find libmount/src -name '*.c' ! -name fuzz.c ! -name test.c | sort)
rm -rf apt
