"""Chooses cases by ONLY, and holds the fixtures that several files share."""
import contextlib
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

import model_disk
import scenarios


def pytest_configure():
    """The programs would inherit a signal that is ignored, as in a shell's background job."""
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    words = os.environ.get('ONLY', '').split()
    for word in words:
        if not any(word in name_of(item) for item in items):
            raise pytest.UsageError(f"ONLY: no case's name contains '{word}'")
    if words:
        items[:] = [item for item in items if any(word in name_of(item) for word in words)]
    # These judge what the others have exercised.
    items.sort(key=lambda item: name_of(item).startswith('coverage_test'))


def name_of(item):
    return item.nodeid.split('tests/compat/', 1)[-1]


@pytest.fixture
def folder(request, tmp_path_factory):
    """Data files are removed afterwards. The rest stays until the next session, to be looked at."""
    name = re.sub(r'\W+', '_', request.node.name)[:40]
    path = Path(tempfile.mkdtemp(prefix=f'{name}.', dir=tmp_path_factory.getbasetemp()))
    yield path
    for file in path.rglob('*.dat'):
        file.unlink()


@pytest.fixture(scope='session')
def made(tmp_path_factory):
    return scenarios.Made(tmp_path_factory.mktemp('scenarios'))


@pytest.fixture
def disks(folder):
    """Call it to give each program a model disk, as m/disk in its folder."""
    with contextlib.ExitStack() as stack:
        yield lambda options='': stack.enter_context(model_disk.pair(folder, options))


@pytest.fixture(scope='session')
def xmllint():
    if not shutil.which('xmllint'):
        pytest.skip('xmllint is not installed (package libxml2-utils)')
