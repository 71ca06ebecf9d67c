"""Lists every element and attribute that a tree's XML schema allows."""
import functools
import xml.etree.ElementTree as ET
from dataclasses import dataclass, field

XS = '{http://www.w3.org/2001/XMLSchema}'


@dataclass
class Declaration:
    required: bool
    default: str = None
    types: list = field(default_factory=list)  # of its value: named ones, down to the built-in
    words: list = field(default_factory=list)  # enumerated values
    bounds: list = field(default_factory=list)  # least and greatest values


def read_definitions(path):
    definitions = {}
    for node in ET.parse(path).getroot():
        if node.tag == XS + 'include':
            definitions.update(read_definitions(path.parent / node.get('schemaLocation')))
        else:
            kind = node.tag[len(XS):]
            definitions['type' if kind.endswith('Type') else kind, node.get('name')] = node
    return definitions


@functools.lru_cache(maxsize=None)
def declarations(path, root):
    """{'/Profile/TimeSpans/TimeSpan/@Name': Declaration, ...}"""
    definitions = read_definitions(path)
    found = {}

    def use_type(name, place):
        definition = definitions.get(('type', name))
        if definition is None or definition.tag == XS + 'simpleType':
            found[place].types.append(name)
        if definition is not None:
            walk(definition, place, False)

    def declare(node, place, required):
        found[place] = Declaration(required, node.get('default'))
        if node.get('type'):
            use_type(node.get('type'), place)
        walk(node, place, False)

    def walk(parent, place, optional):
        for node in parent:
            kind = node.tag[len(XS):]
            may_lack = optional or node.get('minOccurs') == '0'
            if node.get('ref'):
                node = definitions[kind, node.get('ref')]
            if kind == 'choice' and node.find(XS + 'group[@ref="OneResult"]') is not None:
                # The other branch is the report of many results, which no released command writes.
                walk(definitions['group', 'OneResult'], place, may_lack)
            elif kind == 'element':
                declare(node, f'{place}/{node.get("name")}', not may_lack)
            elif kind == 'attribute':
                declare(node, f'{place}/@{node.get("name")}', node.get('use') == 'required')
            elif kind == 'enumeration':
                found[place].words.append(node.get('value'))
            elif kind in ('minInclusive', 'maxInclusive'):
                found[place].bounds.append(node.get('value'))
            elif kind != 'annotation':
                for name in (node.get('base') or node.get('memberTypes') or '').split():
                    use_type(name, place)
                walk(node, place, may_lack or kind == 'choice')

    declare(definitions['element', root], '/' + root, True)
    return found


def of_profiles(program):
    return declarations(program.tree / 'schema/profile.xsd', 'Profile')


def of_results(program):
    """Without the inside of the profile that a result holds."""
    found = declarations(program.tree / 'schema/results.xsd', 'Results')
    return {path: found[path] for path in found if not path.startswith('/Results/Profile/')}
