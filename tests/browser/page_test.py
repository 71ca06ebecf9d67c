"""The HTML report in Chromium. Chart values are read off the screen, against the tick labels."""
import math
import os
import re
from pathlib import Path

import pytest

from samples import ALL, HOSTILE, MADE_UP, metrics

READ_CHART = Path(__file__).with_name('read_chart.js').read_text()
LAYOUT = Path(__file__).with_name('layout.js').read_text()
VIEWS = {'light': {}, 'dark': {'scheme': 'dark'}, 'phone': {'width': 390},
         'small-phone': {'width': 360}, 'print': {'width': 700, 'media': 'print'}}
UNITS = {'': 1, '%': 1, 'k': 1e3, 'M': 1e6, 'ns': 1e-6, 'µs': 1e-3, 'ms': 1, 's': 1e3,
         'KiB/s': 1 / 1024, 'MiB/s': 1, 'GiB/s': 1024, 'k%': 1e3, 'M%': 1e6}


def show(browser, results, kind):
    page = results.folder / f'{kind}.html'
    if not page.exists():
        page.write_text(results.report(kind, 'html'), encoding='utf-8')
    browser.emulate()
    browser.open(page)
    return page


def number(label):
    digits, unit = re.fullmatch(r'([-+\d,.]+) ?(.*)', label).groups()
    return float(digits.replace(',', '')) * UNITS[unit]


def assert_drawn_at(ticks, pixels, values):
    """Each value is within a pixel of where the tick labels, linear or logarithmic, put it."""
    marks = [(number(label), at) for label, at in ticks]

    def scale(transform):
        (low, start), (high, end) = marks[0], marks[-1]
        slope = (end - start) / (transform(high) - transform(low))
        return lambda value: start + slope * (transform(value) - transform(low))

    place = scale(float)
    if any(abs(place(value) - at) > 1 for value, at in marks):
        place = scale(math.log)
    assert [at for _, at in marks] == pytest.approx([place(value) for value, _ in marks], abs=1)
    assert values and pixels == pytest.approx(list(map(place, values)), abs=1)


def read_chart(browser, name):
    return browser.evaluate(f'({READ_CHART})("{name}")')


def across(points):
    return [x for x, _ in points]


def down(points):
    return [y for _, y in points]


@pytest.mark.parametrize('kind', ALL)
def test_page_is_whole_offline_and_fits_every_view(browser, results, kind):
    page = show(browser, results, kind)
    assert page.stat().st_size < 1 << 20
    assert browser.evaluate('document.compatMode') == 'CSS1Compat'
    assert browser.evaluate('document.querySelectorAll("script, img, [src]").length') == 0
    assert not re.search(r'NaN|Infinity', page.read_text(encoding='utf-8'))
    browser.unfold()
    for view, settings in VIEWS.items():
        browser.emulate(**settings)
        if folder := os.environ.get('SCREENSHOTS'):
            Path(folder, f'{kind}-{view}.png').write_bytes(browser.screenshot())
        faults = browser.evaluate(f'({LAYOUT})()')
        assert {name: found for name, found in faults.items() if found} == {}, view
    requests = [sent['request']['url'] for sent in browser.reported('Network.requestWillBeSent')]
    assert [url for url in requests if not url.startswith('data:')] == [page.as_uri()]
    assert browser.reported('Log.entryAdded') == []


def test_page_opens_with_the_figures_and_the_trust_verdict(browser, results):
    show(browser, results, 'single')
    run = results.tree('single').find('TimeSpan/Summary')
    text = browser.evaluate('document.body.innerText')
    for name in ['iops', 'mibps', 'mean', 'p99']:
        tile = browser.evaluate(f'document.querySelector("[data-metric={name}]").textContent')
        assert number(tile) == pytest.approx(metrics(run)[name], rel=0.006)
    assert text.index(HOSTILE) < text.index('Trust: ') < text.index('time into the run')
    for check in run.findall('Check'):
        assert check.get('Status') == 'ok' or check.text.split('. ', 1)[-1] in text


def test_dark_is_for_screens_only(browser, results):
    show(browser, results, 'windows')
    for media, dark in [('screen', True), ('print', False)]:
        browser.emulate(scheme='dark', media=media)
        colour = browser.evaluate('getComputedStyle(document.body).backgroundColor')
        assert (int(re.search(r'\d+', colour)[0]) < 128) == dark


def test_run_is_drawn_as_measured(browser, results):
    show(browser, results, 'single')
    load = results.tree('single').find('TimeSpan/Summary/Load')
    for chart, source, values in [('iops-over-time', 'Series', 'Iops'),
                                  ('latency-over-time', 'Series', 'Mean'),
                                  ('percentiles', 'Curve', 'Milliseconds')]:
        drawn = read_chart(browser, chart)
        for op in ['read', 'write']:
            expected = map(float, load.find(f'{source}[@Op="{op}"]').get(values).split())
            assert_drawn_at(drawn['y'], down(drawn['lines'][f'target1.{op}']),
                            [value for value in expected if value or values == 'Iops'])


