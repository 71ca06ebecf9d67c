"""The reports of many results, in their readers."""
import csv
import io
import json
import re
import subprocess
import xml.etree.ElementTree as ET

import pytest

from formats_test import columns_of
from page_test import LAYOUT, VIEWS, assert_drawn_at, down, read_chart
from samples import HOSTILE, SOURCE

LABEL = '=1+1,"a" | <b>*b*</b> \u009b@c'
RATES = [1000, 1010, 990, 1000, 1010, 800, 790, 810, 800]
MIXED = ['single', 'windows', 'released', 'search', 'commits', 'scenarios-and-blocks', 'failed',
         'survey']


@pytest.fixture(scope='module')
def many(results):
    """A history under a hostile label, another label beside it, other kinds, and a missing file."""
    model = results.diskspd('-c1M', '-W0', '--set=Passes=1', '-L', '-Rxml', '--label', LABEL,
                            '--', HOSTILE)
    model = re.sub(' *<Check .*\n', '', model.decode())
    folder = results.folder / 'nights'
    folder.mkdir()
    for day, rate in enumerate(RATES, 1):
        text = re.sub('<RunTime>[^<]*', f'<RunTime>2026/03/0{day} 02:00:00 UTC', model)
        text = re.sub('(Name="(?:target1.)?iops" Value=")[^"]*', rf'\g<1>{rate}', text)
        (folder / f'{day}.xml').write_text(text)
    (folder / 'other.xml').write_text(re.sub('<Label>[^<]*', '<Label>other', model))
    # On a busy machine a run may be invalid, and would then have no figures.
    for kind in MIXED:
        text = re.sub(rb'<Check .*?</Check>| Invalid="true"', b'', results.path(kind).read_bytes())
        (folder / f'valid-{kind}.xml').write_bytes(text)
    results.diskspd('--report', 'nights', '<i>.xml', '--out', 'many.xml', statuses=[3])
    return lambda name: results.diskspd('--report', 'many.xml', f'-R{name}', statuses=[3]).decode()


@pytest.mark.parametrize('name', ['text', 'summary', 'html', 'markdown', 'json', 'junit'])
def test_xsltproc_gives_the_same_but_for_control_characters(results, many, name):
    plain = subprocess.run(['xsltproc', SOURCE / f'xslt/{name}.xsl', results.folder / 'many.xml'],
                           capture_output=True, check=True).stdout.decode()
    assert '\u009b' not in many(name)
    restored = re.sub(r'\\u009b|\ufffd|&#155;', '\u009b', many(name))
    assert restored == plain.replace('&#155;', '\u009b')


@pytest.mark.parametrize('name', ['csv', 'series', 'fio-json', 'fio-terse', 'fio-text'])
def test_xsltproc_refuses_the_lists_of_runs(results, many, name):
    ran = subprocess.run(['xsltproc', SOURCE / f'xslt/{name}.xsl', results.folder / 'many.xml'],
                         capture_output=True)
    assert ran.returncode != 0 and b'--report' in ran.stderr


def test_csv_has_each_row_as_its_own_report_does(results, many):
    rows = list(csv.DictReader(io.StringIO(many('csv'))))
    assert columns_of(rows[0])[-3:] == ['result_date', 'result_host', 'result_label']
    assert [float(row['iops']) for row in rows[:len(RATES)]] == RATES
    assert rows[0]['result_date'] == '2026-03-01T02:00:00Z'
    assert rows[0]['result_label'] == "'" + LABEL.replace('\u009b', r'\u009b')
    filled = [{name: cell for name, cell in row.items() if cell and name != 'run'} for row in rows]
    for kind in MIXED:
        own = results.diskspd('--report', f'nights/valid-{kind}.xml', '-Rcsv').decode()
        for row in csv.DictReader(io.StringIO(own)):
            assert {name: cell for name, cell in row.items() if cell and name != 'run'} in filled
    assert (rows[-1]['path'], rows[-1]['end']) == ('<i>.xml', 'unreadable')
    assert len({len(row) for row in csv.reader(io.StringIO(many('series')))}) == 1


def test_programs_can_read_the_rest(many):
    report = json.loads(many('json'))
    change, = report['histories'][0]['changes']
    assert (change['metric'], change['at'], change['differences']) == ('iops', 6, [])
    assert report['setups'][0]['label'] == LABEL and report['unreadable'][0]['file'] == '<i>.xml'
    followed = {figure['metric'] for setup in report['setups'] for figure in setup['figures']}
    assert {'commit.mean', 'deliver.ops', 'log.iops', 'read-iops'} <= followed
    assert json.loads(many('fio-json'))['jobs'][-1]['error'] != 0
    assert ET.fromstring(many('junit')).find('testsuite[2]').get('name') == f'diskspd.{LABEL}'
    assert '<b>' not in many('markdown').replace(r'\<', '') and '*b*' not in many('markdown')
    assert max(map(len, many('summary').replace(r'\u009b', '?').split('\n'))) <= 80


def test_page_draws_the_history_and_fits_every_view(browser, results, many):
    page = results.folder / 'many.html'
    page.write_text(many('html'), encoding='utf-8')
    browser.emulate()
    browser.open(page)
    assert not re.search('NaN|Infinity', many('html'))
    assert '<b>*b*</b>' in browser.evaluate('document.body.innerText')
    drawn = read_chart(browser, 'history')
    assert_drawn_at(drawn['y'], down(drawn['lines']['results']), RATES)
    browser.unfold()
    for view, settings in VIEWS.items():
        browser.emulate(**settings)
        faults = browser.evaluate(f'({LAYOUT})()')
        assert {name: found for name, found in faults.items() if found} == {}, view
