"""Results of file scenarios in every format, held against the XML and against arithmetic."""
import re
import shutil
import subprocess

import pytest

from formats_test import cells, read_csv, read_json, read_markdown
from page_test import assert_drawn_at, down, number, read_chart, show
from samples import DIRECTORY, FILE_KINDS, MIX, PHASES, SOURCE, metrics

FOR_PEOPLE = ['text', 'summary', 'markdown', 'junit', 'html']
OPERATIONS = ['read', 'write', 'flush', 'create', 'open', 'close', 'stat', 'delete']


def figures(results, kind):
    return metrics(results.tree(kind).find('TimeSpan/Summary'))


def lines(results, kind, name):
    """The words of each line, or of each row of a table."""
    text = results.report(kind, name)
    if name == 'html':
        text = re.sub(r'<[^>]*>', ' ', text.replace('\n', ' ').replace('<tr', '\n<tr')
                      .replace('</tr>', '\n'))
    return [words for line in text.splitlines() if (words := line.replace('|', ' ').split())]


def tile(browser, name):
    return number(browser.evaluate(f'document.querySelector("[data-metric={name}]").textContent'))


@pytest.mark.parametrize('kind', FILE_KINDS)
def test_result_is_valid(results, kind):
    if not shutil.which('xmllint'):
        pytest.skip('xmllint is not installed')
    subprocess.run(['xmllint', '--noout', '--schema', SOURCE / 'schema/results.xsd',
                    results.path(kind)], check=True)


@pytest.mark.parametrize('name', FOR_PEOPLE)
def test_each_scenario_and_operation_has_a_row(results, name):
    own, rows = figures(results, 'scenarios'), lines(results, 'scenarios', name)
    for label in [*MIX, *OPERATIONS]:
        row = next(row for row in rows if row[0] == label and re.fullmatch(r'[\d,]+', row[-1]))
        assert number(row[1]) == pytest.approx(own[f'{label}.ops'], rel=0.006)
        assert number(row[-1]) == own[f'{label}.count']
    assert 'scenarios a second' in results.report('scenarios', name)


@pytest.mark.parametrize('name', FOR_PEOPLE[:3] + ['html'])
def test_each_phase_has_a_row(results, name):
    rows = [row for row in lines(results, 'phases', name) if row[-1] == '200']
    assert set(PHASES) <= {row[0] for row in rows}


@pytest.mark.parametrize('name', FOR_PEOPLE)
def test_copied_bytes_count_once(results, name):
    """24 files of 512 KiB are 12 MiB."""
    rate = re.search(r'([\d,.]+ .iB/s) copied, 12(\.0+)? MiB in ', results.report('copies', name))
    own = figures(results, 'copies')
    assert number(rate[1]) == pytest.approx(own['mail.ops'] / 2, rel=0.01)
    assert own['bytes'] == 24 << 20


@pytest.mark.parametrize('name', FOR_PEOPLE)
def test_checkpoint_lasts_until_the_last_thread_is_done(results, name):
    own = figures(results, 'checkpoint')
    time = re.search(r'([\d,.]+ [µm]?s) per checkpoint', results.report('checkpoint', name))
    assert number(time[1]) == pytest.approx(own['seconds'] * 1000, rel=0.006)
    assert own['seconds'] * 1000 >= 0.99 * own['max']
    assert ' seconds per checkpoint' in results.report('checkpoints', name)


@pytest.mark.parametrize('name', FOR_PEOPLE)
def test_starved_scenarios_are_said_beside_the_figures(results, name):
    report = ' '.join(results.report('starved', name).split())
    assert 'found no file to pick (set box) and did not count' in report


@pytest.mark.parametrize('name', ['markdown', 'html'])
def test_workload_is_described(results, name):
    assert ('scenarios deliver, fetch, look, up to 100 files in 1 set, 2 threads'
            in results.report('scenarios', name))


