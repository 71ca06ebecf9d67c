"""The same flags and seed make the same requests, and write the same data."""
import contextlib
import os
import re
from pathlib import Path

import pytest

from compare import same_values
from programs import NEW, OLD, agree, wait_until
from scenarios import ENDLESS

# One request at a time, so that their order is fixed. --overwrite leaves out the guard's reads.
ONE_BY_ONE = '-Su -o1 -b16K --overwrite m/disk m/disk'

COUNTED = [
    '', '-w100', '-w30', '-w30 -z9', '-r', '-r -z9', '-r4K', '-rs30', '-si', '-B128K:256K',
    '-f512K', '-r -rdpct90/10', '-r -rdabs70/128K:20/256K', '-r --set Distribution.Zipf=1.2',
    '-w100 --set FlushEvery=5', '-w50 --set TrimRatio=20', '-r --repeat 2',
    '--set BlockSizes.Size=8K', '-r --set Backend=sync', '-r --set Backend=libaio',
    '--vary BlockSize=16K,32K,64K --repeat 3',
]

# These exclude Passes. The disk ends them instead, by failing a request.
UNCOUNTED = ['-s48K', '-s4K', '-s48K -B64K -f512K', '-p']


def same_requests(old, new):
    same_values('requests', *({f'request {number}': request
                               for number, request in enumerate(disk.requests(), 1)}
                              for disk in (old, new)), closed=True)


@pytest.mark.parametrize('flags', COUNTED)
def test_requests(flags, folder, disks):
    old, new = disks()
    agree(f'{ONE_BY_ONE} --set Passes=2 {flags}', folder)
    same_requests(old, new)


@pytest.mark.parametrize('flags', UNCOUNTED)
def test_strides(flags, folder, disks):
    old, new = disks('--fault error:read:100:-1')
    agree(f'{ONE_BY_ONE} -W0 -d3600 {flags}', folder, (1,))
    same_requests(old, new)


def ways_of_access(job):
    """How a running program holds t.dat: the flags of its descriptors, and any mapping."""
    process, target = Path(f'/proc/{job.process.pid}'), str(job.folder.resolve() / 't.dat')
    ways = {'mapped'} if target in (process / 'maps').read_text() else set()
    for link in (process / 'fd').iterdir():
        with contextlib.suppress(FileNotFoundError):  # the monitor's files come and go
            if os.readlink(link) == target:
                facts = (process / 'fdinfo' / link.name).read_text()
                flags = int(re.search(r'flags:\s*(\d+)', facts)[1], 8)
                ways |= {name for name in ('O_DIRECT', 'O_DSYNC') if flags & getattr(os, name)}
                ways.add('writable' if flags & os.O_ACCMODE else 'open')
    return ways


@pytest.mark.parametrize('flags', ['', '-w50', '-Su', '-w50 -Sw', '-w50 -Sh', '-w50 -Sm'])
def test_access(flags, folder):
    ways = []
    for program in (OLD, NEW):
        with program.start(f'{ENDLESS} {flags} t.dat', folder / program.name) as job:
            wait_until(lambda: job.ended() or '..' in job.printed())
            ways.append(ways_of_access(job))
    assert ways[0] and ways[0] - {'open'} == ways[1] - {'open'}


@pytest.mark.parametrize('flags', ['', '-Z', '-Z128K,source.txt', '-Sm', '-r -z3'])
def test_written_data(flags, folder):
    files = {'t.dat': 'x' * 2**20, 'source.txt': ''.join(f'{n}\n' for n in range(30000))}
    old, new = (
        (ran.folder / 't.dat').read_bytes()
        for ran in agree(f'-w100 -o1 --set Passes=1 --overwrite t.dat {flags} t.dat', folder,
                         files=files))
    assert old != files['t.dat'].encode()
    same = old == new  # too long to be shown
    assert same


@pytest.mark.parametrize('flags', [
    '', '--set Prepare=sparse', '--set Prepare=allocated', '--set RemoveAfter=true'])
def test_files_that_are_left(flags, folder):
    old, new = ({path.name: (path.stat().st_size, path.stat().st_mode, path.stat().st_blocks > 0)
                 for path in ran.folder.iterdir()}
                for ran in agree(f'-c1M --set Passes=1 {flags} t.dat', folder))
    assert old == new
