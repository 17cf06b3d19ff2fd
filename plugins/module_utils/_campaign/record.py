"""What a campaign has done, kept in Nova as the metadata of an aggregate.

The aggregate has no hosts. Filters read only the aggregates that a host is in, and prefilters only keys of their own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Literal

from .._model.errors import InputError
from .._openstack.api import Api
from .._openstack.fingerprints import fingerprint
from .._openstack.migrations import understood
from .._openstack.services import our_reason

# begun: the operator's tasks may have started. serviced: they have ended well. done: the checks have passed too.
# put_back: serviced, and then enabled by someone else, so that it must be emptied again for its check.
Stage = Literal["begun", "serviced", "put_back", "done"]

# Saved campaigns depend on these texts.
_PREFIX, _HOST, _STOPPED, _RUN = "evenkeel-campaign-", "host:", "stopped:", "run:"
ANY_REASON = our_reason("campaign") + " "
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_FITS_KEY = re.compile(r"[a-z0-9_.-]{1,200}")  # Nova's database may ignore case


def campaign_names(compute: Api) -> list[str]:
    with understood("the aggregates"):
        names = (each["name"] for each in compute.get("/os-aggregates")["aggregates"])
        return sorted(name.removeprefix(_PREFIX) for name in names if name.startswith(_PREFIX))


class Record:
    def __init__(self, compute: Api, name: str | None) -> None:
        """With no name, it is empty."""
        if name and not _NAME.fullmatch(name):
            raise InputError(f"campaign: {name!r} cannot be a name. Use up to 100 letters, digits, '.', '_' and '-'.")
        self._compute, self.name = compute, name or ""
        self.reason = ANY_REASON + self.name  # of the hosts that it has disabled
        self._path, self._metadata = "", dict[str, str]()
        self._read()

    @property
    def exists(self) -> bool:
        return bool(self._path)

    def hosts(self, *stages: Stage) -> list[str]:
        entries = (value.partition(" ") for key, value in self._metadata.items() if key.startswith(_HOST))
        return sorted(host for stage, _, host in entries if stage in stages)

    @property
    def stopped(self) -> dict[str, str]:
        """Each server that the campaign must start again, with the id of its last action before the stop."""
        return self._under(_STOPPED)

    @property
    def runs(self) -> dict[str, str]:
        """See `lock`."""
        return self._under(_RUN)

    def open(self) -> None:
        if not self.exists:
            self._compute.post("/os-aggregates", {"aggregate": {"name": _PREFIX + self.name}})
            self._read()

    def close(self) -> None:
        self._compute.delete(self._path)

    def note_hosts(self, hosts: Iterable[str], stage: Stage | None) -> None:
        """None takes the notes back."""
        keys = {host: _HOST + (host if _FITS_KEY.fullmatch(host) else fingerprint([host])) for host in hosts}
        self._write({key: stage and f"{stage} {host}" for host, key in keys.items()})

    def note_runs(self, runs: Mapping[str, str | None]) -> None:
        self._write({_RUN + runner: value for runner, value in runs.items()})

    def note_stop(self, server_id: str, last_action: str | None) -> None:
        """None takes the note back."""
        self._write({_STOPPED + server_id: last_action})

    def _under(self, prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): value for key, value in self._metadata.items() if key.startswith(prefix)}

    def _read(self) -> None:
        with understood("the aggregates"):
            for each in self._compute.get("/os-aggregates")["aggregates"] if self.name else ():
                if each["name"] == _PREFIX + self.name:
                    self._path, self._metadata = f"/os-aggregates/{each['id']}", dict(each["metadata"] or {})

    def _write(self, changes: Mapping[str, str | None]) -> None:
        if not changes:
            return
        if not self.exists:
            raise InputError(f"The campaign {self.name} was closed during this run, so the run cannot go on.")
        self._compute.post(f"{self._path}/action", {"set_metadata": {"metadata": changes}})
        self._metadata = {key: value for key, value in {**self._metadata, **changes}.items() if value is not None}
