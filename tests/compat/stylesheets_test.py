"""A stylesheet that was written for the release keeps working.

The release's own reports stand in for a user's: they include xslt/lib as any other would.
"""
import itertools
import re
import shutil
import xml.etree.ElementTree as ET
from xml.sax.saxutils import quoteattr

import pytest

import documents
import stylesheets
from compare import same_report, same_values
from programs import NEW, OLD
from stylesheets import transform

FILES = sorted(str(path.relative_to(OLD.tree / 'xslt')) for path in OLD.tree.glob('xslt/**/*.xsl'))
LIBRARY = [name for name in FILES if name.startswith('lib/')]
REPORTS = [name for name in FILES if name not in LIBRARY]
RESULTS = ['flush-trim', 'rate', 'spans', 'no-room', 'curves', 'comparison', 'search', 'gate',
           'hosts', 'windows']

NUMBERS = ['0', '0.0004', '0.125', '1', '2.5', '999.96', '1536', '3000000000', '-7.25', "''"]
METRICS = ["'iops'", "'mibps'", "'read.p99'", "'target1.bytes'", "'cpu'", "'nothing'"]
TEXTS = ["''", "'a  b'", '"it\'s"']
SUMMARIES = ['$summaries[1]', '$summaries[last()]']

# What to call the library's functions with, by the name of the parameter. Each must be here.
ARGUMENTS = {
    **dict.fromkeys('value a b amount base ms bytes mibps percent count seconds'.split(), NUMBERS),
    **dict.fromkeys('text then else fallback command noun separator before after gap'.split(),
                    TEXTS),
    **dict.fromkeys(['summary', 'holder'], SUMMARIES),
    'test': ['true()', 'false()'], 'places': ['0', '2'], 'width': ['0', '9'], 'step': ['1000'],
    'units': ["'a b c'"], 'unit': ["'ms'", "'MiB/s'", "'%'", "''"], 'name': METRICS,
    'status': ["'ok'", "'not-checked'", "'suspect'", "'invalid'"], 'statuses': ['//@Status'],
    'nodes': ['//Load/@Name'], 'items': ["', a, b'"], 'check': ["(//Check[@Status != 'ok'])[1]"],
    'chosen': ['$summaries'], 'plain': ['$plain-runs'], 'rows': ['$runs[1]/Thread/Target'],
    'side': ["'Read'"], 'target': ['($spans//Target)[last()]'], 'load': ['(//Load)[last()]'],
    'child': ['(//Load)[last()]'], 'rank': ['(//Rank)[1]'], 'buckets': ['$runs[1]/Latency/Bucket'],
    'samples': ['10', '100000'], 'array': ['(//Device)[1]'], 'most': ['1', '9'], 'number': ['1'],
    'loads': ['//Load'], 'prefix': ["''", "'data.'"], 'operation': ["'read'", "'trim'"],
    'key': ["'runs-of-span'"], 'document': ['/'], 'finding': ['(//Check)[1]'],
    'line': ['string(//CommandLine)'], 'what': ["'Count'"],
}

SHOW_PROBED = '''<xsl:choose>
  <xsl:when test="exsl:object-type($probed) = 'node-set'">
    <xsl:value-of select="concat(count($probed), ' nodes: ')"/>
    <xsl:for-each select="$probed[position() &lt; 9]">
      <xsl:value-of select="concat(substring(normalize-space(), 1, 200), ';')"/>
    </xsl:for-each>
  </xsl:when>
  <xsl:otherwise><xsl:value-of select="$probed"/></xsl:otherwise>
</xsl:choose>'''


@pytest.fixture(scope='module')
def users_folder(tmp_path_factory):
    """The release's reports, beside today's library."""
    folder = tmp_path_factory.mktemp('stylesheets')
    for name in REPORTS:
        shutil.copy(OLD.tree / 'xslt' / name, folder)
    shutil.copytree(NEW.tree / 'xslt/lib', folder / 'lib')
    return folder


def old_result(name, made):
    return OLD.tree / 'tests/fixtures/windows-result.xml' if name == 'windows' else made.path(name)


