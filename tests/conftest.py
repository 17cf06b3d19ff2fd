import contextlib
import os
from pathlib import Path

import pytest

from tests.ansible_run import Playbook
from tools.lab import Lab
from tools.lab.proxy import Proxy

collect_ignore = ["guests", "kubernetes"]  # make test-guests and make test-kubernetes name them


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A lab of 8 hosts, holding whatever the last test left.

    EVENKEEL_LAB names a running one to use instead, and EVENKEEL_LAB_MAX_VERSION caps its compute API.
    """
    with contextlib.ExitStack() as stack:
        if folder := os.environ.get("EVENKEEL_LAB"):
            lab = Lab.attach(Path(folder))
        else:
            lab = Lab.start(tmp_path_factory.mktemp("lab"))
            stack.callback(lab.stop)
        if newest := os.environ.get("EVENKEEL_LAB_MAX_VERSION"):
            lab = stack.enter_context(Proxy(lab, newest)).lab
        yield lab


@pytest.fixture
def proxy(lab):
    """A proxy before the lab, with no rule and no cap yet. Only what uses its `env` or `options` goes through it."""
    with Proxy(lab) as started:
        yield started


@pytest.fixture
def playbook(tmp_path):
    """Runs the real ansible-playbook in tmp_path."""
    return Playbook(tmp_path)
