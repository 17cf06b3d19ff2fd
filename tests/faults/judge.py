"""What must hold after every case, judged from Nova's own records and the proxy's log."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import MoveResult, Result

from tools.lab.admin import HOST
from tools.lab.client import Json
from tools.lab.exchanges import Request
from tools.lab.failures import FAIL_KEY

_FAILED = ("error", "failed", "cancelled")
_ENDED = ("completed", *_FAILED)
POWER_STATE, _RUNNING = "OS-EXT-STS:power_state", 1


@dataclass(frozen=True)
class Evidence:
    servers: Mapping[str, Json]  # by id
    records: Sequence[Json]  # the migrations since the case began
    foreign: Collection[str]  # the servers that the test itself migrated
    writes: Sequence[Request]  # all but reads, to Nova and Placement

    def records_of(self, move: MoveResult) -> list[Json]:
        return [
            each
            for each in self.records
            if (each["instance_uuid"], each["source_compute"]) == (move.server_id, move.source)
            and each["dest_compute"] in (None, move.target)
        ]

    def requests_for(self, move: MoveResult) -> list[Request]:
        return [each for each in self.writes if _asked(each) == (move.server_id, move.target)]


def judge(result: Result, evidence: Evidence, throttles: Limits | None) -> None:
    """Without `throttles`, for two runs at once, those are not judged."""
    _only_planned_requests_once_each(result, evidence)
    _no_server_harmed(evidence)
    for move in result.moves:
        _outcome_is_true(move, evidence)
    _status_is_true(result, evidence)
    if throttles:
        _throttles_held(evidence, throttles)


def _asked(request: Request) -> tuple[str, str] | None:
    if b"os-migrateLive" not in request.body:
        return None
    return request.path.split("/")[-2], request.json()["os-migrateLive"]["host"]


def _was_turned_away(request: Request) -> bool:
    return 400 <= (request.status or 0) < 500


def _only_planned_requests_once_each(result: Result, evidence: Evidence) -> None:
    for request in evidence.writes:
        if _asked(request):
            assert _asked(request) in {(move.server_id, move.target) for move in result.moves}, "not in the plan"
            assert "force" not in request.json()["os-migrateLive"]
        elif b"os-resetState" in request.body:
            assert any(move.aborted and move.server_id in request.path for move in result.moves), "not our ERROR"
        else:
            ours = {move.server_id for move in result.moves}.difference(evidence.foreign)
            assert any(f"/servers/{each}/migrations/" in request.path for each in ours), f"a stray {request.path}"
    for move in result.moves:
        accepted = [each for each in evidence.requests_for(move) if each.forwarded and not _was_turned_away(each)]
        assert len(accepted) <= 1, f"requested twice: {move}"
        if move.server_id in evidence.servers:  # Nova hides a deleted server's records
            assert len(evidence.records_of(move)) == len(accepted), f"Nova's records differ from the log: {move}"


def _no_server_harmed(evidence: Evidence) -> None:
    for server in evidence.servers.values():
        if server["metadata"].get(FAIL_KEY) not in ("broken_copy", "crash", "post"):
            assert server["status"] in ("ACTIVE", "MIGRATING"), f"{server['name']} is {server['status']}"


def _outcome_is_true(move: MoveResult, evidence: Evidence) -> None:
    records = [(each["uuid"], each["status"]) for each in evidence.records_of(move)]
    server = evidence.servers.get(move.server_id)
    if move.outcome == "completed":
        assert records == [(move.migration_id, "completed")], f"a false success: {move}"
    elif move.outcome in ("skipped", "not_started"):
        assert not records, f"it did start: {move}"
    elif move.outcome == "unknown":
        assert evidence.requests_for(move), f"it was never requested: {move}"
    elif move.code == "server_deleted":
        assert server is None, f"it still exists: {move}"
    elif move.code == "power_state_changed":
        assert server and server[POWER_STATE] != _RUNNING, f"its guest runs: {move}"
    elif move.code == "request_refused":
        assert any(map(_was_turned_away, evidence.requests_for(move))), f"it was not refused: {move}"
    else:
        assert records in [[(move.migration_id, status)] for status in _FAILED], f"a false failure: {move}"
        assert server and (move.host, move.server_status) == (server[HOST], server["status"]), move


def _status_is_true(result: Result, evidence: Evidence) -> None:
    outcomes = {move.outcome for move in result.moves}
    if result.problems or "failed" in outcomes:
        assert result.status == "failed"
    else:
        assert (result.status == "complete") == (outcomes == {"completed"} and result.ended_at is not None)
    for server_id, move in {move.server_id: move for move in result.moves}.items():
        if move.outcome == "completed":
            server = evidence.servers[server_id]
            found = server[HOST], server["status"], server[POWER_STATE]
            assert found == (move.target, "ACTIVE", _RUNNING), f"a false success: {move}"


def _throttles_held(evidence: Evidence, limits: Limits) -> None:
    """As each of our migrations began, counting those of others."""
    for record in evidence.records:
        if record["instance_uuid"] in evidence.foreign:
            continue
        began = record["created_at"]
        flying = [
            each
            for each in evidence.records
            if each["created_at"] <= began and (each["status"] not in _ENDED or began < each["updated_at"])
        ]
        assert len(flying) <= limits.max_parallel, f"too many at once: {flying}"
        for key, limit in (("source_compute", limits.max_per_source), ("dest_compute", limits.max_per_target)):
            hosts = Counter(each[key] for each in flying if each[key])
            assert hosts[record[key]] <= limit, f"too many with one {key}: {flying}"
