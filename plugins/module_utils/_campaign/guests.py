"""Stopping the servers that cannot leave a host, and starting those again, and no others."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import takewhile

from .._migration.clock import Clock
from .._migration.compute import ServerState
from .._model.errors import CloudError, abridge
from .._openstack.connection import ApiError, Cloud
from .._openstack.migrations import NovaCompute, understood
from .._openstack.paging import Json
from .record import Record

_POLL_SECONDS = 1


class Guests:
    def __init__(self, cloud: Cloud, record: Record, seconds: float, say: Callable[[str], None], clock: Clock) -> None:
        self._nova, self._compute, self._record = cloud.compute, NovaCompute(cloud), record
        self._seconds, self._say, self._clock = seconds, say, clock

    def stop(self, ids: Collection[str]) -> None:
        """Each is recorded first, so that a kill cannot leave one stopped and forgotten."""
        for server_id in ids:
            if not (state := self._compute.server(server_id)) or state.status != "ACTIVE" or state.task_state:
                continue
            self._record.note_stop(server_id, next(self._actions(server_id), {}).get("request_id", "none"))
            self._say(f"Stopping the server {server_id} on {state.host}.")
            try:
                self._nova.post(f"/servers/{server_id}/action", {"os-stop": None})
            except ApiError as error:
                if error.status not in (404, 409):
                    raise
                self._record.note_stop(server_id, None)  # its owner was quicker
        self._at_rest(ids)

    def start(self, but_not_on: Collection[str]) -> None:
        """Start and verify all that the campaign has stopped, except on the hosts that are still being serviced."""
        ids = [each for each in self._record.stopped if not self._is_on(each, but_not_on)]
        ours = {each: state for each, state in self._at_rest(ids).items() if self._is_ours(each)}
        for server_id, state in ours.items():
            if state.status == "SHUTOFF" and not state.task_state:
                self._say(f"Starting the server {server_id} on {state.host}.")
                try:
                    self._nova.post(f"/servers/{server_id}/action", {"os-start": None})
                except ApiError as error:  # the others must still be started
                    self._say(str(error))
        failed = {each: state for each, state in self._at_rest(ours).items() if not self._runs(each, state)}
        for server_id in ids:
            if server_id not in failed:
                self._record.note_stop(server_id, None)
        if failed:
            names = abridge(f"{each} ({state.status} on {state.host})" for each, state in failed.items())
            raise CloudError(
                f"The campaign stopped these servers, and they do not run again: {names}. "
                "Start them with 'openstack server start', and run the campaign again."
            )

    def _is_on(self, server_id: str, hosts: Collection[str]) -> bool:
        return bool((state := self._compute.server(server_id)) and state.host in hosts)

    def _is_ours(self, server_id: str) -> bool:
        """Not if our stop never arrived, or if its owner has started it and stopped it again since."""
        before = self._record.stopped[server_id]
        since = takewhile(lambda each: each["request_id"] != before, self._actions(server_id))
        return sum(each["action"] == "stop" for each in since) == 1

    def _runs(self, server_id: str, state: ServerState) -> bool:
        """Not while a slow stop is still on its way."""
        is_active = state.status == "ACTIVE" and state.power_state == "running" and not state.task_state
        return is_active and self._compute.guest_runs(server_id) is not False

    def _at_rest(self, ids: Iterable[str]) -> dict[str, ServerState]:
        """Those that exist, once their tasks have ended or the time is up."""
        deadline = self._clock.seconds() + self._seconds
        while True:
            states = {each: state for each in ids if (state := self._compute.server(each))}
            if not any(state.task_state for state in states.values()) or self._clock.seconds() >= deadline:
                return states
            self._clock.sleep(_POLL_SECONDS)

    def _actions(self, server_id: str) -> Iterator[Json]:
        """Newest first."""
        with understood(f"the actions of {server_id}"):
            yield from self._nova.pages(f"/servers/{server_id}/os-instance-actions", "instanceActions")
