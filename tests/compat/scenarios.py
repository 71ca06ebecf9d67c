"""Batches that between them produce every part of a result.

Most end after a number of passes and not after a time, so that their counts are the same on any
machine, however busy.
"""
import contextlib
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

import model_disk
from programs import both, unpaused

SPANS = '''<Profile><Description>Two time spans, "quoted" &amp; marked &lt;up&gt;.</Description>
  <TimeSpans>
    <TimeSpan Name="fill"><Targets>
      <Target Name="data"><Path>*1</Path><FileSize>1M</FileSize><WriteRatio>100</WriteRatio>
        <Passes>1</Passes><Verify>true</Verify></Target>
    </Targets></TimeSpan>
    <TimeSpan Name="mix"><MeasureLatency>true</MeasureLatency><Targets>
      <Target Name="data"><Path>*1</Path><FileSize>1M</FileSize><BlockSize>4K</BlockSize>
        <Passes>1</Passes><Verify>true</Verify></Target>
      <Target Name="log"><Path>*2</Path><FileSize>1M</FileSize><WriteRatio>100</WriteRatio>
        <BlockSizes><Size Weight="3">8K</Size><Size>16K</Size></BlockSizes>
        <Passes>1</Passes></Target>
    </Targets></TimeSpan>
  </TimeSpans></Profile>'''

ONCE = '-c1M -b4K --set Passes=1'
ENDLESS = '-c1M -b4K -W0 -d3600 -g1000i -P1'  # prints dots once it measures
ON_DISK = '-Su -o1 --set Passes=1 m/disk'
DENY_IO_URING = ('strace', '-fo/dev/null', '-etrace=io_uring_setup',
                 '-einject=io_uring_setup:error=EPERM')


@dataclass
class Scenario:
    line: str
    statuses: tuple = (0,)
    counted: bool = True  # whether it makes the same I/Os every time
    ranks: int = 0
    disk: str = None  # options of a model disk, at m/disk
    wrapper: tuple = ()
    baseline: str = None  # the scenario whose released result is given as base.xml


SCENARIOS = {
    'plain': Scenario(f'{ONCE} t.dat'),
    'latency': Scenario('-c1M -b512 -r -w50 -L -vs --set Passes=12 t.dat'),
    'series': Scenario(f'{ONCE} -w50 -L -D10 -g4000i t.dat'),
    'direct': Scenario(f'{ONCE} -Su -r -rdabs90/128K -o8 -L t.dat'),
    'pool': Scenario(f'{ONCE} -F2 -L t.dat =u.dat', counted=False),
    'events': Scenario(f'{ONCE} -eDISK_IO -eTHREAD -eMEMORY_PAGE_FAULTS -eMEMORY_HARD_FAULTS '
                       '-eNETWORK t.dat'),
    'flush-trim': Scenario(f'{ONCE} -w50 -o1 -L -D1 --set FlushEvery=32 --set TrimRatio=10 t.dat'),
    'rate': Scenario(f'{ONCE} -w50 -L -D10 --set Rate=5000 t.dat'),
    'users': Scenario(f'{ONCE} -L --set Users=8 --set ThinkTime=1 t.dat'),
    'mapped': Scenario(f'{ONCE} -Sm -w50 -L t.dat'),
    'timed': Scenario('-c1M -b4K -W0.01 -d0.1 -C0.01 -L -D20 --set SteadyState=0.01 t.dat',
                      counted=False),
    'spans': Scenario('-X spans.xml t.dat u.dat'),
    'no-room': Scenario('-c1M -b2M -W0 -d0.01 t.dat', (1,), counted=False),
    'short': Scenario(f'{ON_DISK} -L', disk='--fault short:read:5'),
    'io-error': Scenario(f'{ON_DISK} -L', (1,), disk='--fault error:read:5:-1'),
    'fallback': Scenario(f'{ONCE} -Su -o4 t.dat', wrapper=DENY_IO_URING),
    'repeat': Scenario(f"{ONCE} --repeat 3 --require 'max<1000s' t.dat"),
    'sweep': Scenario(f'{ONCE} -w30 --vary RequestCount=1,2,4 --repeat 2 t.dat'),
    'curves': Scenario(f'{ONCE} --vary RequestCount=1,4 --vary BlockSize=4K,8K --repeat 2 t.dat'),
    'comparison': Scenario(f'{ONCE} -w100 --vary Prepare=written,sparse --repeat 2 t.dat'),
    'paths': Scenario(f'{ONCE} --vary Path=1,2'),
    'failing': Scenario(f"{ONCE} --repeat 2 --require 'ios>=1M' t.dat", (4,)),
    'search': Scenario(f"{ONCE} --vary BlockSize=4K..32K --require 'ios>=1' --require 'max<1000s' "
                       '--repeat 2 t.dat'),
    'gate': Scenario(f"{ONCE} -o4 --repeat 3 --baseline base.xml --require 'ios~5%' t.dat",
                     baseline='repeat'),
    'one-run-gate': Scenario(f'{ONCE} --repeat 2 --baseline base.xml t.dat', baseline='plain'),
    'hosts': Scenario(f"{ONCE} -w50 --repeat 2 't{{rank}}.dat'", ranks=2),
}


def works(wrapper):
    return (shutil.which(wrapper[0])
            and subprocess.run([*wrapper, 'true'], capture_output=True).returncode == 0)


class Made:
    """Runs each scenario with both programs when it is first asked for. Each leaves r.xml, r.json
    and r.csv in its folder."""

    def __init__(self, folder):
        self.folder, self.pairs = folder, {}

    def inputs(self, name):
        baseline = SCENARIOS[name].baseline
        return {'spans.xml': SPANS, **({'base.xml': self.result(baseline)} if baseline else {})}

    def pair(self, name, attempt=0):
        if (name, attempt) not in self.pairs:
            self.pairs[name, attempt] = unpaused(lambda: self.run(name))
        return self.pairs[name, attempt]

    def run(self, name):
        scenario = SCENARIOS[name]
        folder = Path(tempfile.mkdtemp(prefix=f'{name}.', dir=self.folder))
        if scenario.ranks and not (os.environ.get('WITH_MPI') and shutil.which('mpirun')):
            pytest.skip('MPI is not installed')
        if scenario.wrapper and not works(scenario.wrapper):
            pytest.skip(f'{scenario.wrapper[0]} cannot be used')
        with model_disk.pair(folder, scenario.disk) if scenario.disk else contextlib.nullcontext():
            return both(f'{scenario.line} --out r.xml --out r.json --out r.csv', folder,
                        files=self.inputs(name), ranks=scenario.ranks, wrapper=scenario.wrapper)

    def path(self, name):
        """Of the release's result."""
        return self.pair(name)[0].expect(*SCENARIOS[name].statuses).folder / 'r.xml'

    def result(self, name):
        return self.path(name).read_text()
