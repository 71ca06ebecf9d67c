"""File scenarios on real file systems, local and shared."""
import re
import signal
from pathlib import Path

from cases.shares import SHARES, exchanged, share
from guest.drives import KIB
from guest.harness import case, diskspd, equal, read, refused, run, says, start, until
from guest.shares import NfsServer, SmbServer
from guest.storage import MKFS, Traffic, drive, filesystem

KINDS = (*MKFS, *SHARES)

# A pass over the first set bounds the work.
EVERY_STEP_SETS = """
    <FileSet Name="turns" Count="8"/>
    <FileSet Name="box" Count="24" Existing="50" Size="1K..24K" PerDirectory="12"/>
    <FileSet Name="new" Count="24" Existing="0" Size="1K..24K"/>
    <FileSet Name="fixed" Count="2" Size="1K..24K"/>
    <FileSet Name="folders" Count="16" Existing="0"/>
    <FileSet Name="db" Count="2" Size="64K" KeepOpen="true"/>"""

# The second line renames and deletes an open file, which NFS and SMB each have to emulate.
EVERY_STEP = """
    <Stat Set="turns"/><MakeDirectory Set="folders"/><RemoveDirectory/>
    <Create Set="new"/><Write/><Rename/><Read At="start"/><Delete/><Close/>
    <Write Set="db" At="random" Bytes="4K"/><Flush/><Read Set="db" At="start"/>
    <Copy Set="fixed" To="box" Method="kernel"/><Close/><FlushDirectory/><Delete Set="box"/>
    <Open Set="box"/><Read/><Write At="end" Bytes="1..8K"/><Write At="random" Bytes="4K"/>
    <Flush Kind="data"/><Read At="start"/><Touch/><Think Ms="1"/><Close/>
    <Truncate Set="box" Bytes="0..32K"/><Open/><Read/><Truncate Bytes="8K"/><Close/>
    <Copy Set="box" To="new"/><Close/><Rename Over="box"/><Open/><Read/><Close/>
    <Stat Set="box"/><Stat Missing="true"/><List Stat="true"/>"""
OPERATIONS = "create open close read write flush copy stat touch truncate rename delete list " \
             "mkdir rmdir".split()


def profile(sets, **scenarios):
    """Returns the options that run it on the folder that follows them."""
    listed = "".join(f'<Scenario Name="{name}">{steps}</Scenario>\n'
                     for name, steps in scenarios.items())
    Path("p.xml").write_text(
        '<Profile><TimeSpans><TimeSpan><Targets><Target Name="t"><Path>*1</Path>\n'
        f"<FileSets>{sets}</FileSets>\n<Scenarios>{listed}</Scenarios>\n"
        "</Target></Targets></TimeSpan></TimeSpans></Profile>\n")
    return "-X p.xml"


def volume(kind):
    """Returns the folder where the files really are, and the one that the program is given."""
    if kind in SHARES:
        return share(kind)
    folder = filesystem(kind, drive("large"))
    return folder, folder


def contents(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*")
                  if path.name != "lost+found")


def generated(folder):
    return sorted(path for path in folder.rglob("*")
                  if re.fullmatch(r"[0-9a-f]{6}-[0-9a-f]{8}", path.name))


@case(*KINDS)
def every_step_passes_verification_and_leaves_nothing(kind):
    served, folder = volume(kind)
    (served / "mine").write_text("precious")
    options = profile(EVERY_STEP_SETS, work=EVERY_STEP)
    passes = 1 if kind in SHARES else 3
    for mode in ("", "--set DisableOSCache=true"):
        result = diskspd(f"{options} --set Passes={passes} --set ThreadsPerFile=8 "
                         f"--set Verify=true {mode} {folder}")
        equal([name for name in OPERATIONS if not result.count(f"{name}.count")], [])
        equal(result.count("errors"), 0)
        result.check_is("verify", "ok")
        equal(contents(served), ["mine"])
    equal((served / "mine").read_text(), "precious")


@case(*MKFS)
def counts_agree_with_the_drives_own(kind):
    """The file system is new, so all its metadata is in memory and only data is read."""
    disk = drive("large")
    folder = filesystem(kind, disk)
    sets = '<FileSet Name="box" Count="16" Size="32K"/>'

    def measure(flags, steps):
        options = profile(sets, work=steps)
        traffic = Traffic(disk)
        result = diskspd(f"{options} --set BlockSize=8K --set RemoveAfter=false {flags} {folder}")
        return result, traffic()

    reading, writing = '<Open Set="box"/><Read/>', '<Open Set="box"/><Write/>'
    measure("--set Passes=1", reading)
    result, seen = measure("--set Passes=3 --set ThreadsPerFile=4 --set DisableOSCache=true",
                           reading)
    equal((result.count("read.count"), result.count("read.bytes")), (192, 1536 * KIB))
    equal((seen.reads, seen.read_bytes), (192, 1536 * KIB))
    result.check_is("cache", "ok")

    # Through the cache, every pass comes from the drive with DropCache, and only the first without.
    result, seen = measure("--set Passes=3 --set DropCache=true", reading)
    equal((result.count("read.bytes"), seen.read_bytes), (1536 * KIB, 1536 * KIB))
    result.check_is("cache", "ok")
    result, seen = measure("--set Passes=8", reading)
    equal(seen.read_bytes, 512 * KIB)
    result.check_is("cache", "suspect")

    # The journal adds to these. A write that stayed in the cache would be merged with the next.
    result, seen = measure("--set Passes=3", f"{writing}<Flush/>")
    equal((result.count("flush.count"), result.count("write.bytes")), (48, 1536 * KIB))
    assert seen.flushes >= 48 and seen.written_bytes >= 1536 * KIB, seen
    result, seen = measure("--set Passes=2 --set WriteThrough=true", writing)
    equal(result.count("write.count"), 128)
    assert seen.flushes >= 128 and seen.written_bytes >= 1024 * KIB, seen


