"""What the release offers, read from its own help and tree."""
import functools
import itertools
import re
import shlex

from programs import OLD

PLACEHOLDERS = {'SIZE', 'LENGTH', 'PERCENT', 'N', 'MS', 'SECONDS', 'SEED', 'IO', 'PART'}
WORD_PLACEHOLDERS = {'FILE', 'FORMAT', 'NAME', 'PROFILE'}


@functools.lru_cache(maxsize=None)
def help_text():
    return OLD.run('--help', OLD.tree).expect(0).out


def flag_forms(text):
    """['-cSIZE', '-BSIZE', '-BSIZE:LENGTH', '--overwrite', ...]"""
    forms = []
    for line in re.findall(r'(?m)^  (-.*)', text):
        for word in itertools.takewhile(lambda word: word.startswith('-'), line.split()):
            stem, _, options = word.rstrip(',').partition('[')
            endings = options.rstrip(']').split('|') if options else []
            forms += [stem + ending for ending in ['', *endings]]
    return forms


def flag_pattern(form):
    """Matches the arguments that use a form. An unknown placeholder matches only itself."""
    def part(text):
        if text in PLACEHOLDERS:
            return r'[\d.]+[KMGTb]?'
        if text in WORD_PLACEHOLDERS:
            return r'.+'
        return {'LIST': r'[\dg][\dg,-]*', ':...': '(:.+)?'}.get(text, re.escape(text))
    return re.escape(form[:2]) + ''.join(map(part, re.split(r'([A-Z_]+|:\.\.\.)', form[2:])))


def flag_families():
    """The letters that begin several flags of two letters, such as S."""
    pairs = sorted({form[1:] for form in flag_forms(help_text())
                    if re.fullmatch(r'-[A-Za-z][a-z]', form)})
    return [letter for letter, group in itertools.groupby(pairs, lambda pair: pair[0])
            if len(list(group)) > 1]


def report_formats():
    listed = re.search(r'-RFORMAT +(.*)', help_text())[1]
    return re.split(r', | or ', listed)


def exit_statuses():
    """With the signals that the manual names in place of 128 + N."""
    sentence = help_text().split('Exit status:')[1]
    return {int(number) for number in re.findall(r'(\d+) [a-z]', sentence)} | {129, 130, 143}


def shipped_profiles():
    return sorted(path.stem for path in (OLD.tree / 'profiles').glob('*.xml'))


def manual_commands():
    """The arguments of each diskspd command in the README, the manual and the help."""
    pages = [OLD.tree / 'README.md', *sorted((OLD.tree / 'docs').glob('*.md'))]
    for text in [help_text(), *(page.read_text() for page in pages)]:
        for line in re.findall(r'(?m)^ *(?:\$ )?diskspd (-.*)', text.replace('\\\n', ' ')):
            words = list(itertools.takewhile(lambda word: word not in ('>', '|', '&', '&&'),
                                             shlex.split(line, comments=True)))
            if not any(word.startswith(('-Rs', '-ye')) or word == '-z' for word in words):
                yield words


def report_extensions():
    """From the table of formats in the manual."""
    table = (OLD.tree / 'docs/reports.md').read_text().split('`--out` extension')[1]
    extensions = re.findall(r'`(\.[a-z.]+)`', table.split('\n\n')[0])
    assert len(extensions) >= len(report_formats())
    return extensions
