#!/bin/sh
# Builds the Debian packages from the source archive in BUILD, and leaves them there.
# Arguments: BUILD VERSION DATE MAINTAINER
set -eu
build=$(realpath "$1") version=$2 date=$3 maintainer=$4

rm -rf "$build/deb"
mkdir "$build/deb"
tar -xzf "$build/diskspd-$version.tar.gz" -C "$build/deb"
cd "$build/deb/diskspd-$version"

cp -r packaging/debian debian
awk -v name="$maintainer" '{ print } /^Source:/ { print "Maintainer: " name }' \
    packaging/debian/control >debian/control
cat LICENSE >debian/copyright
cat >debian/changelog <<END
diskspd ($version) unstable; urgency=medium

  * Release $version. docs/upgrading.md says what is new and what has changed.

 -- $maintainer  $(date -R -u -d "$date")
END

# The calling make's variables, BUILD among them, are not meant for this one.
env -u MAKEFLAGS -u MAKELEVEL -u BUILD dpkg-buildpackage --build=binary --no-sign
mv ../diskspd_*.deb ../diskspd-mpi_*.deb ../diskspd-record_*.deb "$build"
ls "$build"/diskspd*_"$version"_*.deb
