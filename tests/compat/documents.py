"""Turns each kind of output into a dictionary from a place to its value, so that one comparison
serves all of them."""
import collections
import csv
import io
import json
import re
import xml.etree.ElementTree as ET

# Readers find these elements by an attribute, not by their position.
IDENTITY = {
    'Metric': ('Name',), 'Change': ('Name',), 'Setting': ('Key',), 'Check': ('Id', 'For'),
    'Finding': ('Id', 'Status'), 'Series': ('Op',), 'Curve': ('Op',), 'Sum': ('Op',),
    'Difference': ('In', 'Name'),
}


def of_element(element, place=''):
    """{'/Results/TimeSpan[1]/Summary[1]/Metric(iops)[1]/@Value': '12.00', ...}"""
    place = place or '/' + element.tag
    places = {place: (element.text or '').strip()}
    places.update((f'{place}/@{name}', value) for name, value in element.attrib.items())
    seen = collections.Counter()
    for child in element:
        identity = ' '.join(filter(None, map(child.get, IDENTITY.get(child.tag, ()))))
        step = f'{child.tag}({identity})' if identity else child.tag
        seen[step] += 1
        places.update(of_element(child, f'{place}/{step}[{seen[step]}]'))
    return places


def of_xml(text):
    return of_element(ET.fromstring(text))


def of_json(text):
    """{'/runs[1]/metrics/iops': 12.0, ...}"""
    def walk(value, place):
        if isinstance(value, dict):
            yield place, {}
            for key, member in value.items():
                yield from walk(member, f'{place}/{key}')
        elif isinstance(value, list):
            yield place, []
            for number, item in enumerate(value, 1):
                yield from walk(item, f'{place}[{number}]')
        else:
            yield place, value
    return dict(walk(json.loads(text), ''))


def of_csv(text):
    """{'row[1]/13:iops': '12.00', ...}: a column that moves is at another place."""
    head, *rows = csv.reader(io.StringIO(text))
    columns = [f'{number}:{name}' for number, name in enumerate(head, 1)]
    places = {f'head/{column}': '' for column in columns}
    for number, row in enumerate(rows, 1):
        assert len(row) == len(head), f'row {number} does not fit the head'
        places.update((f'row[{number}]/{column}', cell) for column, cell in zip(columns, row))
    places['rows'] = len(rows)
    return places


def unnumbered(place):
    return re.sub(r'\[\d+\]', '', place)


def schema_path(place):
    return re.sub(r'\(.*?\)(?=/|$)', '', unnumbered(place))


def runs(text):
    """The text of each run of a result, byte for byte."""
    return re.findall(r'(?ms)^  <TimeSpan>$.*?^  </TimeSpan>$', text)
