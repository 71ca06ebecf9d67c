"""Every element and attribute of the released profile schema means what it did.

The cases come from the schema: each enumerated word, the bounds, and samples of each type.
"""
import subprocess
import xml.etree.ElementTree as ET

import pytest

import alike
import schemas
from programs import NEW, OLD

DECLARED = schemas.of_profiles(OLD)
SPAN = '/Profile/TimeSpans/TimeSpan'
TARGET = SPAN + '/Targets/Target'

BASE = {'Target/Path': 't.dat', 'Target/FileSize': '1M', 'Warmup': '0', 'Duration': '0.01'}

# By the first of its types that is listed. The first sample is also run.
SAMPLES_OF_TYPE = {
    'ProfileBool': ['true', 'false'],
    'ProfileSize': ['128K', '65536', '1.5 MiB'],
    'ProfileBlockSize': ['8K', '512'],
    'ProfileTime': ['0.01', '3'],
    'ProfilePeriod': ['0.01', '3'],
    'ProfileName': ['my-name_1'],
    'ProfileMask': ['0x0', '0xA'],
    'xs:nonNegativeInteger': ['2'],
}

SAMPLES = {
    'Description': ['Some text'],
    'MeasureLatency': ['true', 'false', '1', '0', 'TRUE', ' False '],
    'Target/Path': ['other.dat', 'a b/c&d.dat'],
    'FilePath': ['source.txt'],
    'Vary': ['1 2'],
    'Vary/@Key': ['ThreadsPerFile', 'target1.RequestCount'],
    'Vary/@From': ['1'],
    'Vary/@To': ['2'],
    'Require/@Metric': ['max', 'target1.read.mean'],
    'Require/@Max': ['1000s', '2'],
    'Require/@Min': ['1ns', '2'],
    'Require/@WorseBy': ['5%'],
    'Zipf': ['1.2'],
    'ThreadTarget/Thread': ['0'],
}

RANDOM = {'Target/Random': '64K'}
POOL = {'TimeSpan/ThreadCount': '1', 'TimeSpan/RequestCount': '2'}
UNIQUE = {'Pattern': 'unique'}
LIMIT = {'Require/@Metric': 'max', 'Require/@Max': '1000s'}
SEARCH = {'Vary': '', 'Vary/@From': '1', 'Vary/@To': '2', **LIMIT}

# What an element needs beside it. A key also stands for everything inside it.
COMPANY = {
    'TimeSpan/RequestCount': POOL,
    'IoRingBatchSize': {'IoRingBatchSize': '2'},
    'Vary': {'Vary': '1 2', 'Vary/@Key': 'RequestCount'},
    'Vary/@From': SEARCH,
    'Vary/@To': SEARCH,
    'Require': LIMIT,
    'Size': {'Size': '8K'},
    'RandomRatio': RANDOM,
    'Distribution': RANDOM,
    'Percent/Range': {'Percent/Range': '10', 'Percent/Range/@IO': '90'},
    'Absolute/Range': {'Absolute/Range': '128K', 'Absolute/Range/@IO': '90'},
    'FlushEvery': {'WriteRatio': '50'},
    'ThreadStride': {'ThreadsPerFile': '2'},
    'Target/Weight': POOL,
    'ThreadTarget': {**POOL, 'ThreadTarget/Thread': '0'},
    'Throughput': {'Throughput': '1000'},
    'BurstSize': {'ThinkTime': '1'},
    'ThinkTime': {'BurstSize': '2'},
    'Rate': {'Rate': '100'},
    'Users': {'ThinkTime': '1'},
    'RandomDataSource': {'Pattern': 'random', 'SizeInBytes': '128K'},
    'CompressPercent': UNIQUE,
    'DedupePercent': UNIQUE,
    'FlushType': {'MemoryMappedIo': 'true', 'WriteRatio': '50'},
    'BypassIO': {'DisableOSCache': 'true'},
    'AffinityTraversal': {'AffinityTraversal': 'Cpu'},
}

