"""File servers on the guest's loopback, and the kernel's clients for them."""
import os
import socket
import tempfile
from pathlib import Path

from guest.harness import later, run, start, until, write
from guest.storage import mount


def serve(command, port):
    def listening():
        assert server.poll() is None, f"the server ended with status {server.returncode}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    server = start(command)
    until(listening)


class NfsServer:
    """The kernel's server, exporting one folder. A case may stop it and start it again."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("/run/rpcbind", "/var/lib/nfs/v4recovery"):
            os.makedirs(name, exist_ok=True)
        for name in ("/etc/exports", "/var/lib/nfs/etab", "/var/lib/nfs/rmtab"):
            Path(name).write_text("")
        if not os.path.ismount("/proc/fs/nfsd"):
            run("modprobe nfsd")
            run("mount -t nfsd nfsd /proc/fs/nfsd")
        serve("rpcbind -f", 111)
        run(f"exportfs -o rw,no_root_squash,no_subtree_check,fsid=0 127.0.0.1:{folder}")
        later(run, "exportfs -f")
        later(run, f"exportfs -u 127.0.0.1:{folder}")
        serve("rpc.mountd --foreground --port 20048", 20048)
        self.start()
        later(self.stop)

    def start(self):
        run("rpc.nfsd --host 127.0.0.1 4")
        # Else opening or locking a file waits 90 s for clients that might reclaim theirs.
        write("/proc/fs/nfsd/v4_end_grace", "Y")
        write("/proc/fs/lockd/nlm_end_grace", "Y")

    def stop(self):
        run("rpc.nfsd 0")

    def mount(self, version, options="rw"):
        if version == "3":
            return mount(f"127.0.0.1:{self.folder}", "nfs", f"vers=3,nolock,{options}")
        return mount("127.0.0.1:/", "nfs", f"vers={version},{options}")


class SmbServer:
    """Samba, sharing one folder with root."""

    def __init__(self, folder):
        state = Path(tempfile.mkdtemp())
        state.chmod(0o755)
        places = "".join(f"{name} = {state}\n" for name in (
            "private dir", "lock directory", "state directory", "cache directory", "pid directory",
            "ncalrpc dir"))
        os.makedirs("/var/log/samba", exist_ok=True)
        Path("/etc/samba/smb.conf").write_text(
            f"[global]\n{places}interfaces = 127.0.0.1\nbind interfaces only = yes\n"
            "smb ports = 445\nload printers = no\ndisable spoolss = yes\n"
            f"[share]\npath = {folder}\nread only = no\n")
        run("smbpasswd -s -a root", feed="test\ntest\n")
        serve("smbd --foreground", 445)

    def mount(self, options="rw"):
        return mount("//127.0.0.1/share", "cifs", f"username=root,password=test,{options}")
