"""The same flags give the same profile, the same hash and the same set-up."""
import os
import re
import shlex
import string

import pytest

import alike
import documents
import released
from compare import same_lines, same_values, same_wording
from programs import OLD, agree, both, release_has

CPU = min(os.sched_getaffinity(0))

# Each is run on a small file. The result holds the profile and its hash.
RUN = f'''
    -B64K | -B64K:256K | -B2b:4b -b8K | -f512K | -b4K | -b1M | -b512 | -w0 | -w30 | -w100
    -r | -r4K | -r2b | -rs30 | -rs100 | -r8K -rs30 | -r -rdpct90/10 | -r -rdpct60/10:0/20:30/30
    -r -rdabs90/128K | -r -rdabs50/128K:30/256K | -s | -s128K | -si -t2 | -si128K -t2
    -T128K -t2 | -p -o4 | -z7 | -w50 -Z | -w50 -Z1M | -w50 -Z128K,source.txt | -w50 -Zr
    -t3 | -o1 | -o32 | -o32 -L | -F2 u.dat | -F2 -O4 u.dat | -g1000 | -g500i | -i4 -j2
    -W0.01 | -C0.01 | -Sb | -Su | -S | -Sd | -Sw -w50 | -Ss -w50 | -Sh | -h | -Suw | -Sm
    -Sm -w50 -Nv | -Sm -w50 -Nn | -Sm -w50 -Ni | -fr -r | -fs | -L | -D | -D5 | -v | -vs | -P | -P10
    --quiet | -ePROCESS -eTHREAD -eIMAGE_LOAD -eDISK_IO | -eNETWORK -eREGISTRY
    -eMEMORY_PAGE_FAULTS -eMEMORY_HARD_FAULTS | -ag{CPU // 64},{CPU % 64} | -ac | -as | -ap | -ae
    -aP | -aE | -aup | -n | -x -o4 | -oc4 -o8 | -I1 | -I2 | -I3 | -ft | -bsn | -bsp | -Su -Sy
    -Su -SY | -ep -eq -es -ec | -:1 | --set BlockSize=8K | --set target1.Rate=500
    --vary RequestCount=1,2 | --vary ThreadsPerFile:RequestCount=1:4,2:2 | --repeat 2
    -r --vary BlockSize=4K,8K | --vary Random=none,64K
'''

# A machine may lack huge pages, a share or io_uring. Then both programs must refuse.
RUN_IF_POSSIBLE = '-l | -Sr | -u | -u50 -o8 | -ub | -ub50 -o8'

PRINT = '''
    -c1G | -c1.5G | -c8kb | -c8KiB | -c1T | -c100b -b4K | -c 1G -b 4K -o 8 -r 8K -d 30 | -b4k -b8k
    -d30 -W2 -C1 | -d0.25 | -d30s | -d | -W | -C | -D250 | -a0 | -a0,2,8-11 | -ag0,0,1,g1,3 | -ag1
    -a0 -a1 | -frs | -fr -fs | -Sbw | -Smw | -Srw | \u2013b4K \u2014o8 | -- -b4K | -e PROCESS
    --set=Duration=3 | -o8 --set RequestCount= | -o8 -F2 --set span.RequestCount=4
    --set WriteBufferContent.Pattern=unique | --set span1.target1.Rate=5 --set Rate.Arrival=burst
    --vary Rate=100..9000 --require 'p99<2ms' | --vary BlockSize=4K..1M --require 'max<1s'
    --vary Path=a.dat,b.dat | --require 'iops>5000' | --require 'iops>5k' | --require 'ios>1M'
    --repeat 3 --vary RequestCount=1,2 --require 'iops~5%' | --require 'bytes>1G'
    --require 'mibps>100KiB/s' | --require 'mibps>1MiB/s' | --require 'mibps>1GiB/s'
    --require 'mibps>1MB/s' | --require 'mibps>1GB/s' | --require 'mean<500ns'
    --require 'mean<500us' | --require 'mean<500\u00b5s' | --require 'p99.9999999<1s'
    --require 'cpu<50%' | --require 'errors<1' | --set Rate=9 --require 'backlog<10'
    --require 'p99<=2ms'
    -w30 --require 'target1.write.p99<2ms' | --require 'ios>=100' | --require 'errors<=0'
'''
if release_has('f278d58'):
    PRINT += '-d5m -W500ms -C1h | -i4 -j500us | -D2s'


def cases(text):
    return [case.strip() for case in re.split(r'[|\n]', text) if case.strip()]


