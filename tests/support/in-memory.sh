#!/bin/sh
# Runs a command with TMPDIR on an ext4 volume of its own that is kept in memory. Suites that share a
# real disk wait for each other's writes, and on a virtual machine heavy I/O can stop every CPU for
# tens of milliseconds, which fails timed tests. The volume goes away with the command.
set -eu

if [ "$1" = --inside ]; then
    folder=$2
    shift 2
    mount -t tmpfs -o size=12G scratch "$folder"
    truncate -s 12G "$folder/image"
    mkdir "$folder/volume"
    /sbin/mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$folder/image"
    mount -o loop "$folder/image" "$folder/volume"
    chmod 1777 "$folder/volume"
    TMPDIR=$folder/volume exec "$@"
fi

folder=$(mktemp -d)
trap 'rmdir "$folder"' EXIT
trap 'exit 130' INT TERM
if unshare --mount sh "$0" --inside "$folder" true 2>/dev/null; then
    unshare --mount sh "$0" --inside "$folder" "$@"
else
    echo "A volume in memory needs root and a loop device, so the suites share the disk."
    "$@"
fi