def needed_by(name):
    """The library's files whose functions this one calls, so that a user includes them too."""
    text = (OLD.tree / 'xslt' / name).read_text()
    return [other for other in LIBRARY
            if any(kind == 'function' and node.get('name') + '(' in text
                   for kind, node, _ in stylesheets.top_level(OLD.tree / 'xslt' / other))]


@pytest.mark.parametrize('name', FILES)
def test_file_declares_what_it_did(name):
    """A name may move only to a file that this one never worked without."""
    new = stylesheets.names(NEW.tree / 'xslt' / name)
    assert new
    if name in LIBRARY:
        for other in needed_by(name):
            new.update(stylesheets.names(NEW.tree / 'xslt' / other))
        same_values(name, stylesheets.names(OLD.tree / 'xslt' / name), new, closed=False)


@pytest.mark.parametrize('name', RESULTS)
@pytest.mark.parametrize('report', REPORTS)
def test_old_report_on_the_new_library(report, name, made, users_folder):
    result = old_result(name, made)
    old, new = (transform(home / report, result) for home in (OLD.tree / 'xslt', users_folder))
    same_report(report[:-len('.xsl')], name, old, new)


@pytest.mark.parametrize('name', [name for name in RESULTS if name != 'windows'])
def test_old_reports_render_a_new_result(name, made):
    """A user may have kept a copy of the whole folder."""
    new = made.pair(name)[1]
    output = {report: transform(OLD.tree / 'xslt' / report, new.folder / 'r.xml')
              for report in REPORTS}
    assert all(text.strip() for text in output.values())
    same_values(f'json of new {name}', documents.of_json(output['json.xsl']),
                documents.of_json(new.read('r.json')))
    same_values(f'csv of new {name}', documents.of_csv(output['csv.xsl']),
                documents.of_csv(new.read('r.csv')))


def included(report):
    return re.findall(r'href="(lib/.*?)"', (OLD.tree / 'xslt' / report).read_text())


def probes(report):
    """XPath expressions that read each variable and key, and call each function of f: and r:."""
    for name in included(report):
        for kind, node, _ in stylesheets.top_level(OLD.tree / 'xslt' / name):
            name = node.get('name')
            if kind in ('variable', 'param'):
                yield '/', f'${name}'
            elif kind == 'key':
                yield f'(//{node.get("match")})[position() < 4]', \
                    f"key('{name}', {node.get('use')})"
            elif kind == 'function' and name.startswith(('f:', 'r:')):
                choices = [ARGUMENTS[parameter] for parameter in stylesheets.parameters(node)]
                for arguments in itertools.product(*choices):
                    yield '/', f'{name}({", ".join(arguments)})'


def probing_stylesheet(report):
    includes = dict.fromkeys([*included(report), 'lib/summaries.xsl'])
    prefixes = {'exsl': 'http://exslt.org/common'}
    for name in LIBRARY:
        prefixes.update(stylesheets.namespaces(OLD.tree / 'xslt' / name))
    body = ''.join(
        f'<xsl:for-each select={quoteattr(context)}>'
        f'<xsl:variable name="probed" select={quoteattr(call)}/>'
        f'<probe call={quoteattr(call.replace("{", "{{").replace("}", "}}"))}>'
        f'{SHOW_PROBED}</probe></xsl:for-each>\n' for context, call in probes(report))
    return ''.join([
        '<xsl:stylesheet version="1.0"',
        *(f' xmlns:{prefix}="{uri}"' for prefix, uri in prefixes.items()), '>',
        *(f'<xsl:include href="{name}"/>' for name in includes),
        f'<xsl:template match="/"><probes>{body}</probes></xsl:template></xsl:stylesheet>'])


@pytest.mark.parametrize('name', ['rate', 'spans', 'curves', 'hosts', 'windows'])
def test_variables_keys_and_functions_give_the_same(name, made, folder):
    values = []
    for program in (OLD, NEW):
        home = folder / program.name
        home.mkdir()
        (home / 'lib').symlink_to(program.tree / 'xslt/lib')
        values.append({})
        for report in ('html.xsl', 'text.xsl'):
            (home / report).write_text(probing_stylesheet(report))
            probed = ET.fromstring(transform(home / report, old_result(name, made)))
            for probe in probed:
                place = f'{probe.get("call")} in {report}'
                values[-1][place] = values[-1].get(place, '') + (probe.text or '')
    same_values(f'library on {name}', *values)
