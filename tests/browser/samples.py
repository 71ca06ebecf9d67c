"""A result of each kind that reports must handle, made by the real binary when first asked for."""
import copy
import functools
import os
import re
import resource
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get('BUILD_ROOT', SOURCE / 'build')).resolve()
HOSTILE = '=1+1,"<img src=x>|.dat'
AWKWARD = "./x @me #1 :x: GH-2 a|@b`#3 *a* _b_ `c` [d](e) &amp; \\n\t'µ\n# www.example.com.dat"
DIRECTORY = '=2+2,"<img src=y>|*share*'
LONG = 'volumes_of_the_storage_cluster_in_the_second_hall. Tier_one_customer_database_0042.dat'
SIXTEEN = [f'disk{number}.dat' for number in range(1, 17)]


def listed(values):
    return ','.join(map(str, values))


# Each kind's arguments, after those for a small file and no warm-up.
KINDS = {
    'single': ['-d0.3 -w30 -o4 -L -D100', HOSTILE],
    'targets': ['-d0.2 -L -w50 --set FlushEvery=64', HOSTILE, AWKWARD],
    'unequal': ['-d0.3 -L -w30 -g20000i --set target2.Throughput=200', 't.dat', LONG],
    'long-paths': ['-d0.03 --vary Path=*1,*2 --repeat 2', LONG, 't.dat'],
    'trims': ['-d0.1 -L --set TrimRatio=100', 'trim-a.dat', 'trim-b.dat'],
    'some-trims': ['-d0.2 --set TrimRatio=50 --repeat 2', 'trim-a.dat'],
    'commits': ['-d0.1 -L -w100 --set FlushEvery=1 --set Rate=500 --repeat 2', 't.dat'],
    'extras': ['-d0.1 -L -w50 -F2 -O2 -vs -ePROCESS -rdpct90/10 --set Verify=true', 'v.dat'],
    'no-latency': ['-d0.1', 't.dat'],
    'threads': ['-d0.2 -L -t64 -g200i', 't.dat'],
    'open-loop': ['-d0.2 -L --set Rate=2000', 't.dat'],
    'repeat': ['-d0.03 --repeat 5 --require iops>1', 't.dat'],
    'sweep': ['-d0.05 --vary RequestCount=1,2,4,8,16 --repeat 3 --require p99<10s', 't.dat'],
    'two-keys': ['-d0.02 --vary RequestCount=1,2,4 --vary BlockSize=4K,16K,64K', 't.dat'],
    'points': [f'-d0.005 --vary RequestCount={listed(range(1, 22))} '
               f'--vary BlockSize={listed(range(4096, 40961, 4096))}', 't.dat'],
    'comparison': ['-d0.1 --vary BlockSize=4K,64K --repeat 4 --require iops>1000000000', HOSTILE],
    'baseline': ['-d0.03 --repeat 3 --baseline repeat.xml --require iops~99%', 't.dat'],
    'search': ['-d0.1 --vary Rate=100..400 --require iops<250', 't.dat'],
    'sizes': ['-d0.01 --vary BlockSize=4K..1M --require mean<10s', 't.dat'],
    'sixteen': ['-d0.1 -L -w50 -F2 -o1', *SIXTEEN],
    'each': ['-d0.1 -g2000i --set target3.Throughput=100 --repeat 3 --require *.iops>500',
             HOSTILE, *SIXTEEN[1:4]],
}


def file_target(sets, scenarios, more='', attributes='Name="mail"'):
    steps = ''.join(f'<Scenario Name="{name}">{own}</Scenario>' for name, own in scenarios.items())
    return (f'<Target {attributes}><Path>*1</Path>{more}<FileSets>{sets}</FileSets>'
            f'<Scenarios>{steps}</Scenarios></Target>')


BOX = '<FileSet Name="box" Count="100" Existing="50" Size="1K..16K"/>'
MIX = {'deliver': '<Create Set="box"/><Write/><Flush/><Close/><Delete/>',
       'fetch': '<Open Set="box"/><Read/><Close/>', 'look': '<Stat Set="box"/>'}
MAIL = file_target(BOX, MIX, '<ThreadsPerFile>2</ThreadsPerFile>')
ONE_PASS = '<Passes>1</Passes><ThreadsPerFile>2</ThreadsPerFile>'
PHASES = {name: file_target(f'<FileSet Name="box" Count="200" Existing="{existing}"/>',
                            {'step': steps}, ONE_PASS)
          for name, existing, steps in [('making', 0, '<Create Set="box"/>'),
                                        ('looking', 100, '<Stat Set="box"/>'),
                                        ('removing', 100, '<Delete Set="box"/>')]}
