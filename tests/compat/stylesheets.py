"""Runs stylesheets, and lists what they declare."""
import re
import subprocess
import xml.etree.ElementTree as ET

XSL = '{http://www.w3.org/1999/XSL/Transform}'


def transform(stylesheet, document):
    """xsltproc reports some faults, such as an unknown function, only on standard error."""
    ran = subprocess.run(['xsltproc', stylesheet, document], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr[:2000]) == (0, ''), f'xsltproc {stylesheet} {document}'
    return ran.stdout


def namespaces(path):
    return dict(re.findall(r'xmlns:(\w+)="(.*?)"', path.read_text()))


def top_level(path):
    """Yields (kind, element, namespaces) of a stylesheet and of those that it includes."""
    prefixes = namespaces(path)
    for node in ET.parse(path).getroot():
        kind = node.tag.rpartition('}')[2]
        if kind in ('include', 'import'):
            yield from top_level(path.parent / node.get('href'))
        else:
            yield kind, node, prefixes


def parameters(node):
    return [child.get('name') for child in node.findall(XSL + 'param')]


def names(path):
    """{'function {urn:diskspd:format}if': '', 'function {urn:diskspd:format}if 1': 'test', ...}"""
    found = {}
    for kind, node, prefixes in top_level(path):
        def expanded(name):
            return re.sub(r'^(\w+):', lambda match: '{%s}' % prefixes[match[1]], name)

        if node.get('name'):
            places = [f'{kind} {expanded(node.get("name"))}']
        elif kind == 'template':
            patterns = re.sub(r'\[.*\]', '[]', node.get('match'), flags=re.DOTALL).split('|')
            places = [f'mode {expanded(node.get("mode", "#default"))} match {pattern.strip()}'
                      for pattern in patterns]
        else:
            continue
        for place in places:
            found[place] = 'declared'
            for number, name in enumerate(parameters(node), 1):
                # A function takes its arguments by position, and a template by name.
                found[f'{place} parameter {number if kind == "function" else name}'] = 'declared'
    return found
