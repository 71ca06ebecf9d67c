"""The model disk of tests/support, which logs every request and has faults on demand."""
import contextlib
import subprocess

import pytest

from programs import BUILD, PATIENCE_S

TOOL = BUILD / 'tests/model-disk'


class Disk:
    def __init__(self, mount_point, server):
        self.mount_point, self.server = mount_point, server

    def stop(self):
        """Fails every request that is still unanswered, and unmounts."""
        self.server.terminate()
        self.server.wait(PATIENCE_S)

    def requests(self):
        """'write 4096 512' for each, in order of arrival."""
        log = subprocess.run([TOOL, '--print', f'{self.mount_point}.log'],
                             check=True, capture_output=True, text=True).stdout
        return [' '.join(line.split()[2:5]) for line in log.splitlines()]


@contextlib.contextmanager
def mounted(folder, options):
    if not TOOL.exists():
        pytest.skip('the model disk needs the packages check and libfuse3-dev')
    folder.mkdir(parents=True, exist_ok=True)
    with subprocess.Popen([TOOL, '--size', '1M', *options.split(), folder / 'm'], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        disk = Disk(folder / 'm', server)
        try:
            answer = server.stdout.readline().strip()
            if answer != 'ready':
                pytest.skip(f'FUSE cannot be used: {answer}')
            yield disk
        finally:
            disk.stop()


@contextlib.contextmanager
def pair(folder, options):
    """A disk for each program, as m/disk in the folder that both() gives it."""
    with mounted(folder / 'old', options) as old, mounted(folder / 'new', options) as new:
        yield old, new