# A machine may lack these CPUs, io_uring, huge pages or a share. Then both programs must refuse.
MAY_BE_REFUSED = ('/Affinity/', '/IoRing/', '/Backend', '/UseLargePages', '/DisableLocalCache')


def resolve(ending):
    [path] = [path for path in DECLARED if path.endswith('/' + ending)]
    return path


def samples(path):
    declared = DECLARED[path]
    for ending, values in SAMPLES.items():
        if path.endswith('/' + ending):
            return values
    typed = next((SAMPLES_OF_TYPE[name] for name in declared.types if name in SAMPLES_OF_TYPE), [])
    assert declared.words + typed, f'{path} has no samples: add it to SAMPLES'
    return declared.words + typed


def profile_with(path, value):
    settings = dict(BASE)
    for ending, company in COMPANY.items():
        if f'/{ending}/' in path + '/':
            settings.update(company)
    root = ET.Element('Profile')
    for place, text in {**{resolve(end): settings[end] for end in settings}, path: value}.items():
        element = root
        for step in place.split('/')[2:]:
            if step.startswith('@'):
                element.set(step[1:], text)
                break
            child = element.find(step)
            element = ET.SubElement(element, step) if child is None else child
        else:
            element.text = text
    return ET.tostring(root, encoding='unicode')


def key_of(path):
    for holder, prefix in ((TARGET, 'target1.'), (SPAN, 'span.'), ('/Profile', '')):
        if path.startswith(holder + '/'):
            return prefix + path[len(holder) + 1:].replace('@', '').replace('/', '.')


VALUED = [path for path in DECLARED if DECLARED[path].types]


def short(path):
    return path.replace(TARGET, 'Target').replace(SPAN, 'TimeSpan').lstrip('/')


@pytest.mark.parametrize('path', VALUED, ids=short)
def test_element(path, folder):
    declared, values = DECLARED[path], samples(path)
    files = {'source.txt': 'Some data to write.\n' * 10000}
    for value in values:
        alike.prints_alike('-X -', folder, stdin=profile_with(path, value))
    for bound in declared.bounds:
        alike.prints_alike_if_released('-X -', folder, stdin=profile_with(path, bound))
    alike.prints_alike_if_released(f"-X - --set '{key_of(path)}={values[-1]}'", folder,
                                   stdin=profile_with(path, values[0]))

    statuses = (0,)
    if any(part in path for part in MAY_BE_REFUSED):
        statuses = (0, 1, 3)
    for number, value in enumerate(declared.words or values[:1]):
        if '/Require' in path or path.endswith(('@From', '@To')):
            break  # a verdict on so short a run is chance; statuses_test.py has those
        alike.runs_alike('-X -', folder / str(number), statuses, files=files,
                         stdin=profile_with(path, value))


def test_every_element_is_or_holds_a_case():
    assert not [path for path in DECLARED
                if not any((valued + '/').startswith(path + '/') for valued in VALUED)]


def test_schema_allows_what_it_did():
    now = schemas.of_profiles(NEW)
    assert not DECLARED.keys() - now.keys()
    for path, declared in DECLARED.items():
        assert set(declared.words) <= set(now[path].words), path
        assert declared.default == now[path].default, path
    assert not [path for path in now if now[path].required
                and path.rpartition('/')[0] in DECLARED
                and not (path in DECLARED and DECLARED[path].required)]


def test_valid_profiles_stay_valid(folder, xmllint):
    texts = [profile_with(path, value)
             for path in VALUED for value in samples(path) + DECLARED[path].bounds]
    texts += [path.read_text() for path in (OLD.tree / 'profiles').glob('*.xml')]
    for number, text in enumerate(texts):
        (folder / f'{number}.xml').write_text(text)

    def valid(program):
        ran = subprocess.run(['xmllint', '--noout', '--schema', program.tree / 'schema/profile.xsd',
                              *folder.glob('*.xml')], capture_output=True, text=True)
        return {line for line in ran.stderr.splitlines() if line.endswith(' validates')}
    before = valid(OLD)
    assert len(before) > len(VALUED)
    assert not before - valid(NEW)
