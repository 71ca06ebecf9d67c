"""The guest's kernel and root file system, made from the packages of this machine's release.

The packages are unpacked into an initramfs and never installed, so this needs no root, starts no
server and leaves /boot alone. With its root in memory, the guest's drives see only the cases' I/O.
"""
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]

PACKAGES = """
    dash coreutils grep sed util-linux mount kmod iproute2 netbase libc-bin python3 libxml2-utils
    fdisk e2fsprogs xfsprogs btrfs-progs lvm2 mdadm cryptsetup-bin
    nfs-kernel-server samba cifs-utils
""".split()

# The folders of kernel modules that the guest keeps, together with whatever those modules need.
MODULES = ("arch/x86/crypto/", "block/", "crypto/", "lib/", "drivers/block/", "drivers/md/",
           "drivers/nvme/", "fs/btrfs/", "fs/ext4/", "fs/nfs/", "fs/nfsd/", "fs/nls/", "fs/smb/",
           "fs/cifs/", "fs/xfs/")

UNUSED = ("usr/share/doc", "usr/share/man", "usr/share/info", "usr/share/locale", "usr/share/perl",
          "usr/share/samba", "usr/lib/x86_64-linux-gnu/perl", "usr/lib/x86_64-linux-gnu/gconv",
          "usr/lib/python3/dist-packages", "boot")


def download(kernel, folder):
    """Given an empty list of installed packages, apt fetches every dependency."""
    (folder / "partial").mkdir(parents=True)
    (folder / "status").touch()
    settings = {"Dir::State::status": folder / "status", "Dir::Cache": folder,
                "Dir::State::extended_states": folder / "states", "Dir::Cache::archives": folder,
                "Debug::NoLocking": "true", "APT::Sandbox::User": "root"}
    command = ["apt-get", "install", "-qq", "--download-only", "--no-install-recommends"]
    command += [f"-o{name}={value}" for name, value in settings.items()]
    if subprocess.run([*command, kernel, *PACKAGES]).returncode != 0:
        sys.exit(f"apt could not fetch {kernel} and the guest's tools. "
                 "`make deps test-kernel` brings its package lists up to date.")
    return sorted(folder.glob("*.deb"))


def unpack(packages, root):
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for package in packages:
        with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package],
                              stdout=subprocess.PIPE) as reader:
            subprocess.run(["tar", "-x", "--keep-directory-symlink", "-C", root],
                           stdin=reader.stdout, check=True)
        if reader.returncode != 0:
            sys.exit(f"cannot unpack {package.name}")


def prune_modules(root):
    (folder,) = (root / "lib/modules").iterdir()
    depmod = ["/sbin/depmod", "-b", root, folder.name]
    subprocess.run(depmod, check=True)
    needs = [line.replace(":", "").split()
             for line in (folder / "modules.dep").read_text().splitlines()]
    kept = {name for names in needs if names[0].removeprefix("kernel/").startswith(MODULES)
            for name in names}
    for name in {names[0] for names in needs} - kept:
        (folder / name).unlink()
    subprocess.run(depmod, check=True)


def append_archive(root, archive):
    """The kernel unpacks archives that follow each other into one tree."""
    names = b"".join(os.fsencode(path.relative_to(root)) + b"\0"
                     for path in sorted(root.rglob("*")))
    with archive.open("ab") as output:
        subprocess.run(["cpio", "--create", "--null", "--quiet", "--format=newc", "--owner=0:0"],
                       cwd=root, input=names, stdout=output, check=True)


def system(kernel, cache):
    """Returns a folder with `vmlinuz` and `root.cpio`, which is kept until this file changes."""
    recipe = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]
    image = cache / f"{kernel.replace('/', '-')}.{recipe}"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if image.exists():
            return image
        print(f"Making the guest from {kernel}, once.", flush=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            root, made = Path(scratch, "root"), Path(scratch, "made")
            unpack(download(kernel, Path(scratch, "packages")), root)
            made.mkdir()
            (vmlinuz,) = root.glob("boot/vmlinuz-*")
            shutil.copy(vmlinuz, made / "vmlinuz")
            prune_modules(root)
            for name in UNUSED:
                shutil.rmtree(root / name, ignore_errors=True)
            # Compiling Python's library takes long on an emulated processor.
            subprocess.run(["/usr/bin/python3", "-m", "compileall", "-q",
                            *root.glob("usr/lib/python3.*")], check=True)
            append_archive(root, made / "root.cpio")
            made.rename(image)
    return image


def initramfs(image, programs, folder):
    """Adds the programs, their libraries and the cases to the system, laid out as in the source."""
    root = folder / "root"
    project = root / "opt/diskspd"
    for name in ("profiles", "schema", "tests/kernel"):
        shutil.copytree(SOURCE / name, project / name)
    (project / "build/lib").mkdir(parents=True)
    for name, program in programs.items():
        shutil.copy(program, project / "build" / name)
        linked = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
        for library in re.findall(r"=> (/\S+)", linked):
            shutil.copy(library, project / "build/lib")
    shutil.copy(HERE / "guest/init.sh", root / "init")
    (root / "init").chmod(0o755)
    archive = Path(shutil.copy(image / "root.cpio", folder / "initramfs"))
    append_archive(root, archive)
    return archive
