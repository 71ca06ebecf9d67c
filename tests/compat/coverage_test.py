"""Fails where the release has something that no case exercises. Runs after all the others."""
import os
import re

import pytest

import documents
import released
import schemas
from compare import compared
from programs import NEW, OLD

pytestmark = pytest.mark.skipif(bool(os.environ.get('ONLY')), reason='ONLY leaves cases out')

# Parts of a result that no scenario can produce at will. They are compared where they appear, and
# the comparison of the schemas holds their names everywhere.
BEYOND_REACH = {
    'the hardware decides': r'/System/(Machine/@|ProcessorName|ProcessorTopology/Cache|PowerSch)',
    'the storage decides': r'/Storage/(Device|SampleMilliseconds|Volume/(@|Holds/@))',
    "the kernel's counters decide": r'/Counters/@|/ETW/',
    'the load on the machine decides': r'/Rank/@Straggler|/Experiment/(Finding|Point/@Checks)',
    'needs more than 4,096 threads': r'/Worker/@Threads',
    'declared by a shared type, and never written':
        r'/(Summary|Rank)/Metric/@(Low|High)|/Totals/Sum/@IopsStdDev',
}


def test_every_flag_has_a_case():
    forms = released.flag_forms(released.help_text())
    assert len(forms) > 100
    words = OLD.accepted & NEW.accepted
    assert not [form for form in forms
                if not any(re.fullmatch(released.flag_pattern(form), word) for word in words)]


def test_every_exit_status_has_a_case():
    assert not released.exit_statuses() - (OLD.statuses & NEW.statuses)


def test_every_result_path_has_a_case(request):
    if request.config.pluginmanager.get_plugin('terminalreporter').stats.get('skipped'):
        pytest.skip('the coverage of result paths is unknown, since cases were skipped')
    covered = {documents.schema_path(place) for place in compared}
    missing = [path for path in schemas.of_results(OLD) if path not in covered
               and not any(re.search(pattern, path) for pattern in BEYOND_REACH.values())]
    assert not missing, 'add scenarios that produce ' + ' '.join(missing)
