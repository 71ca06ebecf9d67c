"""Results of many targets, and comparisons over several time spans."""
import copy
import re
import xml.etree.ElementTree as ET

import pytest

from formats_test import cells, read_json, read_junit, read_markdown
from page_test import show
from samples import FORMATS, HOSTILE, SIXTEEN

FOR_PEOPLE = ['summary', 'text', 'markdown', 'html']


def save(results, kind, root):
    (results.folder / f'{kind}.xml').write_bytes(ET.tostring(root))


def named(pattern, text):
    """What matches, once each, in order."""
    return list(dict.fromkeys(re.findall(pattern, text)))


@pytest.mark.parametrize('name', FORMATS)
def test_each_of_sixteen_targets_has_a_row(results, name):
    rows = [line for line in re.split(r'\n|<tr|\{', results.report('sixteen', name))
            if len(named(r'disk\d+\.dat', line)) == 1]
    assert set(named(r'disk\d+\.dat', ''.join(rows))) == set(SIXTEEN)


@pytest.mark.parametrize('name, shown, note', [
    ('summary', 31, '(and 969 more)'), ('markdown', 99, 'Left out: 901 more rows.'),
    ('html', 1000, ''), ('junit', 1000, '')])
def test_worst_of_a_thousand_targets_come_first(results, name, shown, note):
    report = results.report('thousand', name)
    table = report.split('Target, worst first')[1]
    worst_first = [500, *range(1000, 500, -1), *range(499, 0, -1)]
    assert named(r'many(\d+)\.dat', table)[:shown] == list(map(str, worst_first[:shown]))
    assert '3 errors' in table and note in table and len(report) < 1 << 20


@pytest.mark.parametrize('name', ['text', 'csv', 'json'])
def test_other_formats_have_all_of_a_thousand(results, name):
    assert len(named(r'many\d+\.dat', results.report('thousand', name))) == 1000


def test_slow_rank_and_slow_target_are_two_findings(results):
    lines = re.findall(r'\tstraggler: .*', results.report('stragglers', 'text'))
    assert sorted(lines) == ['\tstraggler: suspect (target16). This disk lags.',
                             '\tstraggler: suspect. Rank 2 lags.']
    assert re.search(r'worst first.*\ndisk16.dat .* STRAGGLER\n',
                     results.report('stragglers', 'summary'))
    assert cells(read_markdown(results, 'stragglers').find('table'))[1][0] == 'disk16.dat'


def test_experiment_lists_its_targets_with_the_failing_one_first(results):
    rows = cells(read_markdown(results, 'each').findall('table')[1])[1:]
    assert rows[0][:2] == ['target3', 'disk3.dat'] and 'fail' in rows[0][-1].lower()
    assert sorted(row[1] for row in rows) == sorted([HOSTILE, *SIXTEEN[1:4]])
    for name in ['summary', 'text', 'junit']:
        order = re.findall(r'(?m)^\s*(target\d) ', results.report('each', name))
        assert order == [row[0] for row in rows], name


def test_page_lists_the_targets_of_an_experiment(browser, results):
    show(browser, results, 'each')
    rows = browser.evaluate('[...document.querySelectorAll(".targets tbody tr")]'
                            '.map(row => [row.className, row.cells[1].textContent])')
    assert rows[0] == ['straggler', 'disk3.dat'] and len(rows) == 4
    assert HOSTILE in [path for _, path in rows]


def test_data_formats_judge_each_target(results):
    targets = read_json(results, 'each')['points'][0]['targets']
    assert (targets[0]['path'], targets[0]['verdict']) == ('disk3.dat', 'fail')
    assert targets[0]['metrics']['iops']['value'] < 500 and len(targets) == 4
    assert targets[0]['judgements'][0]['verdict'] == 'fail'
    cases = [case for suite in read_junit(results, 'each') for case in suite]
    assert len(cases) == 5 and cases[1].name.endswith(': target3 (disk3.dat)')
    assert [case.result[0].type for case in cases[:2]] == ['fail', 'fail']


