"""The temperature and the health log of NVMe drives. QEMU's are at 323 K, and warn at 343 K."""
from pathlib import Path

from guest.drives import MIB
from guest.harness import Skip, between, case, diskspd, equal, says, setting
from guest.storage import drive, filesystem

WRITE = "-b64K -f8M -w100 -Su --set Passes=1"
UNIT = 512_000


@case("a", "multipath")
def the_log_counts_what_was_written(name):
    result = diskspd(f"{WRITE} {drive(name)}")
    logs = result.summary.findall("Storage/Device/Health")
    assert logs
    for log in logs:
        between(int(log.get("BytesWritten")), 8 * MIB - UNIT, 8 * MIB + UNIT)
        equal([log.get(each) for each in ("EndCelsius", "MediaErrors", "ThrottledSeconds")],
              ["50", "0", "0"])
    says(result.check_is("thermal", "ok"), "50 °C")


@case()
def a_drive_below_a_file_is_too_hot():
    disk = drive("large")
    path = filesystem("ext4", disk) / "t.dat"
    limits = list(Path(f"/sys/block/{disk.name}/device").glob("hwmon*/temp1_max"))
    if not limits:
        raise Skip("this kernel has no hwmon for NVMe")
    setting(limits[0], 45000)
    result = diskspd(f"-c8M {WRITE} {path}")
    says(result.check_is("thermal", "suspect"), "50 °C, and its warning temperature is 45 °C")
