import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.guests.cloud import Cloud
from tools.lab import WITH_GUESTS, Lab


@pytest.fixture(scope="session")
def lab(request):
    """A lab with real guests. EVENKEEL_GUEST_LAB names a running one to use instead."""
    if running := os.environ.get("EVENKEEL_GUEST_LAB"):
        yield Lab.attach(Path(running))
        return
    folder = Path(tempfile.mkdtemp(prefix="lab-"))  # pytest's own folders are too long for QEMU's sockets
    with contextlib.ExitStack() as stack:
        lab = Lab.start(folder, WITH_GUESTS)
        stack.callback(lab.stop)
        yield lab
    if not request.session.testsfailed:  # else its logs are wanted
        shutil.rmtree(folder)


@pytest.fixture
def cloud(lab, playbook):
    print(f"The lab's logs are in {lab.state.folder}")
    lab.reset()
    return Cloud(lab, playbook)
