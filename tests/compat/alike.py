"""Checks that the two programs take a request in the same way: as a profile, and as a run."""
import documents
from compare import same_lines, same_values, same_wording
from programs import agree, both

# What a result says about how a run was set up, which no timing can change.
SETUP = (r'^/Results/Profile|/ProfileHash|/ResultSchema'
         r'|^/Results/TimeSpan\[1\]/(ThreadCount|RequestCount|ProcCount)'
         r'|^/Results/TimeSpan\[1\]/Thread\[\d+\]/(Id|Target\[\d+\]/(Path|FileSize|Distribution))'
         r'|/Summary\[1\]/@(Span|Point|Round|End|Backend|Name)$'
         r'|/Summary\[1\]/Setting|/Worker\[\d+\]/@(Id|Rank|Threads|Cpu)$'
         r'|/Load\[\d+\]/@(Name|Path|Bytes|RangeBytes|OpenLoop|AskedIops)$')


def setup_of(result):
    """`auto` sizes the batches of direct random I/O by the latency that it measures. Any other
    run's batch is part of its set-up."""
    profile = {(documents.unnumbered(place).rpartition('/')[2], value)
               for place, value in result.items() if place.startswith('/Results/Profile')}
    names = {name for name, value in profile if value != 'auto'}
    is_measured = (('DisableOSCache', 'true') in profile and 'Random' in names
                   and 'SubmitBatch' not in names)
    return SETUP if is_measured else rf'{SETUP}|/Summary\[1\]/@SubmitBatch$'


def same_printed_profile(subject, old, new):
    """An addition counts too: it would change the hash, and no stored batch could be resumed."""
    new.expect(0)
    same_values(subject, documents.of_xml(old.out), documents.of_xml(new.out), closed=True)


def prints_alike(line, folder, subject='profile', **options):
    same_printed_profile(subject, *agree(f'-Rpxml {line}', folder, **options))


def prints_alike_if_released(line, folder, **options):
    """Returns whether the release takes the line. What it refused is free to gain a meaning."""
    old, new = both(f'-Rpxml {line}', folder, **options)
    if old.status != 0 or not old.out.startswith('<Profile'):
        return False
    same_printed_profile('profile', old, new)
    return True


def describes_alike(line, folder, **options):
    old, new = agree(f'-Rptext {line}', folder, **options)
    same_lines('text profile', old.out, new.out)
    same_wording('warnings', old.err, new.err)


def runs_alike(line, folder, statuses=(0,), **options):
    old, new = agree(f'--out r.xml {line}', folder, statuses, **options)
    if old.status not in (1, 3):
        released = documents.of_xml(old.read('r.xml'))
        same_values('setup', released, documents.of_xml(new.read('r.xml')), only=setup_of(released))
