"""Stopped servers, which leave a host to drain by cold migration."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan

from tests.unit.migration.stand_in import START, Killed, StandIn, outcomes, problems, started

FIGURES = dict.fromkeys(("violations", "vcpu_deviation", "memory_deviation_gib", "hosts_in_use"), 0)


def drain(cloud, check_only=False, **limits):
    """Moves every server of A to B."""
    moves = [
        {"server_id": name, "source": "A", "target": "B", "kind": "cold" if name in cloud.stopped else "live"}
        for name, host in cloud.placement.items()
        if host == "A"
    ]
    policy = {"drain": ["A"], "drain_stopped": True}
    plan = {"moves": moves, "policy": policy, "created_at": START, "cloud": {"id": "here"}, "before": FIGURES}
    return cloud.apply_plan(read_plan(plan), Limits(poll_interval=1, **limits), check_only=check_only)


def stopped(fault=None, **settings):
    return StandIn({"s": "A"}, stopped="s", faults={"s": fault}, **settings)


def is_done(cloud):
    server, (record,) = cloud.servers["s"], cloud.records.values()
    return (server.host, server.status, record.status, cloud.holding) == ("B", "SHUTOFF", "confirmed", {})


@pytest.mark.parametrize("fault", [None, "auto_confirm", "lost_reply"])
def test_a_cold_move_is_completed_once_confirmed_and_released(fault):
    cloud = stopped(fault)
    result = drain(cloud).result
    assert (result.status, is_done(cloud), cloud.calls["confirm_migration"]) == ("complete", True, 1)

    again = drain(cloud)
    assert (outcomes(again), again.changed, again.result.warnings) == (["completed"], False, ())


@pytest.mark.parametrize(
    ("fault", "outcome", "code", "goes_on"),
    [
        ("refused", "failed", "refused", True),
        ("rollback", "failed", "migration_failed", True),
        ("reverted", "failed", "cancelled", True),
        ("post", "failed", "server_error", False),
        ("leak", "failed", "allocation_left", False),
        ("endless", "unknown", "timeout", False),
        ("unconfirmable", "unknown", "unconfirmed", False),
    ],
)
def test_each_bad_ending_has_its_code_and_nothing_is_aborted(fault, outcome, code, goes_on):
    cloud = StandIn({"s": "A", "t": "A"}, stopped="st", faults={"s": fault})
    first, second = drain(cloud, max_failures=1, force_complete=True).result.moves
    assert (first.outcome, first.code, second.outcome == "completed", cloud.remedies) == (outcome, code, goes_on, [])


def test_the_deadline_counts_the_disks_and_a_late_move_is_confirmed_by_the_next_run():
    small, large = stopped(seconds={"s": 1100}), stopped(seconds={"s": 1100})
    large.change("s", disk_gb=10)
    assert (outcomes(drain(small)), outcomes(drain(large))) == (["timeout"], ["completed"])
    assert (outcomes(drain(small)), is_done(small)) == (["completed"], True)


@pytest.mark.parametrize("pause", [0, 600])
@pytest.mark.parametrize("seconds", range(1, 36))
def test_a_kill_at_any_phase_repeats_nothing_and_still_confirms(seconds, pause):
    cloud = stopped()
    cloud.kill_after(seconds)
    with pytest.raises(Killed):
        drain(cloud)
    cloud.clock.sleep(pause)

    confirmations = cloud.calls["confirm_migration"]
    assert (problems(drain(cloud, check_only=True)), cloud.calls["confirm_migration"]) == ([], confirmations)
    assert (drain(cloud).result.status, is_done(cloud), started(cloud)) == ("complete", True, ["s"])


@pytest.mark.parametrize("seconds", [0, 5])
def test_a_server_that_its_owner_has_started_is_not_moved_cold(seconds):
    cloud = StandIn({"a": "A", "s": "A"}, stopped="s")
    cloud.clock.after(seconds, lambda: cloud.change("s", status="ACTIVE"))
    cloud.clock.sleep(0)
    applied = drain(cloud)
    assert [move.outcome for move in applied.result.moves] == ["completed", "skipped"]
    assert (started(cloud), problems(applied)) == (["a"], ["drain_unfinished"])


def test_a_server_that_its_owner_has_stopped_is_not_moved_live():
    cloud = StandIn({"a": "A", "b": "A"})
    cloud.clock.after(5, lambda: cloud.change("b", status="SHUTOFF"))
    assert (outcomes(drain(cloud)), started(cloud)) == (["completed", "server_state"], ["a"])


def test_a_cold_move_holds_its_slots_until_the_source_is_released():
    cloud = StandIn({"s": "A", "a": "A"}, stopped="s")
    assert (drain(cloud).result.status, [each.others for each in cloud.requests]) == ("complete", [[], []])


def test_anothers_cold_migration_counts_while_it_copies_and_is_never_confirmed():
    cloud = StandIn({"a": "A", "x": "C"}, seconds={"x": 100})
    cloud.migrate_cold("x", "B")
    cloud.clock.sleep(10)
    assert outcomes(drain(cloud)) == ["completed"]
    assert (cloud.requests[0].at > 100, cloud.servers["x"].status) == (True, "VERIFY_RESIZE")


def test_a_cold_migration_to_another_host_is_not_adopted():
    cloud = stopped()
    cloud.migrate_cold("s", "C")
    cloud.clock.sleep(100)
    assert (drain(cloud).result.moves[0].outcome, cloud.calls["confirm_migration"]) == ("skipped", 0)
