import os
from pathlib import Path

import pytest

from tests.ansible_run import Playbook
from tests.lab import Lab


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A lab of 8 hosts, holding whatever the last test left. EVENKEEL_LAB names a running one to use instead."""
    if folder := os.environ.get("EVENKEEL_LAB"):
        yield Lab.attach(Path(folder))
        return
    started = Lab.start(tmp_path_factory.mktemp("lab"))
    yield started
    started.stop()


@pytest.fixture
def playbook(tmp_path):
    """Runs the real ansible-playbook in tmp_path."""
    return Playbook(tmp_path)
