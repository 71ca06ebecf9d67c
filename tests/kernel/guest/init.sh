#!/bin/sh
# The guest's first process. Packages were only unpacked, so this does what their scripts would.
set -eu
export PATH=/opt/diskspd/build:/usr/sbin:/usr/bin HOME=/root LC_ALL=C.UTF-8
export DM_DISABLE_UDEV=1 MDADM_NO_UDEV=1

mkdir -p /proc /sys /dev /run/lock /tmp /mnt /root /var/tmp /var/log
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
mount -t tmpfs tmpfs /dev/shm
ln -s /proc/self/fd /dev/fd
ln -sf /proc/self/mounts /etc/mtab
[ -e /var/run ] || ln -s /run /var/run

printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/false \
    _rpc:x:100:65534::/:/bin/false >/etc/passwd
printf '%s\n' root:x:0: nogroup:x:65534: >/etc/group
echo guest >/proc/sys/kernel/hostname
echo '127.0.0.1 localhost guest' >/etc/hosts
ip link set lo up

# The program's libraries, as far as the guest lacks them.
for library in /opt/diskspd/build/lib/*; do
    [ -e "/usr/lib/x86_64-linux-gnu/${library##*/}" ] || ln -s "$library" /usr/lib/x86_64-linux-gnu
done

modprobe nvme poll_queues=1
modprobe loop
cd /opt/diskspd/tests/kernel
exec python3 -B -m guest.agent
