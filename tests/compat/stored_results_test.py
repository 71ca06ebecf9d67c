"""A result that the release stored gives the same reports and the same verdicts."""
import re
import subprocess
import xml.etree.ElementTree as ET

import pytest

import alike
import released
import schemas
from compare import same_report
from programs import NEW, OLD, agree
from scenarios import SCENARIOS
from stylesheets import transform

FIXTURES = {str(path.relative_to(OLD.tree / 'tests/fixtures')): path
            for path in sorted((OLD.tree / 'tests/fixtures').rglob('*result*.xml'))}


def stored(name, made):
    return FIXTURES.get(name) or made.path(name)


@pytest.mark.parametrize('form', released.report_formats())
@pytest.mark.parametrize('name', [*SCENARIOS, *FIXTURES])
def test_report(name, form, made, folder):
    path = stored(name, made)
    old, new = agree(f'--report {path} -R{form}', folder)
    same_report(form, name, old.out, new.out)
    if form != 'xml':
        assert transform(NEW.tree / f'xslt/{form}.xsl', path) == new.out


@pytest.mark.parametrize('form', released.report_formats())
@pytest.mark.parametrize('name', ['format-1/result.xml', 'hosts'])
def test_result_of_another_machine(name, form, made, folder):
    """Adds each attribute that another machine, or a straggler, could have given."""
    root = ET.parse(stored(name, made)).getroot()
    for path, declared in schemas.of_results(OLD).items():
        holder, _, attribute = path.partition('/@')
        if attribute and re.search('/(Machine|Counters|Storage|Rank$)', holder):
            sample = (declared.words or ['true' if 'xs:boolean' in declared.types else '7'])[0]
            for element in root.findall(holder.replace('/Results', '.')):
                element.set(attribute, element.get(attribute, sample))
    old, new = agree(f'--report r.xml -R{form}', folder,
                     files={'r.xml': ET.tostring(root, encoding='unicode')})
    same_report(form, 'another machine', old.out, new.out)


def test_extensions_choose_the_same_formats(made, folder):
    """Each file must be what -R gives of the format that the release chose for it."""
    report = f'--report {made.path("repeat")}'
    names = [f'r{extension}' for extension in released.report_extensions()]
    outs = [*names, *(f'{form}:{form}.any' for form in released.report_formats())]
    old, new = agree(report + ''.join(f' --out {out}' for out in outs), folder)
    printed = dict(tuple(ran.out for ran in agree(f'{report} -R{form}', folder))
                   for form in released.report_formats())
    for name in (out.rpartition(':')[2] for out in outs):
        assert new.read(name) == printed[old.read(name)], name


@pytest.mark.parametrize('name', ['spans', 'curves', 'search', 'gate', *FIXTURES])
def test_result_serves_as_a_profile(name, made, folder):
    alike.prints_alike(f'-X {stored(name, made)}', folder)


@pytest.mark.parametrize('name', SCENARIOS)
def test_valid_under_the_new_schema(name, made, xmllint):
    subprocess.run(['xmllint', '--noout', '--schema', NEW.tree / 'schema/results.xsd',
                    made.path(name)], check=True)
