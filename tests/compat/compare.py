"""Holds the program's output to the release's. Whatever the release gave must still be there, with
the same value, unless corrections.py says why not. Additions are free, unless EXACT is set."""
import difflib
import re

import documents
from corrections import ABSENT, is_corrected
from programs import EXACT

SHOWN = 25
FINDING = r'(?m)^\t([a-z-]+: (?:not-checked|suspect|invalid))\b.*\n'

# The places that the session has compared, for coverage_test.py.
compared = set()


def fail_on(subject, differences):
    """Takes (place, old value, new value) triples."""
    lines = [f'{place}: was {old!r}, is {new!r}' for place, old, new in differences
             if not is_corrected(subject, place, old, new)]
    if lines:
        raise AssertionError('\n'.join([f'{subject}: {len(lines)} differences', *lines[:SHOWN]]))


def same_values(subject, old, new, only='', closed=EXACT):
    """Compares the places that match `only`. If `closed`, an addition is a difference too."""
    places = [place for place in ({**old, **new} if closed else old) if re.search(only, place)]
    assert places, f'{subject}: nothing to compare'
    compared.update(places)
    pairs = ((place, old.get(place, ABSENT), new.get(place, ABSENT)) for place in places)
    fail_on(subject, (pair for pair in pairs if pair[1] != pair[2]))


def same_lines(subject, old, new, closed=EXACT):
    """Every old line must be there, in order."""
    if old == new:
        return
    old, new = old.splitlines(), new.splitlines()
    differences = []
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    for kind, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        replacement = '\n'.join(new[new_from:new_to]) or ABSENT
        if kind in ('replace', 'delete'):
            differences += [(f'line {at + 1}', old[at], replacement)
                            for at in range(old_from, old_to)]
        elif kind == 'insert' and closed:
            differences.append((f'line {old_from + 1}', ABSENT, replacement))
    fail_on(subject, differences)


def same_wording(subject, old, new):
    """Text for people may change between releases, but not in a refactoring."""
    if EXACT:
        same_lines(subject, old, new)


def same_report(form, name, old, new):
    """Holds what scripts read. Sentences about checks and trust are wording."""
    subject = f'{form} of {name}'
    assert new.strip(), f'{subject} is empty'
    same_wording(subject, old, new)
    if form == 'json':
        same_values(subject, documents.of_json(old), documents.of_json(new))
    elif form == 'csv':
        same_values(subject, documents.of_csv(old), documents.of_csv(new))
    elif form == 'xml':
        same_values(subject, documents.of_xml(old), documents.of_xml(new))
    elif form == 'junit':
        same_values(subject, documents.of_xml(old), documents.of_xml(new), only='^(?!.*system-out)')
    elif form == 'text':
        same_lines(subject, re.sub(FINDING, '', old), re.sub(FINDING, '', new))
        assert set(re.findall(FINDING, old)) <= set(re.findall(FINDING, new)), subject