COPY = file_target('<FileSet Name="old" Count="24" Size="512K"/>'
                   '<FileSet Name="new" Count="24" Existing="0"/>',
                   {'move': '<Copy Set="old" To="new"/>'}, ONE_PASS)
CHECKPOINT = file_target('<FileSet Name="part" Count="2" Existing="0" Size="4M"/>',
                         {'checkpoint': '<Create Set="part"/><Write/><Flush/>'}, ONE_PASS)
LOG = '<Target Name="log"><Path>t.dat</Path><FileSize>4M</FileSize></Target>'

# Each kind's arguments, and the targets of each of its time spans.
FILE_KINDS = {
    'scenarios': ['--set Passes=3', {'mix': MAIL}],
    'scenarios-untimed': ['-d0.1 --set MeasureLatency=false', {'mix': MAIL}],
    'scenarios-and-blocks': ['-d0.5 --set mail.Rate=500', {'mix': MAIL + LOG}],
    'phases': ['', PHASES],
    'copies': ['', {'copying': COPY}],
    'checkpoint': ['', {'save': CHECKPOINT}],
    'checkpoints': ['--repeat 3', {'save': CHECKPOINT}],
    'starved': ['-d0.2 --set ThreadsPerFile=2 --set box.Count=2',
                {'drain': file_target(BOX, {'expunge': '<Delete Set="box"/>'})}],
    'users': ['-d0.2 --set ThinkTime=100ms --vary Users=10..80 --require ops<400', {'mix': MAIL}],
    'tenants': ['-d0.2 --set Rate=100',
                {'mix': file_target(BOX, MIX, attributes='Name="tenant" Count="12"')}],
}
ALL = [*KINDS, *FILE_KINDS, 'survey',
       'failed', 'hosts', 'spans', 'parts', 'windows', 'windows-failed',
       'windows-targets', 'made-up', 'made-up-alone', 'rare', 'long', 'volumes', 'stragglers',
       'variants', 'guests', 'crystal', 'released']
# Names of operations that the product does not have. The second could be taken for a measure.
MADE_UP = ['stat', 'p99-read_max']
FORMATS = sorted(sheet.stem for sheet in SOURCE.glob('xslt/*.xsl'))


def metrics(element):
    return {metric.get('Name'): float(metric.get('Value')) for metric in element.findall('Metric')}


