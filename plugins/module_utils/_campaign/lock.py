"""One run of a campaign at a time. A second one would enable and fill a host that the first is still rebooting."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from .._model.errors import CloudError, EvenkeelError
from .._openstack.api import Api
from .._openstack.fingerprints import fingerprint
from .._openstack.migrations import understood
from .record import Record

# Nothing renews the lock during the moves or the operator's tasks, so it must outlast the longest of them.
_HOURS = 12
_RENEW_AFTER = timedelta(minutes=10)


def this_machine() -> str:
    """The same only where a process id means the same. Containers can share a host name."""
    marks = [socket.gethostname()]
    with suppress(OSError):
        marks += [Path("/proc/sys/kernel/random/boot_id").read_text(), os.readlink("/proc/self/ns/pid")]  # noqa: PTH115
    return fingerprint(marks)


class Lock:
    def __init__(self, compute: Api, name: str, machine: str, pid: int, has_ended: Callable[[int], bool]) -> None:
        """`pid` is the playbook's, or 0 if that is unknown."""
        self._compute, self._name, self._machine, self._has_ended = compute, name, machine, has_ended
        self.runner = f"{machine}-{pid}"

    def is_another_here(self, runner: str) -> bool:
        """Whether that is another playbook, and still runs on this machine."""
        return runner != self.runner and bool(pid := self._local_pid(runner)) and not self._has_ended(pid)

    def refuse_others(self) -> None:
        for runner, (at, host) in self._runs(self._record()).items():
            is_recent = runner != self.runner and self._compute.now() - at < timedelta(hours=_HOURS)
            if self.is_another_here(runner) if self._local_pid(runner) else is_recent:
                raise EvenkeelError(
                    f"The campaign {self._name} has another run, on {host}, last seen at {at:%Y-%m-%d %H:%M} UTC. "
                    "Wait until it ends. If you are sure that it was killed, run once with maintenance_action=unlock."
                )

    def take(self) -> None:
        """Nova cannot compare and set. So each run writes its own key first, and then looks for others."""
        (record := self._record()).open()
        self._renew(record)
        with self._released_on_failure():
            ended = self._record().runs.keys() - {self.runner}
            self.refuse_others()
            record.note_runs(dict.fromkeys(ended))

    def keep(self) -> None:
        if not (own := self._runs(record := self._record()).get(self.runner)):
            raise EvenkeelError(
                f"The campaign {self._name} was unlocked, closed or taken over by another run, so this run stops."
            )
        if self._compute.now() - own[0] >= _RENEW_AFTER:
            self._renew(record)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """For one step. A step that fails ends the run."""
        self.keep()
        with self._released_on_failure():
            yield

    def release(self) -> None:
        if self.runner in (record := self._record()).runs:
            record.note_runs({self.runner: None})

    @contextmanager
    def _released_on_failure(self) -> Iterator[None]:
        try:
            yield
        except EvenkeelError:
            with suppress(CloudError):
                self.release()
            raise

    def _record(self) -> Record:
        return Record(self._compute, self._name)

    def _renew(self, record: Record) -> None:
        record.note_runs({self.runner: f"{self._compute.now().isoformat()} {socket.gethostname()[:200]}"})

    def _runs(self, record: Record) -> dict[str, tuple[datetime, str]]:
        with understood(f"the runs of the campaign {self._name}"):
            entries = {runner: value.partition(" ") for runner, value in record.runs.items()}
            return {runner: (datetime.fromisoformat(at), host) for runner, (at, _, host) in entries.items()}

    def _local_pid(self, runner: str) -> int:
        machine, _, pid = runner.rpartition("-")
        return int(pid) if machine == self._machine and pid.isdecimal() else 0