@pytest.mark.parametrize('name', ['summary', 'markdown'])
def test_failing_target_of_the_last_point_survives_the_cut(results, name):
    root = results.tree('each')
    table = root.find('Experiment/TargetTable')
    row = table.find('Row')
    table[:] = table.findall('Column')
    for number in range(300):
        table.append(copy.deepcopy(row))
        table[-1].attrib.update(Point=str(number // 100 + 1), Brief='false',
                                Verdict='fail' if number == 200 else 'pass')
        table[-1][0].text = f'row{number}'
    save(results, 'cut', root)
    report = results.report('cut', name)
    assert named(r'row\d+', report)[:5] == ['row200', 'row0', 'row100', 'row1', 'row101']
    assert {'summary': '(and 268 more)', 'markdown': '200 more rows'}[name] in report


def test_comparison_opens_with_workloads_against_points(results):
    points = results.tree('volumes').findall('Experiment[1]/Point')
    labels = [point.get('Title') for point in points]
    head, *rows = cells(read_markdown(results, 'volumes').find('table'))
    assert head == ['Workload', 'Metric', *labels] and len(rows) == 4
    assert rows[0] == ['oltp', 'IOPS', '1,100 ±2%', '1,200 ±2% (+5%, within noise)',
                       '1,300 ±2% (+50%, suspect)']
    assert rows[2] == ['scan', 'IOPS', '2,100 ±2% (INVALID)', '2,200 ±2% (not comparable)',
                       '2,300 ±2% (not comparable)']


@pytest.mark.parametrize('name', FOR_PEOPLE)
def test_table_and_every_points_storage_come_before_the_answers(results, name):
    report = results.report('volumes', name)
    if name == 'html':
        report = re.sub(r'</?(span|small)>', '', report)
    opening = report[:report.index('fs3') + 3]
    assert re.search(r'1,300 ±2% \(\+50%,( |\n.* )suspect\)', opening)
    assert named(r'\bfs\d', opening) == ['fs1', 'fs2', 'fs3']
    assert not re.search(r'IOPS\s±', opening) and re.search(r'IOPS\s±', report)


def test_one_round_is_not_taken_for_a_difference(results):
    (results.folder / 'once.xml').write_bytes(results.compare('--vary', 'WriteRatio=0,50', 'v-a'))
    summary = results.report('once', 'summary')
    assert 'add --repeat 5' in ' '.join(summary.split()) and '±' not in summary.split('oltp:')[0]
    assert not re.search(r'%[,)](?! no interval)', summary.split('oltp:')[0])
    assert 'Storage' not in summary


def test_many_points_become_the_rows(results):
    (results.folder / 'wide.xml').write_bytes(
        results.compare('--vary', 'WriteRatio=0,1,2,3,4,5,6,7', 'v-a'))
    head, *rows = cells(read_markdown(results, 'wide').find('table'))
    assert head[:2] == ['Point', 'oltp, IOPS'] and len(head) == 5
    assert [row[0] for row in rows] == ['reads', *(f'{share}% writes' for share in range(1, 8))]


def test_time_span_with_other_points_is_named_as_left_out(results):
    root = results.tree('volumes')
    root.append(other := copy.deepcopy(root.find('Experiment')))
    other.attrib.update(Span='3', Name='odd', Verdict='fail')
    other.find('Headline').text = 'Failed: too slow.'
    other.findall('Point')[1].attrib.update(Label='another', Title='another')
    save(results, 'odd', root)
    summary = results.report('odd', 'summary')
    assert 'since they have other points: odd.' in ' '.join(summary.split())
    assert summary.startswith('Failed in odd: too slow.\n')


def test_one_time_span_describes_every_points_storage(results):
    (results.folder / 'lone.xml').write_bytes(results.measure('-d0.02 --vary Path=v-a,v-b'))
    storage = cells(read_markdown(results, 'lone').findall('table')[1])
    assert {'v-a', 'v-b'} <= {row[1] for row in storage}
    summary = ' '.join(results.report('lone', 'summary').split())
    detail = results.tree('lone').findtext('Experiment/Detail')
    assert summary.index(detail) < summary.index('Storage')


@pytest.mark.parametrize('name', FOR_PEOPLE)
def test_redirected_comparison_is_known_for_a_report(results, name):
    path = results.folder / f'redirected-{name}'
    path.write_text(results.report('volumes', name), encoding='utf-8')
    results.diskspd('--report', results.path('volumes'), '--out', f'json:{path}')
    assert path.read_text().startswith('{') and not list(results.folder.glob(f'{path.name}.*'))
