"""Noticing that the operator has cancelled the job."""

from __future__ import annotations

import os
import signal
import subprocess
from pathlib import Path

from ..._migration.clock import Clock
from ..._model.errors import EvenkeelError

CANCEL_OPTIONS = {"playbook_pid": {"type": "int"}}


class Cancellation:
    """Call it to ask. From its creation, a signal no longer ends the process, so that the result can be saved."""

    def __init__(self, playbook_pid: int | None) -> None:
        self._pid, self._cancelled = playbook_pid, False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._note)

    def __call__(self) -> bool:
        # No signal comes after ansible-runner's cancel, nor on ansible-core 2.16 when only the playbook is told.
        if not self._cancelled and self._pid and has_ended(self._pid):
            self._cancelled = True
        return self._cancelled

    def _note(self, *_: object) -> None:
        self._cancelled = True


class ClockUntilCancelled(Clock):
    """A module outlives a cancelled job, and must not go on to enable a host."""

    def __init__(self, cancelled: Cancellation) -> None:
        self._cancelled = cancelled

    def sleep(self, seconds: float) -> None:
        super().sleep(seconds)
        if self._cancelled():
            raise EvenkeelError("The job was cancelled, so nothing was enabled. Run it again.")


def has_ended(pid: int) -> bool:
    """A zombie has ended too: whoever killed it may never collect it."""
    if _state(pid) in ("Z", "X"):
        return True
    try:
        os.kill(pid, 0)
    except OSError as error:  # another user's process, under become, is alive
        return isinstance(error, ProcessLookupError)
    return False


def _state(pid: int) -> str:
    try:
        if Path("/proc/self/stat").exists():
            return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1].decode()
        listed = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False)
    except OSError:
        return ""
    return listed.stdout.strip()[:1]