def test_any_operation_is_drawn_in_a_colour_of_its_own(browser, results):
    show(browser, results, 'made-up')
    drawn = read_chart(browser, 'iops-over-time')
    assert_drawn_at(drawn['y'], down(drawn['lines']['commit.stat']), [7000, 9000, 8000])
    colours = [browser.evaluate(f'''Object.fromEntries(
        [...document.querySelectorAll('[data-chart="{chart}"] [data-series] .line')].map(line =>
            [line.closest('[data-series]').dataset.series, getComputedStyle(line).stroke]))''')
               for chart in ['latency-over-time', 'percentiles']]
    assert set(colours[0]) == {f'commit.{op}' for op in ['read', 'write', *MADE_UP]}
    assert colours[0] == colours[1] and len(set(colours[0].values())) == 4
    assert browser.evaluate("""document.querySelector('[data-metric="stat.iops"]').textContent"""
                            ) == '777'
    show(browser, results, 'made-up-alone')
    assert browser.evaluate('document.querySelector("[data-metric]").dataset.metric') == 'stat.iops'
    assert 'commit.total' not in read_chart(browser, 'iops-over-time')['lines']


def test_trims_are_drawn_and_counted(browser, results):
    show(browser, results, 'trims')
    assert set(read_chart(browser, 'rate:target2')['lines']) == {'target2.trim'}
    assert 'trims a second' in browser.evaluate('document.querySelector(".tiles").innerText')
    show(browser, results, 'some-trims')
    assert browser.evaluate('document.querySelector("[data-metric]").dataset.metric') == 'ops'


def test_windows_series_is_drawn_and_shows_values_on_hover(browser, results):
    show(browser, results, 'windows')
    drawn = read_chart(browser, 'iops-over-time')
    assert_drawn_at(drawn['y'], down(drawn['lines']['all.read']), [1400, 1600])
    assert_drawn_at(drawn['x'], across(drawn['lines']['all.read']), [500, 1500])
    assert 'read: 1,600' not in browser.evaluate('document.body.innerText')
    browser.point_at(*drawn['lines']['all.read'][1])
    assert 'read: 1,600' in browser.evaluate('document.body.innerText')


def test_sweep_is_drawn_as_measured(browser, results):
    show(browser, results, 'sweep')
    experiment = results.tree('sweep').find('Experiment')
    for name in [experiment.get('Metric'), experiment.get('LatencyMetric')]:
        drawn = read_chart(browser, f'curve:{name}')
        points = [point for point in experiment.iter('Point') if name in metrics(point)]
        assert_drawn_at(drawn['x'], across(drawn['dots']['1']), [float(p.get('X')) for p in points])
        assert_drawn_at(drawn['y'], down(drawn['dots']['1']), [metrics(p)[name] for p in points])


def test_heat_map_holds_every_point(browser, results):
    show(browser, results, 'points')
    experiment = results.tree('points').find('Experiment')
    name = experiment.get('Metric')
    assert list(map(number, read_chart(browser, f'heat:{name}')['cells'])) == pytest.approx(
        [metrics(point)[name] for point in experiment.iter('Point')], rel=0.006)


def test_comparison_shows_every_run_and_the_difference(browser, results):
    show(browser, results, 'comparison')
    root = results.tree('comparison')
    drawn = read_chart(browser, 'runs:iops')
    assert len(drawn['strips']) == 2
    for point, strip in zip(root.iter('Point'), drawn['strips']):
        runs = root.findall(f'TimeSpan/Summary[@Point="{point.get("Id")}"]')
        assert_drawn_at(drawn['x'], across(strip['dots']), [metrics(run)['iops'] for run in runs])
    drawn = read_chart(browser, 'change:iops')
    assert_drawn_at(drawn['x'], across(drawn['strips'][1]['mean']),
                    [float(root.find('.//Change[@Name="iops"]').get('Percent'))])


def test_parts_of_a_workload_on_one_file_go_by_their_names(browser, results):
    show(browser, results, 'parts')
    assert browser.evaluate('[...document.querySelectorAll(".workload b")].map(b => b.innerText)'
                            ) == ['data', 'log', 'checkpoint']
    show(browser, results, 'threads')
    assert browser.evaluate('document.querySelectorAll(".workload b").length') == 0


def test_search_shows_its_probes(browser, results):
    show(browser, results, 'search')
    drawn = read_chart(browser, 'probes')
    probes = sorted(results.tree('search').iter('Probe'), key=lambda p: p.get('Passed') != 'true')
    assert_drawn_at(drawn['y'], down(drawn['dots']['passed'] + drawn['dots']['failed']),
                    [float(probe.get('Value')) for probe in probes])


def test_trust_of_a_search_is_the_experiments(browser, results):
    show(browser, results, 'search')
    trust = results.tree('search').find('Experiment').get('Trust')
    assert browser.evaluate(f'document.querySelectorAll(".trust.{trust}").length') == 1


def test_failure_and_straggler_stand_out(browser, results):
    show(browser, results, 'failed')
    assert browser.evaluate('document.querySelector("h1").innerText').startswith('Failed: ')
    assert 'File too large' in browser.evaluate('document.querySelector(".alarm").innerText')
    show(browser, results, 'hosts')
    assert 'node2' in browser.evaluate('document.querySelector("tr.straggler").innerText')
