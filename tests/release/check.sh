#!/bin/sh
# Installs the committed source as users would, removes the checkout, and runs each program as an
# unprivileged user. The functions that the last loop names are the tests. Only the packages and the
# arm64 check compile the whole source; the other builds start from the packages' objects.
set -u
work=$(mktemp -d /var/tmp/diskspd-release.XXXXXX)
chmod 755 "$work"
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS MAKELEVEL BUILD
passed=0 failed=0 skipped=0

skip() {
    echo "$1"
    exit 77
}

# Nothing is built here. The tests copy it, and compare what they install with it.
committed=$work/committed
git clone -q --depth 1 "file://$(pwd)" "$committed" || exit

# Arguments: a source tree. Its own flags and rules then compile one file, and link.
lend_objects() {
    cp -r "$work/objects" "$1/build"
    rm "$1/build/src/cli/cli.o"
}

# Arguments: a build folder of the source tree that is the working directory.
remove_objects_that_differ_between_processors() {
    grep -rlE '__x86_64__|__aarch64__' src >"$work/differing.txt"
    grep -rlF -f "$work/differing.txt" --include='*.d' "$1/src" | sed 's/d$/o/' | xargs rm
}

# Arguments: the prefix of the installation.
holds_every_file() {
    for program in diskspd diskspd-fio diskspd-mpi diskspd-record; do
        [ -x "$1/bin/$program" ]
        man -M "$1/share/man" "$program" | grep -q "^ *\(diskspd, \)\?$program.* - [a-z]"
        bash -c '. "$0" && complete -p "$1"' "$1/share/bash-completion/completions/$program" "$program"
    done
    for folder in profiles schema xslt; do
        diff -r "$committed/$folder" "$1/share/diskspd/$folder"
    done
    for file in README.md LICENSE docs; do
        diff -r "$committed/$file" "$1/share/doc/diskspd/$file"
    done
}

# Arguments: the prefix of the installation.
serves_a_user() {
    holds_every_file "$1"
    folder=$(mktemp -d "$work/user.XXXXXX")
    as_user=
    if [ "$(id -u)" -eq 0 ]; then
        chown nobody "$folder"
        as_user='setpriv --reuid=nobody --regid=nogroup --clear-groups'
    fi
    install -m 644 "$committed/tests/release/use.sh" "$work"
    cd "$folder"
    $as_user env -i HOME="$folder" PATH="$1/bin:/usr/bin:/bin" sh -x "$work/use.sh" "$1/share"
}

packages_build_without_lintian_errors() {
    cp -r "$committed" "$work/packaged"
    # Debugging information takes time, and no check reads it.
    DEB_CFLAGS_APPEND=-g0 make -C "$work/packaged" deb
    mkdir "$work/objects"
    (cd "$work"/packaged/build/deb/diskspd-*/build &&
        find src -name '*.[od]' -exec cp --parents -t "$work/objects" {} +)
    mv "$work"/packaged/build/*.deb "$work"/packaged/build/*.tar.gz "$work"
    rm -rf "$work/packaged"
    lintian --fail-on error "$work"/*.deb
    dpkg-deb -f "$work"/diskspd_*.deb Depends | grep liburing | grep -Ev 'mpi|libbpf'
    dpkg-deb -f "$work"/diskspd-record_*.deb Depends | grep libbpf
    dpkg-deb -f "$work"/diskspd-mpi_*.deb Depends | grep libopenmpi
}

# Arguments: a program or an object.
is_compiled_hardened() {
    readelf -W -s "$1" >"$work/elf.txt"
    grep -q __stack_chk_fail "$work/elf.txt"
    grep -q printf_chk "$work/elf.txt"
}

# Arguments: the prefix of the installation.
is_hardened() {
    for program in diskspd diskspd-mpi diskspd-record; do
        is_compiled_hardened "$1/bin/$program"
        readelf -W -d -l "$1/bin/$program" >"$work/elf.txt"
        for mark in 'Flags:.* NOW' 'Flags:.* PIE' GNU_RELRO; do
            grep -q "$mark" "$work/elf.txt"
        done
    done
}

the_packages_serve_a_user() {
    [ "$(id -u)" -eq 0 ] || skip 'installing a package needs root'
    ! dpkg -s diskspd >/dev/null 2>&1 || skip 'a diskspd package is installed already'
    trap 'dpkg --purge diskspd-record diskspd-mpi diskspd' EXIT
    # Container images tell dpkg to leave manual pages out.
    dpkg --path-include='/usr/share/*' -i "$work"/*.deb
    is_hardened /usr
    serves_a_user /usr
}

an_installed_clone_serves_a_user() {
    cp -r "$committed" "$work/clone"
    lend_objects "$work/clone"
    make -C "$work/clone" install PREFIX="$work/prefix"
    # The lent objects have Debian's flags, so only this one shows the Makefile's own.
    is_compiled_hardened "$work/clone/build/src/cli/cli.o"
    rm -rf "$work/clone"
    is_hardened "$work/prefix"
    serves_a_user "$work/prefix"
}

the_archive_installs_and_uninstalls_under_destdir() {
    tar -xzf "$work"/diskspd-*.tar.gz -C "$work"
    cd "$work"/diskspd-*/
    lend_objects .
    # The arm64 check shows that all the others compile without optimisation.
    remove_objects_that_differ_between_processors build
    set -- DESTDIR="$work/staged root" PREFIX=/opt/d CFLAGS=-O0 CPPFLAGS=-U_FORTIFY_SOURCE \
        LDFLAGS=-Wl,-rpath,/given
    make install "$@"
    [ "$(readelf -W -s build/src/cli/cli.o | grep -c printf_chk)" -eq 0 ]
    holds_every_file "$work/staged root/opt/d"
    readelf -d "$work/staged root/opt/d/bin/diskspd" | grep /given
    touch "$work/staged root/opt/d/share/diskspd/profiles/mine.xml"
    make uninstall "$@"
    [ "$(find "$work/staged root" ! -type d -printf %f)" = mine.xml ]
}

the_source_compiles_for_arm64() {
    command -v aarch64-linux-gnu-gcc || skip 'no aarch64-linux-gnu-gcc'
    make cross-check BUILD="$work/cross" CROSS_CFLAGS=-O0
    # Some warnings need optimisation. `make lint` finds those in the code that all processors share.
    remove_objects_that_differ_between_processors "$work/cross/arm64"
    make cross-check BUILD="$work/cross" CROSS_CFLAGS=-O2
    readelf -h "$work/cross/arm64/src/engine/loop.o" | grep AArch64
}

for name in packages_build_without_lintian_errors the_packages_serve_a_user \
    an_installed_clone_serves_a_user the_archive_installs_and_uninstalls_under_destdir \
    the_source_compiles_for_arm64; do
    (
        set -ex
        $name
    ) >"$work/log" 2>&1
    case $? in
    0) passed=$((passed + 1)) && echo "ok     $name" ;;
    77) skipped=$((skipped + 1)) && echo "skipped $name: $(grep -v '^+' "$work/log")" ;;
    *) failed=$((failed + 1)) && tail -n 40 "$work/log" && echo "FAILED $name" ;;
    esac
done
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ]