def test_text_lists_the_sets_and_steps(results):
    report = results.report('scenarios', 'text')
    assert 'file set box: 100 files of 1KiB..16KiB, 50% present' in report
    assert re.search(r'scenario fetch \(weight 1\): Open Set=box, Read\b.*, Close', report)


def test_block_target_keeps_its_own_table(results):
    tables = [cells(table) for table in
              read_markdown(results, 'scenarios-and-blocks').findall('table')]
    own = figures(results, 'scenarios-and-blocks')
    scenarios, _, blocks = tables[:3]
    assert [row[1] for row in scenarios[1:]] == ['(all)', *MIX]
    assert number(scenarios[1][-1]) == own['mail.count']
    assert len(blocks) == 2 and blocks[0][2] == 'IOPS'
    assert number(blocks[1][2]) == pytest.approx(own['log.iops'], rel=0.006)


def test_csv_adds_its_columns_last(results):
    mail, log = read_csv(results, 'scenarios-and-blocks')
    own, columns = figures(results, 'scenarios-and-blocks'), list(mail)
    added = columns[columns.index('request_count') + 1:columns.index('result_date')]
    assert len(columns) == len(results.report('scenarios-and-blocks', 'csv').split('\n')[0]
                               .split(','))
    assert added[:6] == ['count', 'ops', 'passes_seconds', 'scenarios', 'file_count', 'starved']
    assert {'deliver.p99', 'fetch.bytes', 'look.service.mean', 'stat.ops'} <= set(added)
    for row in (mail, log):
        for name in added[:2] + added[6:]:
            assert (float(row[name]) if row[name] else None) == own.get(f'{row["target"]}.{name}')
    assert (mail['scenarios'], mail['file_count'], log['scenarios']) == (' '.join(MIX), '50', '')


def test_json_tells_scenarios_from_operations(results):
    (target,) = read_json(results, 'scenarios')['runs'][0]['targets']
    assert target['scenarios'] == list(MIX) and set(target['operations']) == set(OPERATIONS)
    (target,) = read_json(results, 'starved')['runs'][0]['targets']
    assert target['starved'] > 0 and (target['starved_set'], target['file_count']) == ('box', 1)


def test_directory_stays_text(browser, results):
    assert read_csv(results, 'scenarios')[0]['path'] == "'" + DIRECTORY
    assert read_json(results, 'scenarios')['runs'][0]['targets'][0]['path'] == DIRECTORY
    page = read_markdown(results, 'scenarios-and-blocks')
    assert page.find('.//img') is None and page.find('.//em') is None
    assert DIRECTORY in ''.join(page.itertext())
    show(browser, results, 'scenarios')
    assert DIRECTORY in browser.evaluate('document.body.innerText')


def test_page_draws_the_scenarios_as_measured(browser, results):
    show(browser, results, 'scenarios')
    own, load = figures(results, 'scenarios'), results.tree('scenarios').find('.//Load')
    for name in ['ops', 'mean']:
        assert tile(browser, name) == pytest.approx(own[name], rel=0.006)
    for chart, source, values, ops in [
            ('scenarios-over-time', 'Series', 'Iops', [f'scenario:{name}' for name in ['*', *MIX]]),
            ('scenario-percentiles', 'Curve', 'Milliseconds', ['scenario:look']),
            ('operation-percentiles', 'Curve', 'Milliseconds', ['close'])]:
        drawn = read_chart(browser, chart)
        for op in ops:
            expected = load.find(f'{source}[@Op="{op}"]').get(values).split()
            assert_drawn_at(drawn['y'], down(drawn['lines'][f'mail.{op}']),
                            list(map(float, expected)))


@pytest.mark.parametrize('kind, first', [('scenarios', 'ops'), ('copies', 'moved'),
                                         ('checkpoint', 'each'), ('checkpoints', 'seconds')])
def test_page_leads_with_what_matters(browser, results, kind, first):
    show(browser, results, kind)
    assert browser.evaluate('document.querySelector("[data-metric]").dataset.metric') == first
