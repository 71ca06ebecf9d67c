"""The kernel's NFS and SMB clients. A mount with no options of ours is what users have."""
import re

from guest.drives import MIB
from guest.harness import case, diskspd, equal, read, refused, says, start, until
from guest.shares import NfsServer, SmbServer
from guest.storage import cached_bytes, drive, filesystem, users_data

SHARES = ("nfs3", "nfs4.2", "smb")
# 32 blocks, each once.
ONE_PASS = "-c2M -b64K --set Passes=1"


def share(name):
    """Returns the server's folder, and the same folder on the client."""
    served = filesystem("ext4", drive("a"))
    if name == "smb":
        return served, SmbServer(served).mount()
    return served, NfsServer(served).mount(name.removeprefix("nfs"))


def exchanged(name):
    """The bytes that the client has read from and written to the server."""
    if name == "smb":
        counts = re.search(r"Bytes read: (\d+) +Bytes written: (\d+)", read("/proc/fs/cifs/Stats"))
    else:
        counts = re.search(r"\sbytes:\s+(?:\d+ ){4}(\d+) (\d+)", read("/proc/self/mountstats"))
    return int(counts[1]), int(counts[2])


def bypassing(name, path, flags):
    """Four passes over the file, all of which must go to the server and leave nothing cached."""
    before = exchanged(name)
    result = diskspd(f"-c2M -b64K -w50 --set Passes=4 {flags} {path}")
    received, sent = (now - then for now, then in zip(exchanged(name), before))
    equal(sent, result.count("write.bytes"))
    assert received >= result.count("read.bytes") > 0, received
    equal(cached_bytes(path), 0)
    result.check_is("cache", "ok")
    return result


@case(*SHARES)
def direct_io_bypasses_the_clients_cache(name):
    _, folder = share(name)
    path = folder / "t.dat"
    diskspd(f"{ONE_PASS} -Su {path}")
    equal(cached_bytes(path), 0)
    for flags in ("-Su -o4 --set Backend=io_uring", "-Sr -o4 --set Backend=libaio",
                  "-Sr -t2 -si -o4", "-Sh -o1 --set Backend=sync"):
        result = bypassing(name, path, flags)
    says(result.volume().get("FileSystem"), "cifs" if name == "smb" else "nfs")


@case(*SHARES)
def each_cache_mode_passes_verification(name):
    served, folder = share(name)
    for mode in ("-Sb", "-Sw", "-Sm", "-Sr", "-Sb --set FlushEvery=4"):
        before = exchanged(name)
        result = diskspd(f"{ONE_PASS} -w100 {mode} --set Verify=true {folder}/t.dat")
        equal(result.summary.find("Load").get("VerifiedBytes"), str(2 * MIB))
        assert exchanged(name)[0] - before[0] >= 2 * MIB, "it was not read back from the server"
    diskspd(f"-b64K -Su --set Passes=1 --set Verify=true {served}/t.dat")


@case(*SHARES)
def cached_reads_are_noticed(name):
    _, folder = share(name)
    diskspd(f"-c2M -b64K --set Passes=8 {folder}/t.dat").check_is("cache", "suspect")


@case(*SHARES)
def a_users_file_needs_consent_and_ours_does_not(name):
    served, folder = share(name)
    data = users_data(served / "mine")
    for mode in ("-Sb", "-Su"):
        refused(f"-w100 {mode} --set Passes=1 {folder}/mine", "--overwrite")
        diskspd(f"{ONE_PASS} -w100 {mode} {folder}/t.dat")
    assert (served / "mine").read_bytes() == data
    diskspd(f"-w100 -Su --set Passes=1 --overwrite {folder}/mine {folder}/mine")
    assert (served / "mine").read_bytes() == bytes(range(256)) * 4096


@case(*SHARES)
def direct_io_needs_no_alignment(name):
    _, folder = share(name)
    result = diskspd(f"-c1M -b1000 -f100000 -w50 -Sr --set Passes=1 {folder}/t.dat")
    equal(result.count("bytes"), 100000)


@case(*SHARES)
def two_targets_and_two_reports_share_a_mount(name):
    """SMB enforces locks, also against other descriptors of the process that holds them."""
    served, folder = share(name)
    path = folder / "t.dat"
    diskspd(f"{ONE_PASS} -w50 --set target1.DisableOSCache=true --repeat 2 {path} {path} "
            f"--out {folder}/r.xml --out {folder}/r.html")
    equal((served / "r.xml").read_text().count("<Summary "), 2)


@case("rw", "nolease")
def a_report_on_smb_is_replaced_and_resumed(options):
    """With a lease the client enforces locks, and without one the server does."""
    served = filesystem("ext4", drive("a"))
    folder = SmbServer(served).mount(options)
    for flags in ("", "", "--resume"):
        diskspd(f"{ONE_PASS} --repeat 2 t.dat --out {folder}/r.xml {flags}")
        equal((served / "r.xml").read_text().count("<Summary "), 2)
    equal(sorted(path.name for path in served.iterdir()), ["lost+found", "r.xml"])


@case(*SHARES)
def a_run_is_saved_on_the_server_as_it_goes_on(name):
    served, folder = share(name)
    process = start(f"diskspd -c1M -b4K -g20i -W0 -d9999 --save-every 0.2 --out {folder}/r.xml t")
    seen = set()

    def has_saved_often():
        # The name is on the server at every moment, once it has been there.
        if seen or (served / "r.xml").exists():
            seen.update(re.findall(r'Seconds="(\S+)".*Provisional', read(served / "r.xml")))
        return len(seen) > 3

    until(has_saved_often)
    process.kill()
    process.wait()
    assert diskspd(f"--report {folder}/r.xml").count("ios") > 0


@case()
def a_windows_path_finds_its_smb_mount():
    served, _ = share("smb")
    result = diskspd(rf"{ONE_PASS} -Sr '\\127.0.0.1\share\t.dat'")
    equal(result.count("read.bytes"), 2 * MIB)
    equal((served / "t.dat").stat().st_size, 2 * MIB)


@case("cache=none", "cache=loose", "vers=2.1")
def other_smb_mounts_bypass_the_cache_too(options):
    path = SmbServer(filesystem("ext4", drive("a"))).mount(options) / "t.dat"
    diskspd(f"{ONE_PASS} -Sr {path}")
    bypassing("smb", path, "-Sr -o4")


@case("rw", "nostrictsync")
def flushes_that_smb_keeps_from_the_server_are_flagged(options):
    path = SmbServer(filesystem("ext4", drive("a"))).mount(options) / "t.dat"
    result = diskspd(f"{ONE_PASS} -w100 -o1 --set FlushEvery=1 {path}")
    flushes = int(re.search(r"Flushes: (\d+)", read("/proc/fs/cifs/Stats"))[1])
    equal(flushes >= 32, options == "rw")
    result.check_is("durability", *(["ok", "not-checked"] if options == "rw" else ["suspect"]))
