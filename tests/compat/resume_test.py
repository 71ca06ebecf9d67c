"""A batch that the release left unfinished is finished by the program, with its runs kept whole."""
import re
import signal

import pytest

import documents
from compare import same_values
from programs import NEW, OLD, agree, release_has, unpaused
from scenarios import ON_DISK, ONCE, SCENARIOS

BATCHES = ['spans', 'repeat', 'sweep', 'curves', 'comparison', 'failing', 'search', 'gate', 'hosts']


def order(result):
    return re.findall(r'<Summary Span="(\d+)" Point="(\d+)" Round="(\d+)" End="(\w+)"', result)


def complete_runs(result):
    return [run for run in documents.runs(result) if 'End="complete"' in run]


def assert_continues(unfinished, finished):
    kept = complete_runs(unfinished)
    assert kept
    assert documents.runs(finished)[:len(kept)] == kept
    assert documents.runs(finished) == complete_runs(finished)
    assert finished.split('</Profile>')[0] == unfinished.split('</Profile>')[0]
    documents.of_xml(finished)


def resumed(name, stored, made):
    """In the folder where the release ran the scenario, since a batch knows its files."""
    scenario, home = SCENARIOS[name], made.path(name).parent

    def attempt():
        (home / 'resumed.xml').write_text(stored)
        return [NEW.run(f'{scenario.line} --out resumed.xml --resume', home, ranks=scenario.ranks)]
    [ran] = unpaused(attempt)
    return ran.expect(*scenario.statuses).read('resumed.xml')


@pytest.mark.parametrize('name', BATCHES)
def test_cut_in_mid_run(name, made):
    """As a power cut leaves it. The rest of the runs come in the release's order."""
    result = made.result(name)
    runs = documents.runs(result)
    cut = result[:result.index(runs[len(runs) // 2]) + 200]
    finished = resumed(name, cut, made)
    assert_continues(cut, finished)
    assert order(finished) == order(result)


@pytest.mark.parametrize('name', BATCHES)
def test_finished_batch_gets_the_same_conclusion(name, made):
    """Nothing is left to run, so the totals and the experiment come from the stored runs alone."""
    old = made.result(name)
    new = resumed(name, old, made)
    assert documents.runs(new) == documents.runs(old)
    same_values(f'conclusion of {name}', documents.of_xml(old), documents.of_xml(new))


def test_after_a_failed_run(folder, disks):
    disks('--fault error:read:20')
    line = f'{ON_DISK} --repeat 3 --out r.xml'
    failed = [OLD.run(line, folder / side).expect(1).read('r.xml') for side in ('old', 'new')]
    old, new = (ran.read('r.xml') for ran in agree(f'{line} --resume', folder))
    assert_continues(failed[1], new)
    assert order(new) == order(old)
    same_values('failed tries', *(dict.fromkeys(documents.of_xml(text)) for text in (old, new)),
                only='^/Results(/FailedTry|$)')


def test_limit_that_no_run_has_a_figure_for(folder):
    line = f"{ONCE} --repeat 2 --require 'write.max<1s' t.dat --out r.xml"
    if release_has('f278d58'):
        line = line.replace('write.max', 'p99.9999')
    whole = OLD.run(line, folder).expect(5).read('r.xml')
    agree(f'--report {folder}/r.xml', folder)
    cut = whole[:whole.index(documents.runs(whole)[1])]
    (folder / 'r.xml').write_text(cut)
    assert_continues(cut, NEW.run(f'{line} --resume', folder).expect(5).read('r.xml'))


def stop_midway(flags, folder, number):
    """Lengthens the runs until the signal comes before the last of them."""
    for seconds in (0.02, 0.2, 2):
        line = f'-c1M -b4K -W0 -d{seconds} --repeat 5 {flags} t.dat --out r.xml'
        (folder / 'r.xml').unlink(missing_ok=True)
        with OLD.start(line, folder) as job:
            ran = job.kill_when(lambda: complete_runs(job.written('r.xml')), number)
        if len(complete_runs(ran.read('r.xml'))) < 5:
            return line, ran.read('r.xml')
    pytest.fail('the batch always ended before the signal')


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGKILL], ids=['SIGINT', 'SIGKILL'])
@pytest.mark.parametrize('flags', [
    '-w50', '-w50 --set Verify=true', '-w50 --set RemoveAfter=true', "--require 'errors<1'",
    "--set Rate=100 --require 'backlog<1000'"])
def test_stopped_by_a_signal(flags, number, folder):
    line, unfinished = stop_midway(flags, folder, number)
    documents.of_json(NEW.run('--report r.xml -Rjson', folder).expect(0).out)
    # A verdict on such short runs may be inconclusive.
    statuses = (0, 5) if '--require' in flags else (0,)
    finished = NEW.run(f'{line} --resume', folder).expect(*statuses).read('r.xml')
    assert_continues(unfinished, finished)
    assert [int(run[2]) for run in order(finished)] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGKILL], ids=['SIGINT', 'SIGKILL'])
def test_unfinished_batch_opens_and_is_kept_aside(number, folder):
    _, unfinished = stop_midway('', folder, number)
    old, new = agree(f'--report {folder}/r.xml -Rjson', folder)
    same_values('json of unfinished', documents.of_json(old.out), documents.of_json(new.out))
    ran = NEW.run(f'{ONCE} t.dat --out r.xml', folder).expect(0)
    assert ran.read('r.xml.unfinished') == unfinished


def test_finished_result_is_replaced(made, folder):
    """A script that ran the release yesterday finds no more files today."""
    old = made.pair('repeat')[0]
    files = {name: old.read(name) for name in ('r.xml', 'r.json', 'r.csv')}
    old, new = agree(f'{ONCE} t.dat --out r.xml --out r.json --out r.csv', folder, files=files)
    assert {path.name for path in new.folder.iterdir()} == {*files, 't.dat'}
    assert len(documents.runs(new.read('r.xml'))) == 1
