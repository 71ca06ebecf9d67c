"""The release's results serve as baselines and in histories, and are judged as it judged them."""
import re

import pytest

import documents
from compare import same_values
from programs import NEW, OLD, agree
from scenarios import ONCE

WINDOWS = OLD.tree / 'tests/fixtures/windows-result.xml'


def with_iops(result, figures):
    """Gives the runs these rates, and makes every check pass, so that no verdict is chance."""
    for run, figure in zip(documents.runs(result), figures):
        result = result.replace(run, re.sub(r'(Name="(?:\w+\.)*(?:iops|sustained)" Value=")[\d.]+',
                                            rf'\g<1>{figure}', run))
    return re.sub(r'(Status|Trust)="(suspect|invalid)"', r'\1="ok"', result)


def same_judgement(subject, line, status, folder, files):
    old, new = agree(f'--report r.xml {line} -Rxml', folder, (status,), files=files)
    same_values(subject, documents.of_xml(old.out), documents.of_xml(new.out))


@pytest.mark.parametrize('figures, status', [
    ((1000, 1001, 1002), 0), ((500, 501, 502), 4), ((700, 950, 1200), 5)], ids=str)
def test_gate(figures, status, made, folder):
    result = made.result('repeat')
    same_judgement('gate', "--baseline base.xml --require 'iops~5%'", status, folder,
                   {'base.xml': with_iops(result, (1001, 1002, 1003)),
                    'r.xml': with_iops(result, figures)})


@pytest.mark.parametrize('limit, status', [('iops>900', 0), ('iops>2k', 4), ('iops>1005', 5)])
def test_limit(limit, status, made, folder):
    same_judgement('limit', f"--require '{limit}'", status, folder,
                   {'r.xml': with_iops(made.result('repeat'), (990, 1000, 1020))})


@pytest.mark.parametrize('rates, mark', [
    ((1000, 1990, 2000), 'Knee="2"'), ((1000, 2000, 4000), 'Rising="true"')], ids=str)
def test_knee(rates, mark, made, folder):
    result = made.result('sweep')
    figures = [rates[int(point) - 1] + int(round_)
               for point, round_ in re.findall(r'<Summary .*Point="(\d+)" Round="(\d+)"', result)]
    old, new = agree("--report r.xml --require 'iops>1' -Rxml", folder,
                     files={'r.xml': with_iops(result, figures)})
    assert mark in old.out
    same_values('knee', documents.of_xml(old.out), documents.of_xml(new.out))


@pytest.mark.parametrize('name', ['plain', 'repeat', 'sweep', 'windows'])
def test_new_batch_against_an_old_baseline(name, made, folder):
    path = WINDOWS if name == 'windows' else made.path(name)
    old, new = agree(f'{ONCE} -o4 --vary RequestCount=2,4 --repeat 2 --baseline {path} -Rxml t.dat',
                     folder)
    # Each program gives its own version as the current one.
    same_values(f'baseline {name}', documents.of_xml(old.out), documents.of_xml(new.out),
                only=r'/Baseline\[(?!.*diskspd version\)\[1\]/@Current)'
                     r'|/Change\((iops|mibps)\)\[1\]/@Reference|/@Against')
    assert '<Change ' in new.out


def test_history_goes_on_from_the_release(folder):
    for name, program in ('1.xml', OLD), ('2.xml', OLD), ('3.xml', NEW):
        program.run(f'{ONCE} --out {name} t.dat', folder).expect(0)
    summary = NEW.run('--report 1.xml 2.xml 3.xml -Rsummary', folder).expect(0).out
    assert summary.count('History of ') == 1
    assert '3 results of t.dat' in summary
