"""The page as a newcomer meets it: the verdict, what to do, and every term explained in place."""
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from page_test import LAYOUT, VIEWS, assert_drawn_at, down, read_chart, show
from samples import LONG

CONTRAST = Path(__file__).with_name('contrast.js').read_text()
NAP = 'It slept in a. B for an hour. Wake it with -a, or --b=c.'


def texts(browser, selector):
    """What can be seen of each match, without opening a fold or pointing at anything."""
    return browser.evaluate(f'''[...document.querySelectorAll({selector!r})]
        .filter(e => e.checkVisibility()).map(e => e.innerText.replaceAll('\\u00a0', ' '))''')


def colours(browser, selector, style):
    return browser.evaluate(f'[...document.querySelectorAll({selector!r})]'
                            f'.map(e => getComputedStyle(e).{style})')


def box(browser, selector):
    return browser.evaluate(
        f'document.querySelector({selector!r}).getBoundingClientRect().toJSON()')


def edited(results, kind, name, edit):
    root = results.tree(kind)
    edit(root)
    (results.folder / f'{name}.xml').write_bytes(ET.tostring(root))
    return name


def raise_check(holder, name, status, text, **more):
    for check in holder.findall(f'Check[@Id="{name}"]'):
        holder.remove(check)
    check = ET.Element('Check', Id=name, Status=status, **more)
    check.text = text
    holder.insert(list(holder).index(holder.find('Check')), check)


def make_invalid(root):
    summary = root.find('TimeSpan/Summary')
    summary.set('Trust', 'invalid')
    raise_check(summary, 'paused', 'invalid', NAP)


@pytest.mark.parametrize('kind, verdict', [('comparison', 'Failed'), ('failed', 'Failed'),
                                           ('invalid', 'Invalid'), ('repeat', 'Passed')])
def test_verdict_and_advice_fill_a_phones_first_screen(browser, results, kind, verdict):
    if kind == 'invalid':
        edited(results, 'single', kind, make_invalid)
    if results.tree(kind).find('Experiment[@Verdict="inconclusive"]') is not None:
        verdict = 'Inconclusive'  # as on a machine so busy that it spoilt a run
    show(browser, results, kind)
    browser.emulate(width=390)
    assert texts(browser, 'h1')[0].startswith(verdict)
    assert browser.evaluate('document.title').startswith(verdict)
    (advice,) = texts(browser, '.advice')
    assert advice.startswith('What to do\n') and advice.endswith('.')
    assert box(browser, '.advice')['bottom'] < 600


def test_each_finding_is_stated_once_and_whole(browser, results):
    show(browser, results, edited(results, 'single', 'invalid', make_invalid))
    (page,) = texts(browser, 'body')
    for check in results.tree('invalid').iter('Check'):
        if check.get('Status') != 'ok':
            assert page.count(check.text) == page.count(check.text[:40]) == 1
    assert NAP in texts(browser, '.trust')[0]
    assert texts(browser, '.trust kbd')[:2] == ['-a', '--b=c']


def test_time_spans_do_not_repeat_the_headlines_reason(browser, results):
    show(browser, results, 'spans')
    reason = texts(browser, 'h1')[0].split(': ', 1)[1]
    assert texts(browser, 'body')[0].count(reason) == 1 and len(texts(browser, 'h2.answer')) == 3


def test_full_stop_in_a_path_does_not_cut_the_headline(browser, results):
    def spoil(root):
        test = root.find('Experiment')
        spoilt, sound = test.findall('Point')
        for finding in test.findall('Finding'):
            finding.set('Status', 'invalid')
        test.set('Trust', 'invalid')
        spoilt.attrib.update(Trust='invalid', Title=LONG)
        spoilt.find('Metric[@Name="iops"]').set('Value', '1000000000')
        sound.attrib.update(Trust='ok', Checks='')

    show(browser, results, edited(results, 'long-paths', 'spoilt-path', spoil))
    assert LONG in texts(browser, 'h1')[0] and LONG in browser.evaluate('document.title')
    assert LONG not in texts(browser, '.over')[0]


