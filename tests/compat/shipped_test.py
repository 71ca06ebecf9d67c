"""Each shipped profile keeps its name and its meaning, and a batch of it can be resumed."""
import re

import pytest

import alike
import documents
import released
from compare import same_values
from programs import NEW, OLD, agree

SMALL = '-W0 -d0.01 --set FileSize=32M --set Prepare=sparse --set SteadyState='


@pytest.mark.parametrize('name', released.shipped_profiles())
def test_same_profile(name, folder):
    old, new = agree(f'-Rpxml -X {name} t.dat', folder)
    old, new = documents.of_xml(old.out), documents.of_xml(new.out)
    same_values(f'shipped {name}', old, new, only='^(?!/Profile/Description)', closed=True)


@pytest.mark.parametrize('name', released.shipped_profiles())
def test_a_copy_of_the_old_one(name, folder):
    alike.prints_alike(f'-X {OLD.tree}/profiles/{name}.xml t.dat', folder)


@pytest.mark.parametrize('name', released.shipped_profiles())
def test_resumes(name, folder):
    """A mended profile's description gives the options that resume a batch of its older form.

    A batch that the release has only begun is enough to show that the two are taken for the same.
    """
    line = f'-X {name} {SMALL} t.dat --out r.xml'
    with OLD.start(line, folder) as job:
        job.kill_when(lambda: '</Profile>' in job.written('r.xml'))
    options = ''
    if printed(OLD, name, folder) != printed(NEW, name, folder):
        description = (NEW.tree / f'profiles/{name}.xml').read_text().split('</Description>')[0]
        options = ' '.join(re.findall(r'--set \S*\w', description))
    NEW.run(f'{line} {options} --resume --dry-run', folder).expect(0)
    NEW.run(f'{line} {options} -z77 --resume --dry-run', folder).expect(3)


def printed(program, name, folder):
    text = program.run(f'-Rpxml -X {name}', folder).expect(0).out
    return re.sub(r'(?s)<Description>.*</Description>', '', text)


def test_list(folder):
    old, new = (set(re.findall(r'(?m)^[a-z][\w-]*(?=  )', ran.out))
                for ran in agree('--list-profiles', folder))
    assert old == set(released.shipped_profiles())
    assert old <= new
