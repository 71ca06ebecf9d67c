"""The differences from a release that were made on purpose, each to correct a wrong result.

Anything else that differs is a break. Keep a row as narrow as the correction.
"""
import re
from dataclasses import dataclass

from programs import COMMIT, is_ancestor

ABSENT = '<absent>'


@dataclass
class Correction:
    """All but `until` and `why` are regular expressions, which must match whole."""
    until: str  # a commit that still has the fault; the row holds for it and its ancestors
    why: str
    subject: str  # as a failure prints it
    place: str
    old: str
    new: str


COUNT_LIMIT = r'.*/Require\[\d+\]/@'

CORRECTIONS = [
    Correction('cefce83', "'>' on a count let the number itself pass",
               'profile', COUNT_LIMIT + 'Min', '1M|1G', '1000001|1073741825'),
    Correction('cefce83', "'<' on a count let the number itself pass",
               'profile', COUNT_LIMIT + 'Max', '1|10', '0|9'),
    Correction('cefce83', "'<' and '>' on a count, as text",
               'text profile', r'line \d+', r'\trequire (ios|bytes|errors|backlog): at \w+ \w+',
               r'\trequire \w+: at (least (1000001|1073741825)|most [09])'),
    Correction('cefce83', 'the tables of operations left out commits',
               'library on .*', r'\$operations in .*', '4 nodes: read;write;flush;trim;',
               '5 nodes: read;write;flush;commit;trim;'),
    Correction('cefce83', "the page's headline led with the figures of a run that was in doubt",
               'library on .*', r'r:headline\(.*\) in html\.xsl', '.*',
               '(In doubt|Invalid|Failed|Interrupted|Unfinished): .*'),
    Correction('cefce83', 'the unit of a time in seconds was ignored, so that 5m meant 5 s',
               'suffix -[dWC]5(ms|m|h)', r'.*/(Duration|Warmup|Cooldown)\[1\]', '5',
               r'0\.005|300|18000'),
    Correction('cefce83', 'the unit of a time in milliseconds was ignored',
               'suffix (-D|-i1 -j)5(s|S|sec|m|h)', r'.*/(IoBucketDuration|ThinkTime)\[1\]', '5',
               '5000|300000|18000000'),
    Correction('cefce83', 'the fraction of an interval was dropped in silence',
               r'suffix -D5\.5', 'status', '0', '3'),
    Correction('cefce83', 'a path that looked like a number became one',
               'json of paths', r'/(points|runs)\[\d\]/settings/Path', '1|2', '1|2'),
    Correction('cefce83', 'a path that looked like a number became one, in a new result',
               'json places of paths', '/(points|runs)/settings/Path as number', 'there', ABSENT),
    Correction('cefce83', 'an unquoted < or > made the printed command redirect when pasted',
               'text profile', 'line 2', 'Command Line: .* --require [^ ]*[<>].*',
               "Command Line: .* --require '[^ ]*[<>][^ ]*' .*"),
    Correction('cefce83', "backup's merge retraced the offsets of the time span before it",
               'shipped backup', r'.*/TimeSpan\[3\]/RandSeed\[1\]', '0', '1'),
    Correction('cefce83', "sql-oltp's log queued behind itself",
               'shipped sql-oltp', r'.*/Target\[2\]/RequestCount\[1\]', '1', '32'),
    Correction('cefce83', "sql-oltp's checkpoint could miss a short window",
               'shipped sql-oltp', r'.*/Target\[3\]/Rate\[1\](/@Per)?', '4000|30', '133|1'),
    Correction('cefce83', 'a run that Passes alone ends was said to have a Duration of 10 s',
               'baseline windows', r'.*/Difference\(profile Duration\)\[1\]/@Current',
               '10', 'none'),
    Correction('cefce83', "Jenkins's schema has no count of skipped cases on the root",
               'junit of .*', '/testsuites/@skipped', r'\d+', ABSENT),
    Correction('cefce83', "Jenkins's schema allows a time three decimals",
               'junit of .*', '.*/@time', r'\d+\.\d+', r'\d+\.\d{3}'),
    Correction('cefce83', 'some servers show only the text, which now repeats the message',
               'junit of .*', r'.*/(failure|error|skipped)\[1\]', '', '.+'),
    Correction('cefce83', 'a target was called verified whether or not anything had been',
               'text of .*', r'line \d+', r"\t'.*, verified", r"\t'.*, with Verify"),
    Correction('cefce83', "a volume's line lacked its block size",
               'machine', r'line \d+', r'\tt\.dat: .*', r'\tt\.dat: .*, \d+ \w+ blocks, .*'),
    Correction('cefce83', 'the ready text had more digits than its intervals, and was in jargon',
               'gate|limit|knee|conclusion of .*',
               r'.*/(Answer|Judgement|Cell|Column)\[\d+\](/@Width)?', '.*', f'(?!{ABSENT}).*'),
    Correction('cefce83', 'each row repeated the checks, in a column that may now be empty',
               'conclusion of .*', r'.*/Cell\[\d+\]', r'([a-z-]+( \d/\d)?(, )?)*', ABSENT),
    Correction('cefce83', 'the heading of that column',
               'conclusion of .*', r'.*/Column\[\d+\](/@Width|/@Numeric)?', r'|\d+|false', ABSENT),
    Correction('cefce83', 'its table was in MiB/s, and the program that it follows gives MB/s',
               'shipped crystaldiskmark', r'/Profile/OverviewUnit\[1\]', ABSENT, 'MB/s'),
]


def is_corrected(subject, place, old, new):
    return any(
        is_ancestor(COMMIT, row.until)
        and all(re.fullmatch(pattern, str(text), re.DOTALL) for pattern, text in (
            (row.subject, subject), (row.place, place), (row.old, old), (row.new, new)))
        for row in CORRECTIONS)
