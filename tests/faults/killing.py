"""SIGKILL for a run that the test started, at a request of the test's choosing."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from tools.lab.exchanges import Action, Forward, Request

from .case import Case

_ROOT = Path(__file__).parents[2]


def kill(result_file: Path, *, forwarded: bool = False) -> Action:
    """Kill the child whose command names the folder of `result_file`, and its descendants, before any reply."""

    def act(request: Request, forward: Forward) -> None:
        if forwarded:
            forward()
        (root,) = (pid for pid in _children(os.getpid()) if os.fsencode(result_file.parent) in _command(pid))
        for pid in _family(root):  # as when its container goes: Ansible's workers have sessions of their own
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    return act


def run_until_killed(case: Case, result_file: Path) -> None:
    job = json.dumps({"plan": case.plan, "settings": case.settings, "options": case.options})
    command = [sys.executable, "-m", "tests.faults.runs", str(result_file)]
    done = subprocess.run(command, input=job, text=True, cwd=_ROOT, timeout=180, check=False)
    assert done.returncode == -signal.SIGKILL


def _command(pid: int) -> bytes:
    return Path(f"/proc/{pid}/cmdline").read_bytes()


def _family(pid: int) -> list[int]:
    return [pid, *(each for child in _children(pid) for each in _family(child))]


def _children(parent: int) -> list[int]:
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):  # it has just ended
            if f"\nPPid:\t{parent}\n".encode() in status.read_bytes():
                found.append(int(status.parent.name))
    return found
