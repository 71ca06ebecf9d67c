"""Each way of ending gives the exit status that it did."""
import os
import signal

import pytest

import documents
import released
from compare import same_wording
from programs import NEW, OLD, agree, wait_until
from scenarios import ENDLESS, ONCE

FILES = {
    'mine.txt': 'Data that is not from diskspd.\n' * 10000,
    'broken.xml': '<Profile><TimeSpans>',
    'unknown.xml': '<Profile><Nonsense/></Profile>',
}

CASES = [
    (0, f'{ONCE} t.dat'),
    (0, '--set Passes=1 mine.txt'),
    (0, '-w100 --set Passes=1 --overwrite mine.txt mine.txt'),
    (0, f"{ONCE} --require 'ios>=1' t.dat"),
    (0, f'{ONCE} --resume --out r.xml t.dat'),
    (1, '-w100 --set Passes=1 mine.txt'),
    (1, '--dry-run -w100 mine.txt'),
    (1, '-d1 missing.dat'),
    (1, f'{ONCE} --out missing/r.xml t.dat'),
    (1, f'{ONCE} --out t.xml t.xml'),
    (1, '-c1M -b2M -W0 -d1 t.dat'),
    (1, '-c1M -b1000 -Su -W0 -d1 t.dat'),
    (1, '--dry-run -c1000000T t.dat'),
    (3, ''),
    (3, '-b4K'),
    (3, '--no-such-option t.dat'),
    (3, '-bx t.dat'),
    (3, '-w101 t.dat'),
    (3, '-r -s t.dat'),
    (3, '-F2 -t2 t.dat'),
    (3, '-t5000 t.dat'),
    (3, '-Rnothing t.dat'),
    (3, '--set Nonsense=1 t.dat'),
    (3, "--require 'nonsense<1' t.dat"),
    (3, r"-c1M 'C:\t.dat'"),
    (3, '-X no-such-profile t.dat'),
    (3, '-X broken.xml'),
    (3, '-X unknown.xml'),
    (3, '-X quick -b4K t.dat'),
    (3, '--report missing.xml'),
    (3, '--report mine.txt'),
    (3, f'{ONCE} --baseline mine.txt t.dat'),
    (3, f'{ONCE} --resume t.dat'),
    (4, f"{ONCE} --require 'ios>=1M' t.dat"),
    (4, f"{ONCE} --vary BlockSize=4K..8K --require 'ios<=1' t.dat"),
    (5, f"{ONCE} --require 'iops~5%' t.dat"),
    (5, f"{ONCE} --require 'p99.9999<1000s' t.dat"),
]


@pytest.mark.parametrize('status, line', CASES)
def test_status(status, line, folder):
    old, new = agree(line, folder, (status,), files=FILES)
    if status in (1, 3):
        assert (new.folder / 'mine.txt').read_text() == FILES['mine.txt']
        assert new.err or new.out
    if status == 3:
        same_wording('message', old.err, new.err)


@pytest.mark.parametrize('limit', ['write.max<1000s', 'backlog<=10'])
def test_limit_without_a_figure(limit, folder):
    """As a flag it is now refused before any I/O. A profile that holds it still runs."""
    line = f"{ONCE} --require '{limit}' t.dat"
    printed = OLD.run(f'{line} -Rpxml', folder).expect(0, 3)
    NEW.run(line, folder).expect(3)
    if printed.status == 0:
        (folder / 'p.xml').write_text(printed.out)
        NEW.run('-X p.xml', folder).expect(5)


def test_consent_from_the_environment(folder):
    agree('-w100 --set Passes=1 mine.txt', folder, files=FILES, env={'DISKSPD_OVERWRITE': 'files'})


def test_resuming_another_profile(made, folder):
    agree(f'{ONCE} -o7 --resume --out r.xml t.dat', folder, (3,),
          files={'r.xml': made.result('repeat')})


@pytest.mark.parametrize('form', released.report_formats())
def test_report_on_standard_output(form, folder):
    old, new = agree(f'{ONCE} -R{form} --out {form}:report t.dat', folder)
    assert old.out == old.read('report')
    assert new.out == new.read('report')


@pytest.mark.parametrize('flags, form', [('', 'text'), ('--repeat 2', 'summary')])
def test_default_report(flags, form, folder):
    for ran in agree(f'{ONCE} {flags} --out {form}:report t.dat', folder):
        assert ran.out == ran.read('report')


def end_of(ran):
    return documents.of_xml(ran.out)['/Results/TimeSpan[1]/Summary[1]/@End']


@pytest.mark.parametrize('name', ['SIGHUP', 'SIGINT', 'SIGTERM'])
def test_signal(name, folder):
    number = getattr(signal, name)
    for program in (OLD, NEW):
        with program.start(f'{ENDLESS} -Rxml t.dat', folder / program.name) as job:
            ran = job.kill_when(lambda: '..' in job.printed(), number)
        assert end_of(ran.expect(128 + number)) == 'interrupted'


@pytest.mark.parametrize('fault, flags, end', [
    ('error:read:5', '', 'failed'),
    ('empty:read:5', '', 'failed'),
    ('error:write:5', '-w100', 'failed'),
    ('error:flush:1', '-w100 --set FlushEvery=2', 'failed'),
    ('corrupt:write:5', '-w100 --set Verify=true', 'failed'),
    ('lose:write:5', '-w100 --set Verify=true', 'failed'),
])
def test_fault(fault, flags, end, folder, disks):
    disks(f'--store --fault {fault}')
    for ran in agree(f'-Su --set Passes=1 {flags} -Rxml --overwrite m/disk m/disk', folder, (1,)):
        assert end_of(ran) == end


def test_hang(folder, disks):
    """The request is answered after the report is out, since the kernel holds the process."""
    hanging = disks('--fault hang:read:5')
    line = '-Su -W0 -d3600 --set IoTimeout=2 -Rxml m/disk'
    with OLD.start(line, folder / 'old') as old, NEW.start(line, folder / 'new') as new:
        for job, disk in zip((old, new), hanging):
            wait_until(lambda: job.ended() or '</Results>' in job.printed())
            disk.stop()
            assert end_of(job.finish().expect(1)) == 'hung'


def set_event(program, name, job):
    """An event exists only once a program waits for it, so this tries until the job has ended."""
    def attempt():
        program.run(f'-ye{name}', job.folder)
        return job.ended()
    wait_until(attempt)
    return job.finish()


@pytest.mark.parametrize('waiter, setter', [(OLD, NEW), (NEW, OLD)], ids=['old-waits', 'new-waits'])
def test_events_pass_between_the_programs(waiter, setter, folder):
    name = f'compat-{os.getpid()}'
    with waiter.start(f'{ENDLESS} -yp{name} t.dat', folder) as job:
        set_event(setter, name, job).expect(0)
    with waiter.start(f'{ONCE} -yr{name}-go t.dat', folder) as job:
        set_event(setter, f'{name}-go', job).expect(0)
    for flag in ('-ys', '-yf'):
        with waiter.start(f'{ENDLESS} -yp{name}{flag} t.dat', folder) as job:
            wait_until(lambda: job.ended() or '..' in job.printed())
            setter.run(f'{ONCE} {flag}{name}{flag} u.dat', folder).expect(0)
            job.finish().expect(0)
