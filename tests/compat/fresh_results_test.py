"""The result of a new run holds all that the release's result of the same run does."""
import re

import pytest

import alike
import documents
import schemas
from compare import compared, fail_on, same_values
from corrections import ABSENT
from programs import NEW, OLD
from scenarios import SCENARIOS

COUNTS = (r'^/Results/TimeSpan.*/Metric\((\w+\.)*(ios|bytes|errors)\)'
          r'|/Sum\(\w+\)\[1\]/@(Bytes|Ios)$|/@(VerifiedBytes|ShortTransfers)$'
          r'|/Target\[\d+\]/(BytesCount|IOCount|(Read|Write)(Bytes|Count))'
          r'|/Latency\[1\]/Bucket\[\d+\]/Percentile'
          r'|/Experiment\[\d+\]/(@(?!Trust)|Axis|Requirement|Point\[\d+\]/(@Id|@Runs|Setting))')

# Some places come and go with the load on the machine. One that is lost never comes.
ATTEMPTS = 8

READERS = {'xml': documents.of_xml, 'json': documents.of_json, 'csv': documents.of_csv}


def shape(ran, extension):
    """The places without their numbers; in JSON, also each with the type of its value."""
    places = READERS[extension](ran.read(f'r.{extension}'))
    found = {documents.unnumbered(place) for place in places}
    if extension != 'xml':
        found |= {f'{documents.unnumbered(place)} as {kind(value)}'
                  for place, value in places.items() if value not in (None, '')}
    return found


def kind(value):
    return 'number' if type(value) in (int, float) else type(value).__name__


@pytest.mark.parametrize('name', SCENARIOS)
def test_status_and_counts(name, made):
    old, new = made.pair(name)
    new.expect(old.expect(*SCENARIOS[name].statuses).status)
    released = documents.of_xml(old.read('r.xml'))
    same_values(f'counts of {name}', released, documents.of_xml(new.read('r.xml')),
                only=alike.setup_of(released) + (f'|{COUNTS}' if SCENARIOS[name].counted else ''))


@pytest.mark.parametrize('extension', READERS)
@pytest.mark.parametrize('name', SCENARIOS)
def test_places(name, extension, made):
    always, seen = None, set()
    for attempt in range(ATTEMPTS):
        old, new = (shape(ran, extension) for ran in made.pair(name, attempt))
        always = old if always is None else always & old
        seen |= new
        compared.update(always & seen)
        lost = [(place, 'there', ABSENT) for place in sorted(always - seen)]
        try:
            return fail_on(f'{extension} places of {name}', lost)
        except AssertionError:
            if attempt == ATTEMPTS - 1:
                raise


def test_schema_promises_what_it_did():
    before, now = schemas.of_results(OLD), schemas.of_results(NEW)
    assert not before.keys() - now.keys()
    for path, declared in before.items():
        assert set(declared.words) <= set(now[path].words), path
        assert now[path].required or not declared.required, path


def test_every_metric_can_be_required(made, folder):
    names = {name for scenario in ('latency', 'flush-trim', 'rate')
             for name in re.findall(r'<Metric Name="(?!target1)(.*?)"', made.result(scenario))}
    limits = ' '.join(f"--require '{name}<=1000'" for name in sorted(names))
    alike.prints_alike(f'-w50 --set FlushEvery=1 --set TrimRatio=1 --set Rate=10 {limits} t.dat',
                       folder)
