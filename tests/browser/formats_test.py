"""Every format, read by a real parser and held against the XML."""
import copy
import csv
import io
import json
import re
import shlex
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest

from samples import ALL, AWKWARD, FORMATS, HOSTILE, MADE_UP, SOURCE, metrics


def read_csv(results, kind):
    rows = list(csv.DictReader(io.StringIO(results.report(kind, 'csv'), newline=''), strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


def columns_of(row):
    """Without those of power, which follow the others on a machine that has a sensor."""
    names = list(row)
    power = ['watts', 'joules', 'ops_per_joule', 'power_source']
    return names[:-4] if names[-4:] == power else names


def read_json(results, kind):
    return json.loads(results.report(kind, 'json'), parse_constant=pytest.fail)


def read_markdown(results, kind):
    if not shutil.which('cmark-gfm'):
        pytest.skip('cmark-gfm is not installed')
    page = subprocess.run('cmark-gfm --unsafe -e table -e autolink -e strikethrough'.split(),
                          input=results.report(kind, 'markdown'), stdout=subprocess.PIPE,
                          encoding='utf-8', check=True).stdout
    return ET.fromstring(f'<div>{page}</div>')


def read_junit(results, kind):
    parser = pytest.importorskip('junitparser')
    path = results.folder / 'junit.xml'
    path.write_text(results.report(kind, 'junit'), encoding='utf-8')
    return parser.JUnitXml.fromfile(str(path))


def cells(table):
    return [[''.join(cell.itertext()) for cell in row] for row in table.iter('tr')]


@pytest.mark.parametrize('kind', ALL)
def test_xsltproc_gives_the_same_bytes(results, kind):
    """The binary reads only what a stylesheet says it needs, so this also holds it to that."""
    for name in FORMATS:
        ran = subprocess.run(['xsltproc', SOURCE / f'xslt/{name}.xsl', results.path(kind)],
                             capture_output=True, check=True)
        assert not ran.stderr
        assert ran.stdout.decode() == results.report(kind, name), name
        assert not re.search(rb'NaN|Infinity|\b\d(\.\d+)?e[-+]\d\d\b', ran.stdout), name


def test_standard_output_and_out_files_give_the_same_bytes(results):
    outs = ' '.join(f'--out {name}:out.{name}' for name in FORMATS)
    printed = results.diskspd(*f'-c4M -W0 -d0.03 -L --repeat 2 -Rhtml {outs}'.split(),
                              '--out', 'out.xml', 't.dat')
    assert printed.decode() == results.report('out', 'html')
    for name in FORMATS:
        assert (results.folder / f'out.{name}').read_text() == results.report('out', name)


@pytest.mark.parametrize('kind', ['sweep', 'points', 'search', 'comparison', 'single'])
def test_summary_fits_a_screen(results, kind):
    summary = results.report(kind, 'summary')
    lead = json.loads(results.report(kind, 'json'))
    assert ' '.join(summary.split()).startswith(f'{lead["headline"]} Advice: {lead["advice"]} ')
    assert max(map(len, summary.splitlines())) <= 80
    assert len(summary.split('\nTrust: ')[0].splitlines()) <= 30


@pytest.mark.parametrize('kind', ['targets', 'two-keys', 'open-loop', 'no-latency'])
def test_csv_has_a_row_for_each_run_and_target(results, kind):
    rows = read_csv(results, kind)
    loads = [(run, load) for run in results.tree(kind).iter('Summary') for load in run.iter('Load')]
    assert len(rows) == len(loads)
    for row, (run, load) in zip(rows, loads):
        for setting in run.iter('Setting'):
            assert row[setting.get('Key')] == setting.get('Value')
        for name in ['iops', 'bytes', 'p99', 'write.mean', 'flush.ios', 'service.p50']:
            value = float(row[name]) if row.get(name) else None
            assert value == metrics(run).get(f'{load.get("Name")}.{name}')


def test_csv_lists_the_checks_of_each_target(results):
    checks = [check for check in results.tree('targets').findall('TimeSpan/Summary/Check')
              if check.get('Status') in ('suspect', 'invalid')]
    for row in read_csv(results, 'targets'):
        assert set(row['checks'].split()) == {
            check.get('Id') for check in checks if check.get('For') in (None, row['target'])}


def test_csv_keeps_a_formula_from_running(results):
    assert [row['path'] for row in read_csv(results, 'targets')] == ["'" + HOSTILE, AWKWARD]


def test_windows_figures_are_derived(results):
    derived = read_json(results, 'windows')['runs'][0]['metrics']
    expected = {'bytes': 4000 << 20, 'iops': 2000, 'write.mibps': 500, 'p99.9': 9, 'read.min': 0.1}
    assert {name: derived[name] for name in expected} == expected
    assert 'p99.99' not in derived  # 4,000 samples
    assert read_json(results, 'windows-failed')['runs'][0]['end'] == 'failed'


@pytest.mark.parametrize('kind', [kind for kind in ALL if 'windows' not in kind])
def test_json_has_the_runs_points_and_checks(results, kind):
    data, root = read_json(results, kind), results.tree(kind)
    assert [run['metrics'] for run in data['runs']] == list(map(metrics, root.iter('Summary')))
    assert [{name: figure['value'] for name, figure in point['metrics'].items()}
            for point in data['points']] == list(map(metrics, root.iter('Point')))
    assert [(check['id'], check['status'], check['text']) for check in data['checks']] == [
        (check.get('Id'), check.get('Status'), check.text)
        for check in root.findall('TimeSpan/Summary/Check')]


def test_json_keeps_text_as_text_and_numbers_as_numbers(results):
    targets = read_json(results, 'targets')['runs'][0]['targets']
    assert [target['path'] for target in targets] == [HOSTILE, AWKWARD]
    assert read_json(results, 'two-keys')['points'][0]['settings']['RequestCount'] == 1


def test_json_gives_a_path_as_text_whatever_it_looks_like(results):
    (results.folder / 'paths.xml').write_bytes(results.measure('-d0.01 --vary Path=-,12', 't.dat'))
    assert [point['settings'] for point in read_json(results, 'paths')['points']] == [
        {'Path': '-'}, {'Path': '12'}]


def test_markdown_keeps_text_as_text(results):
    page = read_markdown(results, 'targets')
    assert not [tag for tag in ('img', 'a', 'em', 'h1') if page.find(f'.//{tag}') is not None]
    assert {row[0] for row in cells(page.find('table'))} == {
        'Target', HOSTILE, ' '.join(AWKWARD.split()), 'all'}


def test_markdown_keeps_mentions_and_references_in_code(results):
    page = read_markdown(results, 'targets')
    assert {'@me', '#1', ':x:', 'GH-2'} <= {code.text for code in page.iter('code')}
    for code in page.iter('code'):
        code.text = ''
    assert not re.search('[@#]', ''.join(page.itertext()))


@pytest.mark.parametrize('spans', [10, 900])
def test_markdown_fits_a_comment_and_keeps_the_failure(results, spans):
    root = results.tree('points')
    profile, experiment = root.find('Profile/TimeSpans'), root.find('Experiment')
    for part in [experiment, *root.findall('TimeSpan')[1:]]:
        root.remove(part)
    for parent, name, kept in [(experiment, 'Point', 1),
                               (experiment.find('Table'), 'Row', 1000 // spans)]:
        for child in parent.findall(name)[kept:]:
            parent.remove(child)
    for cell in experiment.iter('Cell'):
        cell.text = f'{cell.text or ""} and more'
    profile.extend([profile[0]] * (spans - 1))
    for number in range(1, spans + 1):
        root.append(copy.deepcopy(experiment))
        root[-1].attrib.update(Span=str(number), Verdict='fail' if number == spans else 'pass')
    (results.folder / f'long{spans}.xml').write_bytes(ET.tostring(root))
    text = results.report(f'long{spans}', 'markdown')
    assert 10000 < len(text) <= 65536
    assert '❌ Fail' in text and '**Trust:**' in text and 'eft out' in text


def test_command_can_be_pasted_into_a_shell(results):
    command = read_markdown(results, 'sweep').findtext('pre/code')
    assert " 'p99<10s' " in command
    assert shlex.split(command) == shlex.split(results.tree('sweep').findtext('System/CommandLine'))


def test_markdown_gives_the_verdict_and_the_points(results):
    page, root = read_markdown(results, 'comparison'), results.tree('comparison')
    text = ''.join(page.itertext())
    assert '❌ Verdict: ' + root.findtext('Experiment/Headline') in text
    assert root.findtext('Experiment/Detail') in text
    assert cells(page.find('table'))[1:] == [
        [(cell.text or '').strip() for cell in row] for row in root.findall('Experiment/Table/Row')]


@pytest.mark.parametrize('kind', ['sweep', 'comparison', 'baseline'])
def test_junit_has_a_case_for_each_requirement_and_point(results, kind):
    suites = read_junit(results, kind)
    verdicts = [judged.get('Verdict') for judged in results.tree(kind).iter('Judgement')]
    assert verdicts
    assert [case.result[0].type if case.result else 'pass'
            for suite in suites for case in suite] == verdicts
    assert (suites.tests, suites.failures) == (len(verdicts), verdicts.count('fail'))


@pytest.mark.parametrize('kind', ['comparison', 'search', 'failed', 'single'])
def test_junit_suits_jenkins_and_gitlab(results, kind):
    """Jenkins's schema limits the root's attributes and a time's decimals; GitLab shows texts."""
    root = ET.fromstring(results.report(kind, 'junit'))
    assert set(root.attrib) == {'name', 'tests', 'failures', 'errors'}
    assert all(re.fullmatch(r'\d+\.\d{3}', timed.get('time'))
               for timed in root.findall('.//*[@time]'))
    outcomes = root.findall('.//*[@message]')
    assert bool(outcomes) == (kind != 'single')
    assert all(outcome.text == outcome.get('message') for outcome in outcomes)


def test_junit_is_red_for_a_failed_run_but_not_for_a_check(results):
    assert read_junit(results, 'failed').errors == 1
    suites = read_junit(results, 'single')
    assert [(case.name, case.result) for suite in suites for case in suite] == [
        (f'run on {HOSTILE}', [])]


@pytest.mark.parametrize('name', ['text', 'summary', 'markdown', 'junit'])
def test_straggler_is_named(results, name):
    named = [line for line in results.report('hosts', name).splitlines() if 'STRAGGLER' in line]
    assert len(named) == 1 and 'node2' in named[0] and '25%' in named[0]


def test_data_formats_list_the_ranks(results):
    assert [(row['host'], row['iops']) for row in read_csv(results, 'hosts')
            if row['straggler'] == 'true'] == [('node2', '250.00')]
    ranks = read_json(results, 'hosts')['runs'][0]['ranks']
    assert [rank['straggler'] for rank in ranks] == [False, False, True, False]


def test_any_operation_gets_its_rows(results):
    rows = [row[1:5] for row in cells(read_markdown(results, 'made-up').find('table'))]
    assert [row[0] for row in rows] == ['I/O', 'read', 'write', *MADE_UP, 'both']
    assert rows[3:5] == [['stat', '777', '–', '7.00 ms'],
                         ['p99-read_max', '555', '5.00 MiB/s', '5.00 ms']]
    assert re.search(r'\ncommit +stat +777 +– +7.00 ms ', results.report('made-up', 'summary'))
    assert ('\tcommit stat: 777 done, 777 per s, mean 7.00 ms, p99 77.0 ms, max 78.0 ms\n'
            '\tcommit p99-read_max: 555 done, 555 per s, mean 5.00 ms, p99 55.0 ms, max 56.0 ms\n'
            ) in results.report('made-up', 'text')
    assert read_json(results, 'made-up')['runs'][0]['metrics']['commit.stat.p99'] == 77


def test_csv_puts_other_operations_after_the_released_columns(results):
    released, (row,) = columns_of(read_csv(results, 'single')[0]), read_csv(results, 'made-up')
    # A target that is named commit has always brought the columns of that operation.
    released, settings = released[:-11], released[-11:]
    assert [name for name in row if not name.startswith('commit.')][:len(released)] == released
    assert columns_of(row)[-11:] == settings and released[-1] == 'latency'
    assert (row['stat.iops'], row['p99-read_max.ops'], row['latency']) == ('777', '555', 'service')


@pytest.mark.parametrize('name', ['summary', 'markdown', 'junit'])
def test_operation_leads_where_nothing_is_read_or_written(results, name):
    assert '777 stat operations a second, mean latency 7.00 ms, p99 77.0 ms' in results.report(
        'made-up-alone', name)
    assert ' trims a second and ' in results.report('trims', name)


def test_manuals_stylesheet_works(results):
    sheet = re.search(r'```xml\n(.*?)```', (SOURCE / 'docs/results.md').read_text(), re.S)[1]
    shutil.copytree(SOURCE / 'xslt/lib', results.folder / 'lib')
    (results.folder / 'mine.xsl').write_text(sheet)
    printed = subprocess.check_output(['xsltproc', results.folder / 'mine.xsl',
                                       results.path('windows')])
    assert printed == b'2000.00 IOPS, p99 4.10 ms\n'
    shutil.rmtree(results.folder / 'lib')
    assert results.diskspd('--report', results.path('windows'), '-Rmine.xsl') == printed