class Results:
    def __init__(self, folder):
        self.folder = folder

    def diskspd(self, *arguments, statuses=(0, 4, 5), **options):
        ran = subprocess.run([BUILD / 'diskspd', *arguments], cwd=self.folder, capture_output=True,
                             timeout=300, **options)
        assert ran.returncode in statuses, ran.stderr.decode()
        assert b'Sanitizer' not in ran.stderr, ran.stderr.decode()
        return ran.stdout

    def measure(self, flags, *targets, **options):
        return self.diskspd(*f'-c4M -b4K -r -W0 -Rxml {flags}'.split(), '--', *targets, **options)

    def on_files(self, flags, spans):
        (self.folder / DIRECTORY).mkdir(exist_ok=True)
        text = ''.join(f'<TimeSpan Name="{name}"><MeasureLatency>true</MeasureLatency>'
                       f'<Targets>{targets}</Targets></TimeSpan>'
                       for name, targets in spans.items())
        (self.folder / 'files.xml').write_text(f'<Profile><TimeSpans>{text}</TimeSpans></Profile>')
        return self.diskspd(*f'-Xfiles.xml -W0 -Rxml {flags}'.split(), '--', DIRECTORY)

    def path(self, kind):
        path = self.folder / f'{kind}.xml'
        if kind == 'baseline':
            self.path('repeat')
        if not path.exists():
            path.write_bytes(self.measure(*KINDS[kind]) if kind in KINDS
                             else self.on_files(*FILE_KINDS[kind]) if kind in FILE_KINDS
                             else getattr(self, kind.replace('-', '_'))())
        return path

    def tree(self, kind):
        return ET.parse(self.path(kind)).getroot()

    @functools.cache
    def report(self, kind, name):
        return self.diskspd('--report', self.path(kind), f'-R{name}',
                            statuses=(0, 1, 4, 5)).decode()

    def failed(self):
        """Writes past the process's limit on file size fail with EFBIG."""
        self.path('no-latency')
        return self.measure(
            '-d5 -L -w100 -o1', 't.dat', statuses=(1,), restore_signals=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000 << 10,) * 2))

    def spans(self):
        span = ('<TimeSpan><Duration>0.03</Duration><Warmup>0</Warmup>{}<Targets><Target>'
                '<Path>t.dat</Path><FileSize>4M</FileSize></Target></Targets></TimeSpan>')
        spans = map(span.format, ['', '<MeasureLatency>true</MeasureLatency>',
                                  '<Experiment><Repeat>2</Repeat></Experiment>'])
        (self.folder / 'profile.xml').write_text(
            f'<Profile><TimeSpans>{"".join(spans)}</TimeSpans></Profile>')
        return self.diskspd('-Xprofile.xml', '-Rxml')

    def parts(self):
        return self.diskspd('-X', SOURCE / 'profiles/sql-oltp.xml', 'parts.dat', '-W0', '-d0.2',
                            '--set', 'FileSize=4M', '-Rxml')

    def crystal(self):
        return self.diskspd('-X', SOURCE / 'profiles/crystaldiskmark.xml', 'crystal.dat', '-Rxml',
                            *'-W0 -d0.05 --repeat 1 --set FileSize=4M'.split())

    def survey(self):
        (self.folder / DIRECTORY).mkdir(exist_ok=True)
        return self.diskspd(*'-Xsurvey -Rxml -W0 -d0.25 --set data.FileSize=4M --'.split(),
                            DIRECTORY)

    def released(self):
        return (SOURCE / 'tests/fixtures/format-1/result.xml').read_bytes()

    def compare(self, *arguments):
        """Two workloads, with what the arguments vary."""
        span = ('<TimeSpan Name="{}"><Duration>0.03</Duration><Warmup>0</Warmup><Targets><Target>'
                '<Path>*1</Path><FileSize>4M</FileSize><BlockSize>{}</BlockSize></Target></Targets>'
                '</TimeSpan>')
        (self.folder / 'two.xml').write_text(
            f'<Profile><TimeSpans>{span.format("oltp", "4K")}{span.format("scan", "1M")}'
            '</TimeSpans></Profile>')
        return self.diskspd('-Xtwo.xml', '-Rxml', *arguments)

    def volumes(self):
        """Three paths, with figures, trust and file systems that tell their owner."""
        root = ET.fromstring(self.compare('--vary', 'Path=*1,*2,*3', '--repeat', '2',
                                          'v-a', 'v-b', 'v-<i>|*c*'))
        changes = {'2': ('5', '-1', '11'), '3': ('50', '40', '60')}
        for experiment in root.iter('Experiment'):
            for point in experiment.findall('Point'):
                span, number = experiment.get('Span'), point.get('Id')
                point.set('Trust', {'21': 'invalid', '13': 'suspect'}.get(span + number, 'ok'))
                value = int(span + number) * 100
                point.find('Metric[@Name="iops"]').set('Value', str(value))
                for metric in point.findall('Metric'):
                    mean = float(metric.get('Value'))
                    metric.attrib.update(Low=f'{mean * 0.98:.9f}', High=f'{mean * 1.02:.9f}')
                for change in point.findall('Change'):
                    change.attrib.update(zip(['Percent', 'Low', 'High'], changes[number]))
        for summary in root.iter('Summary'):
            summary.find('Storage/Volume').set('FileSystem', 'fs' + summary.get('Point'))
        return ET.tostring(root)

    def with_variants(self, *arguments):
        (self.folder / 'kinds.xml').write_text("""<Profile><TimeSpans><TimeSpan>
            <Duration>0.02</Duration><Targets><Target Name="guest" Count="2"><Path>g{n}.dat</Path>
            <FileSize>1M</FileSize><BlockSize>4K</BlockSize></Target></Targets></TimeSpan>
            </TimeSpans><Variants><Variant Name="deep"><Set Key="RequestCount">8</Set></Variant>
            <Variant Name="mixed"><Set Key="WriteRatio">10</Set></Variant>
            <Variant Name="big"><Set Key="BlockSize">64K</Set><Set Key="Random">0</Set></Variant>
            </Variants></Profile>""")
        return self.diskspd('-Xkinds.xml', '-W0', '-Rxml', *arguments)

    def variants(self):
        return self.with_variants('--variant', 'deep', '--vary', 'Variant=mixed,big')

    def guests(self):
        return self.with_variants('--vary', 'guest.Count=1,3')

    def stragglers(self):
        """A slow rank, and also a slow target, which is the last of sixteen."""
        root = self.tree('sixteen')
        summary = root.find('TimeSpan/Summary')
        for check in summary.findall('Check[@Id="straggler"]'):
            summary.remove(check)
        for text, more in [('Rank 2 lags.', {}), ('This disk lags.', {'For': 'target16'})]:
            check = ET.Element('Check', Id='straggler', Status='suspect', **more)
            check.text = text
            summary.insert(list(summary).index(summary.find('Check')), check)
        return ET.tostring(root)

    def thousand(self):
        """Each target's mean latency in ms is its number, but the 500th has failed."""
        paths = [f'many{number}.dat' for number in range(1, 1001)]
        flags = '-c8K -b4K -r -W0 -d0.5 -F1 -o1 -L -Rxml'.split()
        root = ET.fromstring(self.diskspd(*flags, *paths))
        summary = root.find('TimeSpan/Summary')
        for check in summary.findall('Check[@Id="straggler"]'):
            summary.remove(check)
        for metric in summary.findall('Metric'):
            if number := re.fullmatch(r'target(\d+)\.mean', metric.get('Name')):
                metric.set('Value', number[1])
        summary.find('Metric[@Name="target500.errors"]').set('Value', '3')
        return ET.tostring(root)

    def hosts(self):
        """A real run with four ranks written in, since MPI is optional."""
        root = self.tree('single')
        summary = root.find('TimeSpan/Summary')
        at = list(summary).index(summary.find('Load'))
        for number, iops in enumerate([1000, 990, 250, 1000]):
            rank = ET.Element('Rank', Id=str(number), Host=f'node{number}', End='complete',
                              Seconds='0.3', Trust='ok', Straggler=str(iops < 500).lower())
            for name, value in dict(iops=iops, mibps=iops / 256, mean=4000 / iops).items():
                ET.SubElement(rank, 'Metric', Name=name, Value=f'{value:.2f}')
            summary.insert(at + number, rank)
        return ET.tostring(root)

    def made_up(self, alone=False):
        """A run on a target named commit, with figures that tell their owner."""
        root = self.tree('single')
        summary = root.find('TimeSpan/Summary')
        load = summary.find('Load')
        load.set('Name', 'commit')
        for metric in summary.findall('Metric'):
            metric.set('Name', metric.get('Name').replace('target1.', 'commit.'))
            if alone and re.search(r'(^|\.)(ios|iops)$', metric.get('Name')):
                metric.set('Value', '0')
        figures = [dict(ios=777, iops=777, mibps=0, mean=7, p99=77, max=78),
                   dict(count=555, ops=555, mibps=5, mean=5, p99=55, max=56)]
        for op, own in zip(MADE_UP, figures):
            for prefix in ['', 'commit.']:
                for name, value in own.items():
                    summary.insert(list(summary).index(summary.find('Check')), ET.Element(
                        'Metric', Name=f'{prefix}{op}.{name}', Value=str(value)))
            load.insert(0, ET.Element('Series', Op=op, IntervalMilliseconds='100', MiBps='0 0 0',
                                      Iops=f'{own["mean"]}000 9000 8000', Mean='1 2 3'))
            ET.SubElement(load, 'Curve', Op=op, Percent='0 90', Nines='0 1',
                          Milliseconds=f'1 {own["mean"]}')
        return ET.tostring(root)

    def made_up_alone(self):
        return self.made_up(alone=True)

    def long(self):
        """More time spans than the page shows in detail, of which only the last has storage."""
        root = self.tree('no-latency')
        spans, last = root.find('Profile/TimeSpans'), root.find('TimeSpan')
        spans.extend([spans[0]] * 201)
        for number in range(201):
            summary = (run := copy.deepcopy(last)).find('Summary')
            summary.set('Span', str(number + 1))
            summary.remove(summary.find('Storage'))
            root.insert(2 + number, run)
        last.find('Summary').set('Span', '202')
        return ET.tostring(root)

    def rare(self):
        """Parts that a quick run seldom has, and some that no report knows."""
        root = self.tree('sweep')
        runs = root.findall('TimeSpan/Summary')
        for summary in runs:
            ET.SubElement(summary, 'Fallback').text = 'io_uring was refused.'
            ET.SubElement(summary.find('Load'), 'Unknown', Op='read').text = '1 2 3'
            ET.SubElement(summary, 'Unknown').text = '4 5 6'
        tried = ET.Element('FailedTry', Span='1', Point='1', Round='1', End='failed', Seconds='0.5')
        ET.SubElement(tried, 'Failure').text = 'The disk was away.'
        root.insert(3, tried)
        ET.SubElement(ET.SubElement(root, 'Warnings'), 'Warning').text = 'Mind this.'
        return ET.tostring(root)

    def windows(self):
        return (SOURCE / 'tests/fixtures/windows-result.xml').read_bytes()

    def windows_failed(self):
        root = self.tree('windows')
        root.find('TimeSpan').clear()
        ET.SubElement(root.find('TimeSpan'), 'Error').text = 'Stopped before measuring.'
        return ET.tostring(root)

    def windows_targets(self):
        """The profile lists the targets in another order than the threads do."""
        root = self.tree('windows')
        root.find('.//Targets').insert(0, ET.fromstring('<Target><Path>b</Path></Target>'))
        root.findall('TimeSpan/Thread/Target/Path')[1].text = 'b'
        return ET.tostring(root)
