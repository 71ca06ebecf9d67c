"""Fixtures that the whole session shares."""
import tempfile
from pathlib import Path

import pytest

import chromium
import samples


@pytest.fixture(scope='session')
def results():
    with tempfile.TemporaryDirectory(prefix='reports-', dir=samples.BUILD) as folder:
        yield samples.Results(Path(folder))


@pytest.fixture(scope='session')
def browser():
    if not chromium.find():
        pytest.skip('Chromium is not installed')
    opened = chromium.Browser()
    yield opened
    opened.close()