def test_real_size_and_length_are_shown_in_place_of_the_descriptions(browser, results):
    """Four workloads, as reads and as writes, for 0.05 s on 4 MiB. The profile tells of minutes."""
    show(browser, results, 'crystal')
    (extent,) = texts(browser, '.extent')
    assert re.search(r'8 runs, [4-9]\d\d ms measured in all, on 4(\.00)? MiB', extent)
    assert 'minutes' not in texts(browser, 'body')[0]
    browser.unfold()
    assert re.search(r'(?s)may not be\sthat of this test.*minutes', texts(browser, 'body')[0])


def test_crystaldiskmark_is_one_table_of_four_by_two(browser, results):
    show(browser, results, 'crystal')
    browser.emulate(width=390)
    assert len(texts(browser, '.table')) == 1 and box(browser, '.table')['top'] < 800
    figures = [float(cell.split(' MB/s')[0].replace(',', ''))
               for cell in texts(browser, '.table td:not(.name)')]
    measured = results.tree('crystal').findall('Experiment/Point/Metric[@Name="mibps"]')
    assert len(figures) == 8 and figures == pytest.approx(
        [float(metric.get('Value')) * 1.048576 for metric in measured], rel=0.006)


def test_tiles_charts_and_table_agree_to_the_digit(browser, results):
    show(browser, results, 'comparison')
    cells = [' '.join(cell.split()) for cell in texts(browser, 'td[data-of=IOPS]')]
    assert texts(browser, '[data-chart="runs:iops"] .strip b') == cells and len(cells) == 2
    show(browser, results, 'repeat')
    tile = texts(browser, '[data-metric=iops], [data-metric=iops] + .spread')
    assert tile == texts(browser, 'td[data-of=IOPS]')[0].split()


@pytest.mark.parametrize('kind, where, terms', [
    ('single', 'header', ['queue depth']), ('unequal', 'header', ['MiB/s']),
    ('single', 'section', ['IOPS', 'p50', 'p99', 'max', 'throughput']),
    ('sweep', 'header', ['±']), ('sweep', 'section', ['IOPS', 'queue depth', '±']),
    ('scenarios', '.scenarios', ['scenario', 'ops/s']), ('hosts', '.hosts', ['rank', 'straggler'])])
def test_terms_are_explained_where_they_appear(browser, results, kind, where, terms):
    show(browser, results, kind)
    for view in [{'width': 390}, {'width': 700, 'media': 'print'}]:
        browser.emulate(**view)
        assert set(terms) <= set(texts(browser, f'{where} .terms dfn'))
        assert len(texts(browser, '.tiles .meaning')) == len(texts(browser, '.tiles dt')) > 0
        assert len(texts(browser, 'figcaption .note')) == len(texts(browser, 'figcaption')) > 0


def test_slow_target_is_as_legible_as_a_fast_one(browser, results):
    """One is a hundred times as fast as the other, and each has reads and writes."""
    def steady(root):
        for load, scale in zip(root.iter('Load'), [100, 1]):
            for op, rate in [('read', 70), ('write', 30)]:
                load.find(f'Series[@Op="{op}"]').set('Iops', f'{rate * scale} ' * 3)

    show(browser, results, edited(results, 'unequal', 'steady', steady))
    seen = []
    for at, scale in [(1, 100), (2, 1)]:
        panel = f'.panel:has([data-series="target{at}.read"])'
        drawn = read_chart(browser, f'rate:target{at}')
        for op, rate in [('read', 70), ('write', 30)]:
            heights = down(drawn['lines'][f'target{at}.{op}'])
            assert_drawn_at(drawn['y'], heights, [rate * scale] * 3)
            assert drawn['y'][0][1] - heights[0] > 20
        assert texts(browser, f'{panel} .legend span') == ['read', 'write'] * 3
        assert len(set(colours(browser, f'{panel} .line', 'strokeDasharray'))) == 2
        (colour,) = {*colours(browser, f'{panel} .line', 'stroke'),
                     *colours(browser, f'{panel} h3 i', 'backgroundColor')}
        seen.append(colour)
    assert seen[0] != seen[1] and LONG in texts(browser, '.panel h3')


