"""The cycle under random plans, settings, faults and kills, judged only by what the stand-in saw."""

from collections import Counter
from functools import partial
from itertools import pairwise

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.environment import Environment
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.scheduling import dispatch, gate, throttles
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.watching import watch
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError

from tests.unit.migration.random_nights import GIB, GROUP, PAIR, Night, fits
from tests.unit.migration.stand_in import Killed

NIGHTS, AT_A_TIME = 1500, 100


def hop(each):
    return each.server_id, each.source, each.target


def run_once(night):
    """All the batches of one run, as the role takes them. None if it was killed, or could not begin."""
    cloud, earlier, first = night.cloud, (), len(night.cloud.requests)
    announced = None
    try:
        for _ in range(len(night.plan.moves) + 1):
            before = len(cloud.requests)
            applied = cloud.apply_plan(night.plan, night.limits, earlier=earlier)
            assert announced is None or set(map(hop, cloud.requests[before:])) <= announced
            assert applied.changed or not any(
                cloud.faults.get(r.server_id) != "conflict" for r in cloud.requests[before:]
            )
            if not applied.remaining:
                return applied.result
            earlier, announced = applied.result.moves, {hop(night.plan.moves[step - 1]) for step in applied.next_batch}
        raise AssertionError("the batches do not end")
    except (Killed, CloudError):
        return None
    finally:
        assert max(Counter(map(hop, cloud.requests[first:])).values(), default=0) <= 1, "a second request"


def judge_request(night, request):
    """Load rises only at a request, so what holds then holds at every instant."""
    limits, name, projects = night.limits, request.server_id, night.cloud.projects
    assert request.status == "ACTIVE"
    assert hop(request) in map(hop, night.plan.moves)
    assert night.window_ends is None or request.at < night.window_ends, "outside the window"
    assert night.cancelled_at is None or request.at < night.cancelled_at, "after the cancel"
    # Until Nova has recorded a stranger's migration, no API shows its target.
    unseen = {each.server_id for each in request.others if not each.ours and request.at - each.at <= 3}
    # The last steps of a migration that has ended are no longer load, though the source is still charged.
    flying = [each for each in request.others if each.server_id in request.migrating]
    placed = [each for each in flying if each.server_id not in unseen]
    assert name not in [each.server_id for each in flying]
    assert not (name in GROUP and any(each.server_id in GROUP for each in flying)), "two of one group"
    leaving = {each.server_id for each in request.others if each not in flying and each.source == request.target}
    assert fits(name, request.on_target - unseen - leaving - {name}), "no room, or a foe"
    assert len(flying) < limits.max_parallel
    assert sum(each.source == request.source for each in flying) < limits.max_per_source
    assert sum(each.target == request.target for each in placed) < limits.max_per_target
    assert sum(projects[each.server_id] == projects[name] for each in flying) < (limits.max_per_project or 99)
    assert GIB[name] + sum(GIB[each.server_id] for each in flying) <= (limits.max_gib_in_flight or 99)


def judge_result(night, result, requested):
    cloud = night.cloud
    completed = {hop(record) for record in cloud.records.values() if record.status == "completed"}
    for move in result.moves:
        record = cloud.records.get(move.migration_id)
        if move.outcome == "completed":
            assert (record.status, hop(record)) == ("completed", hop(move)), "a false success"
        elif move.outcome in ("skipped", "not_started"):
            assert hop(move) not in requested
            assert hop(move) not in completed or move.server_id not in cloud.servers or move.code != "run_stopped"
        elif move.code not in ("server_deleted", "state_changed", "power_state_changed") and move.outcome == "failed":
            assert record is None or record.status != "completed"
        assert move.outcome == "completed" or (move.code and move.reason and move.code != "waiting")
    if result.status == "complete":
        assert all(move.outcome == "completed" for move in result.moves)
        for name, target in {move.server_id: move.target for move in result.moves}.items():
            if state := cloud.servers.get(name):
                assert (state.host, state.power_state != "crashed") == (target, True)
                assert state.status == "ACTIVE" or any(f"{name} has moved" in each for each in result.warnings)
    if result.status != "failed":
        assert len({cloud.servers[name].host for name in PAIR if name in cloud.servers}) <= 1, "a pair split unsaid"
        for name in cloud.servers:
            assert len({m.outcome == "completed" for m in result.moves if m.server_id == name}) <= 1, "parked unsaid"


def live_through(seed):
    night = Night(seed)
    cloud, request_migration = night.cloud, night.cloud.request_migration

    def judged(server_id, target):
        count, state = len(cloud.requests), cloud.servers[server_id]
        assert not state.locked
        assert target not in cloud.closed
        try:
            request_migration(server_id, target)
        finally:
            for request in cloud.requests[count:]:
                judge_request(night, request)

    cloud.request_migration = judged
    for attempt in range(night.kills + 3):
        cloud.calls_to_live = night.rng.randint(1, 80) if attempt < night.kills else float("inf")
        first = len(cloud.requests)
        if result := run_once(night):
            judge_result(night, result, set(map(hop, cloud.requests[first:])))
            break
        cloud.clock.sleep(night.rng.choice([0, 2, 30]) if cloud.reachable else 900)
    assert cloud.clock.seconds() < 6000, "a wait is not bounded"
    made = Counter(hop(record) for record in cloud.records.values() if record.status == "completed")
    assert all(made[hop(move)] <= 1 for move in night.plan.moves), "a move was repeated"
    assert all(call == ("force_complete" if night.limits.force_complete else "abort") for call, _ in cloud.remedies)
    assert all(("abort", name) in cloud.remedies for name in cloud.resets), "an ERROR that we did not cause was reset"
    if not night.kills:
        assert all(
            b.at - a.at >= night.limits.start_interval or cloud.faults.get(a.server_id) == "conflict"
            for a, b in pairwise(cloud.requests)
        )
    if not night.troubles and not night.window_ends:
        assert (result.status, len(cloud.requests)) == ("complete", len(night.plan.moves))


@pytest.mark.parametrize("first", range(0, NIGHTS, AT_A_TIME))
def test_every_night_is_safe_and_truly_told(first):
    for seed in range(first, first + AT_A_TIME):
        try:
            live_through(seed)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise


@pytest.mark.parametrize(
    ("owner", "name", "bug"),
    [
        (throttles.Throttles, "allow", lambda *_: True),
        (dispatch.Dispatcher, "observe_others", lambda *_: None),
        (gate.Gate, "fits_window", lambda *_: True),
        (Environment, "cancelled", property(lambda _: lambda: False, lambda *_: None)),
        (watch, "Ending", partial(lambda ending, *_, **__: ending, watch.Ending("completed"))),
    ],
)
def test_a_planted_bug_is_caught(monkeypatch, owner, name, bug):
    monkeypatch.setattr(owner, name, bug)
    with pytest.raises(AssertionError):
        for seed in range(NIGHTS):
            live_through(seed)
