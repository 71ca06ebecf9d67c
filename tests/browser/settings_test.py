"""The settings and variants in force for a run, in the CSV columns and elsewhere."""
import xml.etree.ElementTree as ET

import pytest

from formats_test import columns_of, read_csv, read_json
from samples import SOURCE

COLUMNS = 'span_name variant block_size write_ratio random threads request_count'.split()
RECORDED = 'BlockBytes WritePercent RandomPercent Threads RequestCount'.split()

# Arguments after -b4K -r, and the last five columns of each row, in any order.
CASES = {
    'plain': ('-w30 -t2 -o3 a', ['4096 30 100 2 3']),
    'one-target': ('a b --vary target2.BlockSize=8K,16K',
                   ['4096 0 100 1 2', '8192 0 100 1 2', '4096 0 100 1 2', '16384 0 100 1 2']),
    'by-span': ('a b --vary span1.WriteRatio=5,6',
                ['4096 5 100 1 2', '4096 5 100 1 2', '4096 6 100 1 2', '4096 6 100 1 2']),
    'together': ('a b --vary span1.target1.ThreadsPerFile:RequestCount=2:4,3:5',
                 ['4096 0 100 2 4', '4096 0 100 1 4', '4096 0 100 3 5', '4096 0 100 1 5']),
    'sequential': ('a --vary Random=none,4K', ['4096 0 0 1 2', '4096 0 100 1 2']),
    'ratio': ('a --vary RandomRatio=20,none', ['4096 0 20 1 2', '4096 0 100 1 2']),
    'pool': ('a -F2 -o3 --vary ThreadCount=2,3', ['4096 0 100 2 3', '4096 0 100 3 3']),
    'pooled-queue': ('a -F2 -O3 --vary span.RequestCount=0,7',
                     ['4096 0 100 2 2', '4096 0 100 2 7']),
    'no-effect': ('a -F2 -O3 --vary RequestCount=8,9', ['4096 0 100 2 3', '4096 0 100 2 3']),
}


def settings(results, kind, first=2):
    return [' '.join(row[name] for name in COLUMNS[first:]) for row in read_csv(results, kind)]


@pytest.mark.parametrize('case', CASES)
def test_settings_are_those_of_the_run_whether_recorded_or_not(results, case):
    arguments, expected = CASES[case]
    root = ET.fromstring(results.measure(f'-d0.01 {arguments}'))
    (results.folder / f'set-{case}.xml').write_bytes(ET.tostring(root))
    for load in root.iter('Load'):
        for name in RECORDED:
            del load.attrib[name]
    (results.folder / f'bare-{case}.xml').write_bytes(ET.tostring(root))
    assert sorted(settings(results, f'set-{case}')) == sorted(expected)
    assert settings(results, f'bare-{case}') == settings(results, f'set-{case}')
    assert columns_of(read_csv(results, f'set-{case}')[0])[-11:] == [
        *COLUMNS, 'outage', 'result_date', 'result_host', 'result_label']


def test_first_release_and_windows(results):
    (results.folder / 'first.xml').write_bytes(
        (SOURCE / 'tests/fixtures/format-1/result.xml').read_bytes())
    first = settings(results, 'first', 0)
    assert first[0] == 'classic  8192 30 50 1 4'
    assert first[1].startswith('extended   ')  # mixed block sizes
    assert settings(results, 'windows', 0) == ['span1  1048576 25 100 3 2']
    assert settings(results, 'windows-targets') == ['1048576 25 100 3 2', '    ']


def test_windows_path_that_is_listed_twice_has_no_settings(results):
    root = results.tree('windows')
    root.find('.//Targets').append(root.find('.//Targets/Target'))
    (results.folder / 'twice.xml').write_bytes(ET.tostring(root))
    assert settings(results, 'twice') == ['    ']


def test_variants_and_a_varied_count(results):
    assert sorted(settings(results, 'variants', 1)) == (
        ['deep+big 65536 0 100 1 8'] * 2 + ['deep+mixed 4096 10 0 1 8'] * 2)
    assert sorted((row['target'], row['block_size']) for row in read_csv(results, 'guests')) == [
        (f'guest{number}', '4096') for number in (1, 1, 2, 3)]


def test_reports_name_the_variants_and_claim_nothing_that_they_change(results):
    assert read_json(results, 'variants')['variants'] == ['deep']
    assert '\tapplied: deep\n' in results.report('variants', 'text')
    assert '**Variants:** deep\n' in results.report('variants', 'markdown')
    page = results.report('variants', 'html')
    assert 'Variants: deep<' in page and '</code>1 thread, queue depth 8, cached</li>' in page


def test_each_of_several_results_keeps_its_own_variants(results):
    (results.folder / 'joined.xml').write_bytes(b''.join(
        results.with_variants(*flags.split())
        for flags in ['--variant deep --variant big', '', '--variant mixed']))
    assert [row['variant'] for row in read_csv(results, 'joined')][::2] == ['deep+big', '', 'mixed']
    assert read_json(results, 'joined')['variants'] == []
