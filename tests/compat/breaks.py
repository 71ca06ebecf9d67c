"""Promises to a release that the program does not keep yet.

Their cases are expected to fail, and every session lists them. A case that passes again fails the
session until its row is removed.
"""
from programs import COMMIT, is_ancestor

# Part of a case's name; a commit that still keeps the promise; what is broken.
BREAKS = [
    ('test_by_another_command[source-file]', 'cefce83',
     "a file that 1.0.0 created and wrote from a -Z source needs --overwrite without that -Z"),
    ('test_limit_without_a_figure', 'cefce83',
     'a limit that 1.0.0 ran and found inconclusive (status 5) is refused by rule X14 (status 3)'),
]


def reason_for(name):
    return next((what for case, until, what in BREAKS
                 if case in name and is_ancestor(COMMIT, until)), None)
