#!/bin/sh
# Installs the committed source as users would, removes the checkout, and runs the main job as an
# unprivileged user. Each function below is one test.
set -u
source=$(pwd)
work=$(mktemp -d /var/tmp/diskspd-release.XXXXXX)
chmod 755 "$work"
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS MAKELEVEL BUILD
passed=0 failed=0 skipped=0

skip() {
    echo "$1"
    exit 77
}

clone() {
    git clone -q "file://$source" "$1"
}

# Arguments: the prefix of the installation.
main_job() {
    folder=$(mktemp -d "$work/user.XXXXXX")
    as_user=
    if [ "$(id -u)" -eq 0 ]; then
        chown nobody "$folder"
        as_user='setpriv --reuid=nobody --regid=nogroup --clear-groups'
    fi
    cd "$folder"
    # shellcheck disable=SC2016 # for the inner shell
    $as_user env PATH="$1/bin:/usr/bin:/bin" SHARE="$1/share/diskspd" sh -ec '
        diskspd -X quick t.dat -Rxml >r.xml
        xmllint --noout --schema "$SHARE/schema/results.xsd" r.xml
        xsltproc "$SHARE/xslt/text.xsl" r.xml >r.txt
        xsltproc "$SHARE/xslt/html.xsl" r.xml >r.html
        diskspd-fio --name=job --size=1m >fio.txt
        diskspd-record --out app.trace --under . -- dd if=/dev/zero of=app.dat count=99 conv=fsync
        diskspd --fit app.trace >app.xml
        diskspd --check app.xml
        diskspd --list-profiles >list.txt'
    grep -q 'read: IOPS=[1-9]' fio.txt
    [ "$(grep -c '^total: *[1-9]' r.txt)" -eq 3 ]
    grep -q '<svg' r.html
    grep -q '^quick  *[A-Z]' list.txt
    MANWIDTH=200 man -M "$1/share/man" diskspd 2>&1 | grep -q -e '--overwrite PATH'
    MANWIDTH=200 man -M "$1/share/man" diskspd-record 2>&1 | grep -q -e '--under directory'
}

packages_build_without_lintian_errors() {
    clone "$work/packaged"
    make -C "$work/packaged" deb
    mv "$work"/packaged/build/*.deb "$work"/packaged/build/*.tar.gz "$work"
    rm -rf "$work/packaged"
    lintian --fail-on error "$work"/*.deb
    dpkg-deb -f "$work"/diskspd_*.deb Depends | grep liburing | grep -Ev 'mpi|libbpf'
    dpkg-deb -f "$work"/diskspd-record_*.deb Depends | grep libbpf
    dpkg-deb -f "$work"/diskspd-mpi_*.deb Depends | grep libopenmpi
}

# Arguments: a program.
is_hardened() {
    readelf -W -d -l -s "$1" >"$work/elf.txt"
    for mark in 'Flags:.* NOW' 'Flags:.* PIE' GNU_RELRO __stack_chk_fail 'printf_chk'; do
        grep -q "$mark" "$work/elf.txt"
    done
}

the_package_runs_the_main_job() {
    [ "$(id -u)" -eq 0 ] || skip 'installing a package needs root'
    ! dpkg -s diskspd >/dev/null 2>&1 || skip 'a diskspd package is installed already'
    trap 'dpkg --purge diskspd-record diskspd-mpi diskspd' EXIT
    # Container images tell dpkg to leave manual pages out.
    dpkg --path-include='/usr/share/*' -i "$work"/*.deb
    is_hardened /usr/bin/diskspd
    is_hardened /usr/bin/diskspd-record
    main_job /usr
}

an_installed_clone_runs_the_main_job() {
    clone "$work/clone"
    make -C "$work/clone" install PREFIX="$work/prefix"
    rm -rf "$work/clone"
    is_hardened "$work/prefix/bin/diskspd"
    main_job "$work/prefix"
}

completion_offers_options_formats_and_profiles() {
    cd "$work"
    # shellcheck disable=SC2016 # for the inner shell
    offered=$(PATH="$work/prefix/bin:$PATH" bash -c '
        . prefix/share/bash-completion/completions/diskspd
        offer() { _diskspd diskspd "$@"; printf "%s " "${COMPREPLY[@]}"; }
        offer --overw diskspd; offer -Rht diskspd; offer quic -X
        _diskspd_record diskspd-record --un diskspd-record; echo "${COMPREPLY[@]}"')
    [ "$offered" = '--overwrite -Rhtml quick --under' ]
}

the_archive_installs_and_uninstalls_under_destdir() {
    tar -xzf "$work"/diskspd-*.tar.gz -C "$work"
    cd "$work"/diskspd-*/
    set -- DESTDIR="$work/staged root" PREFIX=/opt/d CFLAGS=-O0 CPPFLAGS=-U_FORTIFY_SOURCE \
        LDFLAGS=-Wl,-rpath,/given
    make install "$@"
    readelf -d "$work/staged root/opt/d/bin/diskspd" | grep /given
    touch "$work/staged root/opt/d/share/diskspd/profiles/mine.xml"
    make uninstall "$@"
    [ "$(find "$work/staged root" ! -type d -printf %f)" = mine.xml ]
}

the_source_compiles_for_arm64() {
    command -v aarch64-linux-gnu-gcc || skip 'no aarch64-linux-gnu-gcc'
    make cross-check BUILD="$work/cross"
    readelf -h "$work/cross/arm64/src/engine/loop.o" | grep AArch64
}

for name in packages_build_without_lintian_errors the_package_runs_the_main_job \
    an_installed_clone_runs_the_main_job completion_offers_options_formats_and_profiles \
    the_archive_installs_and_uninstalls_under_destdir the_source_compiles_for_arm64; do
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
