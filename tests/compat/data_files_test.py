"""A data file that the release would write again without --overwrite is still free."""
import os
import signal

import pytest

from programs import NEW, OLD

SOURCE = ''.join(f'line {number}\n' for number in range(30000))

WRITTEN_BY = {
    'fill': '',
    'zero-fill': '-Z',
    'sparse': '--set Prepare=sparse -w50 -r',
    'allocated': '--set Prepare=allocated -w50 -r',
    'counting': '-w100',
    'counting-in-part': '-w30 -r -b4K',
    'counting-odd-blocks': '-w50 -r1000 -b1000',
    'zeros': '-w50 -Z',
    'random-buffer': '-w100 -Z1M',
    'random-buffer-odd-blocks': '-w50 -r1000 -b1000 -Z1M',
    'source-file': '-w100 -Z128K,source.txt',
    'fresh-random': '-w100 -Zr',
    'fresh-random-odd-blocks': '-w50 -r1000 -b1000 -Zr',
    'unique': '-w100 --set WriteBufferContent.Pattern=unique',
    'reducible': '-w100 --set WriteBufferContent.Pattern=unique '
                 '--set WriteBufferContent.CompressPercent=50 '
                 '--set WriteBufferContent.DedupePercent=30',
    'stamped': '-w100 -b4K --set Verify=true',
    'stamped-sectors': '-w50 -r -b512 --set Verify=true',
    'mapped': '-w50 -Sm -r -b4K',
    'trimmed': '-w50 -r -b4K --set TrimRatio=30',
}

WRITE = '-w100 --set Passes=1'


def make(kind, folder):
    (folder / 'source.txt').write_text(SOURCE)
    line = f'-c2M --set Passes=1 {WRITTEN_BY[kind]} t.dat'
    OLD.run(line, folder).expect(0)
    return line


def is_marked(path):
    try:
        return 'user.diskspd' in os.listxattr(path)
    except OSError:
        return False


def assert_as_free_as_before(line, folder):
    if OLD.run(f'--dry-run {line}', folder).expect(0, 1).status == 0:
        NEW.run(line, folder).expect(0)
    else:
        assert not is_marked(folder / 't.dat')
        NEW.run(f'--overwrite t.dat {line}', folder).expect(0)


@pytest.mark.parametrize('kind', WRITTEN_BY)
def test_by_the_same_command(kind, folder):
    assert_as_free_as_before(make(kind, folder), folder)


@pytest.mark.parametrize('kind', [kind for kind in WRITTEN_BY if kind != 'source-file'])
def test_by_another_command(kind, folder):
    make(kind, folder)
    assert_as_free_as_before(f'-c3M {WRITE} t.dat', folder)


def test_text_from_a_source_file_is_free_only_where_the_mark_vouches_for_it(folder):
    """The mark of 1.0.0 cannot tell that text from a user's file that was copied over it."""
    make('source-file', folder)
    data = (folder / 't.dat').read_bytes()
    if is_marked(folder / 't.dat') and os.getxattr(folder / 't.dat', 'user.diskspd') != b'1':
        NEW.run(f'{WRITE} t.dat', folder).expect(0)
        return
    NEW.run(f'{WRITE} t.dat', folder).expect(1)
    assert (folder / 't.dat').read_bytes() == data
    NEW.run(f'--overwrite t.dat {WRITE} t.dat', folder).expect(0)


@pytest.mark.parametrize('kind', WRITTEN_BY)
def test_without_extended_attributes(kind, folder):
    make(kind, folder)
    data = (folder / 't.dat').read_bytes()
    (folder / 't.dat').unlink()
    (folder / 't.dat').write_bytes(data)
    assert_as_free_as_before(f'{WRITE} t.dat', folder)


@pytest.mark.parametrize('kind', ['counting', 'fresh-random', 'unique', 'stamped'])
def test_on_a_file_system_that_has_no_attributes(kind, folder, disks):
    disks('--store')
    OLD.run(f'--set Passes=1 {WRITTEN_BY[kind]} m/disk', folder / 'old').expect(0)
    NEW.run(f'{WRITE} m/disk', folder / 'old').expect(0)


def test_left_by_a_killed_run(folder):
    with OLD.start('-c2M -w100 -r -b4K -Zr -W0 -d3600 -P100 t.dat', folder) as job:
        assert job.kill_when(lambda: '..' in job.printed()).status == -signal.SIGKILL
    NEW.run(f'{WRITE} t.dat', folder).expect(0)


def test_is_not_filled_again(folder):
    make('fill', folder)
    before = (folder / 't.dat').stat().st_mtime_ns
    NEW.run('-c2M --set Passes=1 t.dat', folder).expect(0)
    assert (folder / 't.dat').stat().st_mtime_ns == before


def test_old_stamps_are_verified(folder):
    make('stamped', folder)
    verify = '-b4K --set Passes=1 --set Verify=true -Rxml t.dat'
    assert 'VerifiedBytes="2097152"' in NEW.run(verify, folder).expect(0).out
    with open(folder / 't.dat', 'r+b') as file:
        file.seek(5000)
        file.write(b'damage')
    NEW.run(verify, folder).expect(1)