def test_straggler_is_drawn_even_as_the_last_of_sixteen(browser, results):
    show(browser, results, 'stragglers')
    assert texts(browser, '.panel h3')[0] == 'disk16.dat'
    assert len(set(colours(browser, '.panel h3 i', 'backgroundColor'))) == 8


def test_what_is_compared_keeps_its_colour(browser, results):
    show(browser, results, 'comparison')
    runs, changes = (colours(browser, f'[data-chart="{chart}:iops"] .interval', 'stroke')
                     for chart in ['runs', 'change'])
    assert runs[0] != runs[1] and changes == runs[1:]


def test_search_shows_its_range_and_sets_other_probes_apart(browser, results):
    def overload(root):
        points = root.findall('Experiment/Point')
        for point in points:
            point.attrib.pop('Mark', None)
        points[0].set('Mark', 'capacity')
        for summary in root.findall(f'TimeSpan/Summary[@Point="{points[-1].get("Id")}"]'):
            raise_check(summary, 'array', 'suspect', 'Only the heaviest load saw this.')

    show(browser, results, edited(results, 'search', 'overloaded', overload))
    drawn = read_chart(browser, 'probes')
    band = box(browser, '[data-chart=probes] .band')
    assert_drawn_at(drawn['y'], [band['bottom'], band['top']], [100, 400])
    assert 'from 100 to 400' in texts(browser, '[data-chart=probes] .key')[0]
    (row,) = [row for row in texts(browser, '.checks > li') if 'Only the heaviest' in row]
    assert 'on purpose' in row and 'Only the heaviest' not in texts(browser, '.trust')[0]
    headings = [heading for heading in texts(browser, '.table th') if heading]
    assert len(headings) == len(set(headings))


def test_long_figures_fit_their_tiles(browser, results):
    def lengthen(root):
        for name, value in [('iops', '123000000'), ('mibps', '480000'), ('mean', '0.0000567')]:
            root.find(f'Experiment/Point/Metric[@Name="{name}"]').attrib = dict(Name=name,
                                                                                Value=value)

    show(browser, results, edited(results, 'repeat', 'lengthy', lengthen))
    assert texts(browser, '[data-metric=mean]') == ['0.0000567 ms']
    for view in VIEWS.values():
        browser.emulate(**view)
        assert browser.evaluate(f'({LAYOUT})()')['scrolled'] == [], view


def test_scale_of_sizes_has_round_labels(browser, results):
    show(browser, results, 'sizes')
    assert [label for label, _ in read_chart(browser, 'probes')['y']] == [
        '1 KiB', '10 KiB', '100 KiB', '1 MiB']


@pytest.mark.parametrize('kind', ['stragglers', 'each', 'two-keys', 'points'])
def test_light_and_dark_have_the_contrast_to_be_read(browser, results, kind):
    show(browser, results, kind)
    browser.unfold()
    for scheme in ['light', 'dark']:
        browser.emulate(scheme=scheme)
        lowest = browser.evaluate(f'({CONTRAST})()')
        assert lowest['text'][0] >= 4.5 and lowest['line'][0] >= 3, (scheme, lowest)


@pytest.mark.parametrize('percent', [18000, 178000, 1780000])
def test_a_vast_change_leaves_its_axis_room(browser, results, percent):
    """One stalled run is enough to give an interval of thousands of percent."""
    def inflate(root):
        for change in root.iter('Change'):
            change.attrib.update(Percent='20', Low=str(-percent), High=str(percent))

    show(browser, results, edited(results, 'long-paths', f'vast-{percent}', inflate))
    for view, settings in VIEWS.items():
        browser.emulate(**settings)
        assert browser.evaluate(f'({LAYOUT})()')['misplaced'] == [], view