@pytest.mark.parametrize('flags', cases(RUN) + cases(RUN_IF_POSSIBLE))
def test_runs(flags, folder):
    line = f'-c1M -W0 -d0.01 {flags} t.dat'
    files = {'source.txt': 'Some data to write.\n' * 10000}
    alike.describes_alike(line, folder, files=files)
    alike.runs_alike(line, folder, (0, 1) if flags in cases(RUN_IF_POSSIBLE) else (0,))


@pytest.mark.parametrize('flags', [''] + cases(PRINT) + cases(RUN_IF_POSSIBLE))
def test_prints(flags, folder):
    alike.prints_alike(f'{flags} t.dat', folder)
    alike.describes_alike(f'{flags} t.dat', folder)


@pytest.mark.parametrize('letter', [''] + released.flag_families())
def test_spellings_that_the_help_does_not_list(letter, folder):
    """Tries each letter after a flag's first, or alone."""
    company = {'N': '-Sm', 'S': '-Sw'}.get(letter, '')
    taken = [second for second in string.ascii_letters
             if letter + second not in ('z', 'Rs')  # the time since boot; the machine
             and alike.prints_alike_if_released(f'{company} -{letter}{second} t.dat', folder)]
    assert taken


@pytest.mark.parametrize('flag', ['-d5', '-W5', '-C5', '-D5', '-i1 -j5', '-o5', '-b8', '-w5'])
def test_suffixes(flag, folder):
    """Windows scripts are full of them."""
    for suffix in ('', 's', 'S', 'sec', 'ms', 'm', 'h', 'k', 'KB', '%', ',', '.5'):
        old, new = both(f'-Rpxml {flag}{suffix} t.dat', folder)
        subject = f'suffix {flag}{suffix}'
        if old.status == 0 or not suffix:
            same_values(subject, {'status': old.expect(0).status}, {'status': new.status})
        if old.status == new.status == 0:
            alike.same_printed_profile(subject, old, new)


def test_commands_of_the_manual(folder):
    """With the release's own profiles; shipped_test.py compares those of today."""
    profiles = {name: str(OLD.tree / 'profiles' / f'{name}.xml')
                for name in released.shipped_profiles()}
    lines = [shlex.join(profiles.get(word, word) for word in words)
             for words in released.manual_commands()]
    taken = [line for line in lines if alike.prints_alike_if_released(line, folder)]
    assert len(taken) > 10


def test_bare_seed_is_not_the_default(folder):
    for ran in agree('-z -Rpxml t.dat', folder):
        assert int(re.search(r'<RandSeed>(\d+)', ran.out)[1]) > 0


def test_flags_that_accompany_a_profile(folder):
    profile = OLD.run('-Rpxml -b8K *1 *2', folder).expect(0).out
    flags = '-d3 -W2 -C1 -z5 -v -vs -:1 a.dat b.dat'
    alike.prints_alike(f'-Xp.xml {flags}', folder, files={'p.xml': profile})
    alike.prints_alike(f'-X - {flags}', folder, stdin=profile)


def test_bare_print(folder):
    old, new = agree('-Rp t.dat', folder)
    same_lines('text profile', old.out, new.out)


@pytest.mark.parametrize('flag', ['-?', '--help'])
def test_help_lists_every_flag(flag, folder):
    old, new = agree(flag, folder)
    assert set(released.flag_forms(old.out)) <= set(released.flag_forms(new.out))
    same_wording('help', old.out, new.out)


def test_version(folder):
    for ran in agree('--version', folder):
        assert re.match(r'diskspd \d+\.\d+\.\d+', ran.out)


def test_dry_run_changes_nothing(folder):
    old, new = agree('--dry-run -c1M -w50 --repeat 3 t.dat', folder)
    assert not list(new.folder.iterdir())
    assert 'Runs: 3' in new.out
    same_wording('dry run', old.out, new.out)


def test_machine(folder):
    files = {'t.dat': 'data'}
    old, new = agree('-Rsxml t.dat', folder, files=files)
    same_values('machine', documents.of_xml(old.out), documents.of_xml(new.out),
                only='^(?!.*/(RunTime|Version|VersionDate)\\[)')
    for flag in ('-Rs', '-Rstext'):
        old, new = agree(f'{flag} t.dat', folder)
        same_lines('machine', *(re.sub(r'(?m)^.*(start time|diskspd version).*$', '', ran.out)
                                for ran in (old, new)))