def calls(kind):
    """What the client has asked of the server, by the protocol's names."""
    if kind == "smb":
        found = re.findall(r"^(\w+): (\d+) (?:total|sent)", read("/proc/fs/cifs/Stats"), re.M)
    else:
        found = re.findall(r"^\s+([A-Z_]+): (\d+) ", read("/proc/self/mountstats"), re.M)
    return {name: int(count) for name, count in found}


@case(*SHARES)
def counts_agree_with_the_clients_own(kind):
    """The runs differ only in their passes, so what prepares and removes the tree cancels out."""
    _, folder = share(kind)
    options = profile('<FileSet Name="box" Count="4" Existing="0" Size="16K"/>'
                      '<FileSet Name="folders" Count="4" Existing="0"/>',
                      life='<Create Set="box"/><Write BlockSize="8K"/><Flush/><Read At="start"/>'
                           '<Close/><Rename/><Delete/><MakeDirectory Set="folders"/>'
                           '<RemoveDirectory/>')

    def measure(passes):
        before, moved = calls(kind), exchanged(kind)
        result = diskspd(f"{options} --set Passes={passes} --set DisableOSCache=true {folder}")
        figures = {name: count - before[name] for name, count in calls(kind).items()}
        figures["received"], figures["sent"] = (now - then
                                                for now, then in zip(exchanged(kind), moved))
        return figures | {name: result.count(name) for name in names.values()}

    names = {"received": "read.bytes", "sent": "write.bytes"} | (
        {"Reads": "read.count", "Writes": "write.count", "Flushes": "flush.count"}
        if kind == "smb" else
        {"READ": "read.count", "WRITE": "write.count", "RENAME": "rename.count"})
    if kind == "nfs3":
        names |= {"CREATE": "create.count", "REMOVE": "delete.count", "MKDIR": "mkdir.count",
                  "RMDIR": "rmdir.count"}
    few, many = measure(1), measure(3)
    equal(many["write.bytes"], 12 * 16 * KIB)
    equal({theirs: many[theirs] - few[theirs] for theirs in names},
          {theirs: many[ours] - few[ours] for theirs, ours in names.items()})


@case(*MKFS, "nfs4.2", "smb")
def a_killed_batch_is_reused_and_a_strangers_file_survives(kind):
    """While the first batch lives, the second comes through another mount, as from another host."""
    served = filesystem(kind, drive("large")) if kind in MKFS else filesystem("ext4", drive("a"))
    first = second = served
    if kind == "smb":
        server = SmbServer(served)
        first, second = server.mount(), server.mount("nosharesock")
    elif kind == "nfs4.2":
        server = NfsServer(served)
        first, second = server.mount("4.2"), server.mount("4.2,nosharecache")
    options = profile('<FileSet Name="box" Count="12" Size="4K"/>'
                      '<FileSet Name="new" Count="4" Existing="0"/>',
                      work='<Open Set="box"/><Read/><Create Set="new"/><Think Ms="1"/><Close/>'
                           '<Delete/>')
    batch = start(f"diskspd {options} -W0 -d600 --set work.Think.Ms=600000 {first}")
    until(lambda: len(generated(served)) == 13 or batch.poll() is not None)
    held = {path: path.stat().st_mtime_ns for path in generated(served) if "box" in path.parts}
    equal(len(held), 12)
    refused(f"{options} --set Passes=1 {second}", "another batch")
    batch.send_signal(signal.SIGKILL)
    batch.wait()
    if kind == "smb":
        # The client keeps a closed file open for a while. Until then nobody can reuse its name.
        run(f"umount {first}")

    stranger = next(iter(held)).parent / "notes.txt"
    stranger.write_text("precious")
    result = diskspd(f"{options} --set Passes=1 --set RemoveAfter=false {second}")
    equal(result.count("count"), 12)
    equal({path: path.stat().st_mtime_ns for path in generated(served)}, held)
    says(diskspd(f"{options} --set Passes=1 {second}").errors, "notes.txt")
    equal(generated(served), [])
    equal(stranger.read_text(), "precious")


def looking_up(files):
    return profile(f'<FileSet Name="box" Count="{files}"/>', look='<Stat Set="box"/>') + \
        " --set RemoveAfter=false"


@case(*MKFS)
def dropping_the_caches_sends_lookups_to_the_drive(kind):
    """The files are new, as in a user's first run, so a journal still holds on to their inodes."""
    disk = drive("large")
    folder = filesystem(kind, disk)
    options = looking_up(2000)

    def reach_the_drive(flags):
        traffic = Traffic(disk)
        result = diskspd(f"{options} --set Passes=1 {flags} {folder}")
        equal(result.count("stat.count"), 2000)
        reached = traffic().read_bytes >= 2000 * 128
        result.check_is("cache", "ok" if reached else "suspect")
        return reached

    # On some kernels btrfs gives up none of its metadata.
    assert reach_the_drive("--drop-caches") or kind == "btrfs"
    assert not reach_the_drive("")


@case()
def lookups_that_the_nfs_client_answers_itself_are_noticed():
    folder = NfsServer(filesystem("ext4", drive("a"))).mount("4.2,actimeo=3600")
    options = looking_up(100)
    says(diskspd(f"{options} --set Passes=16 {folder}").check_is("cache", "suspect"),
         "--drop-caches")
    diskspd(f"{options} --set Passes=1 --drop-caches {folder}").check_is("cache", "ok")
