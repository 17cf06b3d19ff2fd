"""Stalls, deadlines and Nova's queue; what our abort or force-complete does, and how its harm is undone."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.compute import RequestRefused, TransferProgress
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.text.result_text import digest, headline

from tests.unit.migration.stand_in import StandIn, outcomes

GIB = 2**30


@pytest.mark.parametrize(
    ("fault", "force", "ending", "code", "host"),
    [
        ("stall", False, "failed", "stalled", "A"),
        ("stall", True, "completed", None, "B"),
        (None, False, "failed", "timeout", "A"),
        (None, True, "completed", None, "B"),
        ("deaf", False, "unknown", "timeout", "A"),
    ],
)
def test_a_stall_or_a_deadline_is_ended_once_and_believed_only_when_seen(fault, force, ending, code, host):
    cloud = StandIn({"a": "A"}, faults={"a": fault}, seconds={"a": 5000})
    (move,) = cloud.apply(["a A B"], force_complete=force).result.moves
    assert (move.outcome, move.code, move.host) == (ending, code, host)
    assert (move.forced, move.aborted) == (force, ending == "failed")
    assert cloud.remedies == [("force_complete" if force else "abort", "a")]
    assert (cloud.clock.seconds() < 600) == (fault == "stall")


@pytest.mark.parametrize("errs", [True, False])
def test_an_abort_leaves_the_server_active_on_any_nova_and_the_run_can_go_on(errs):
    cloud = StandIn({"a": "A", "b": "A"}, faults={"a": "stall"}, errs_after_abort=errs)
    applied = cloud.apply(["a A B", "b A C"], max_failures=1)
    move = applied.result.moves[0]
    assert (outcomes(applied), cloud.servers["a"].status) == (["stalled", "completed"], "ACTIVE")
    assert (move.aborted, move.state_restored, move.server_status, cloud.resets) == (True, errs, "ACTIVE", ["a"] * errs)
    assert "Evenkeel aborted it" in move.reason
    assert "live_migration_downtime_delay" in move.reason
    assert digest(applied.result)["state_restored"] == errs


def refuse(*_):
    raise CloudError("HTTP 403")


def begin_a_reboot(cloud):
    def guest_runs(server_id):
        cloud.change("a", task_state="rebooting_hard")
        return True

    cloud.guest_runs = guest_runs


@pytest.mark.parametrize(
    ("spoil", "settings", "words"),
    [
        (lambda cloud: None, {"restore_after_abort": False}, "restore_after_abort is off"),
        (lambda cloud: cloud.change("a", status="PAUSED"), {}, "was not ACTIVE"),
        (lambda cloud: cloud.dead.add("a"), {}, "not seen to run"),
        (lambda cloud: vars(cloud).update(guest_runs=lambda _: None), {}, "not seen to run"),
        (lambda cloud: vars(cloud).update(is_charged_only_to=lambda *_: False), {}, "Placement"),
        (lambda cloud: vars(cloud).update(holds_allocation=lambda _: True), {}, "Placement"),
        (lambda cloud: cloud.clock.after(99, lambda: cloud.change("a", host="B")), {}, "not idle on A"),
        (begin_a_reboot, {}, "not idle on A"),
        (lambda cloud: vars(cloud).update(set_active=refuse), {}, "had no effect (HTTP 403)"),
    ],
)
def test_a_server_stays_in_error_unless_every_condition_holds_and_then_the_run_stops(spoil, settings, words):
    cloud = StandIn({"a": "A", "b": "A"}, faults={"a": "stall"})
    spoil(cloud)
    applied = cloud.apply(["a A B", "b A C"], max_failures=9, **settings)
    move = applied.result.moves[0]
    assert (outcomes(applied), cloud.resets) == (["stalled", "run_stopped"], [])
    assert (move.aborted, move.state_restored, move.server_status, words in move.reason) == (True, False, "ERROR", True)


def test_an_error_after_an_abort_that_nova_dropped_is_not_ours_to_undo():
    cloud = StandIn({"a": "A"}, faults={"a": "broken_copy"}, seconds={"a": 100})
    cloud.abort = lambda migration: None
    (move,) = cloud.apply(["a A B"], move_timeout=60, move_timeout_per_gib=0).result.moves
    assert (move.code, move.aborted, cloud.resets) == ("server_error", False, [])


def test_another_operators_abort_is_not_ours_to_undo():
    cloud = StandIn({"a": "A"}, seconds={"a": 500})
    cloud.clock.after(60, lambda: cloud.abort(cloud.records["a/1"]))
    assert (outcomes(cloud.apply(["a A B"])), cloud.resets) == (["server_error"], [])


def test_an_abort_whose_reply_was_lost_is_still_ours():
    cloud = StandIn({"a": "A"}, faults={"a": "stall"})
    abort = cloud.abort
    cloud.abort = lambda migration: abort(migration) or refuse()
    (move,) = cloud.apply(["a A B"]).result.moves
    assert (move.code, move.state_restored, len(cloud.remedies)) == ("stalled", True, 1)


def test_nor_is_one_that_follows_our_own_refused_abort():
    cloud = StandIn({"a": "A"}, faults={"a": "stall"})
    abort = cloud.abort

    def forbid(migration):
        raise RequestRefused("HTTP 403")

    cloud.abort = forbid
    cloud.clock.after(120, lambda: abort(cloud.records["a/1"]))
    (move,) = cloud.apply(["a A B"], stall_timeout=30).result.moves
    assert (move.code, move.aborted, cloud.resets) == ("server_error", False, [])


def test_a_force_complete_whose_reply_was_lost_is_reported():
    cloud = StandIn({"a": "A"}, faults={"a": "stall"})
    force = cloud.force_complete
    cloud.force_complete = lambda migration: force(migration) or refuse()
    (move,) = cloud.apply(["a A B"], force_complete=True).result.moves
    assert (move.outcome, move.forced) == ("completed", True)


@pytest.mark.parametrize(("force", "ending"), [(True, "completed"), (False, "timeout")])
def test_a_request_that_came_before_the_copy_is_made_again(force, ending):
    cloud = StandIn({"a": "A"}, faults={"a": "slow_start"})
    assert (outcomes(cloud.apply(["a A B"], force_complete=force)), len(cloud.remedies)) == ([ending], 2)


def test_a_forced_move_says_so():
    cloud = StandIn({"a": "A"}, faults={"a": "stall"})
    result = cloud.apply(["a A B"], force_complete=True).result
    assert headline(result).endswith("Forced to complete: 1.")
    assert ("frozen" in result.warnings[0], cloud.lines[-1].endswith(", forced")) == (True, True)


def test_a_forced_move_is_watched_for_as_long_as_it_advances():
    cloud = StandIn({"a": "A"}, seconds={"a": 2000})
    cloud.force_complete = lambda migration: None
    assert outcomes(cloud.apply(["a A B"], force_complete=True)) == ["completed"]


def test_the_lows_of_a_sawtooth_hide_no_stall():
    cloud = StandIn({"a": "A"}, faults={"a": "stall"})
    assert outcomes(cloud.apply(["a A B"], stall_timeout=30, max_poll_interval=5)) == ["stalled"]
    assert cloud.clock.seconds() < 80


@pytest.mark.parametrize(("stall_timeout", "ending"), [(None, "completed"), (300, "stalled")])
def test_by_default_a_large_busy_guest_gets_novas_next_step_of_downtime(stall_timeout, ending):
    cloud = StandIn({"a": "A"}, room=64, gib={"a": 32}, seconds={"a": 75 * 32 + 30})
    cloud.progress = lambda migration: TransferProgress(32 * GIB, int(cloud.clock.seconds() * GIB), GIB)
    assert outcomes(cloud.apply(["a A B"], stall_timeout=stall_timeout)) == [ending]


def copying_a_disk(cloud, gib, until):
    def progress(migration):
        copied = int(gib * GIB * min(cloud.clock.seconds(), until) / 5000)
        return TransferProgress(disk_total=gib * GIB, disk_processed=copied, disk_remaining=gib * GIB - copied)

    cloud.progress = progress


@pytest.mark.parametrize("flavor_gb", [500, 0])
@pytest.mark.parametrize(("until", "ending"), [(5000, "completed"), (1000, "stalled")])
def test_a_large_disk_has_time_while_it_advances(until, ending, flavor_gb):
    cloud = StandIn({"a": "A"}, disk_gb={"a": flavor_gb}, seconds={"a": 5000})
    copying_a_disk(cloud, 500, until)
    assert outcomes(cloud.apply(["a A B"], stall_timeout=300)) == [ending]


def test_a_copy_that_sends_nothing_is_not_given_novas_next_step_of_downtime():
    cloud = StandIn({"a": "A"}, disk_gb={"a": 500}, seconds={"a": 50_000})
    copying_a_disk(cloud, 500, until=1000)
    (move,) = cloud.apply(["a A B"]).result.moves
    assert (move.code, cloud.clock.seconds() < 1400, "downtime" in move.reason) == ("stalled", True, False)


def test_a_guests_writes_to_its_disk_hide_no_stall():
    cloud = StandIn({"a": "A"}, disk_gb={"a": 500}, seconds={"a": 5000})
    cloud.progress = lambda migration: TransferProgress(GIB, 2 * GIB, GIB, *[GIB + int(cloud.clock.seconds())] * 2, 0)
    assert outcomes(cloud.apply(["a A B"])) == ["stalled"]


def test_no_count_is_no_stall():
    cloud = StandIn({"a": "A"}, seconds={"a": 900})
    cloud.progress = lambda migration: None
    assert (outcomes(cloud.apply(["a A B"])), cloud.remedies) == (["completed"], [])


def test_the_time_in_novas_queue_does_not_count_against_the_deadline():
    cloud = StandIn({"a": "A"}, queued={"a": 3000}, seconds={"a": 900})
    assert (outcomes(cloud.apply(["a A B"])), cloud.remedies) == (["completed"], [])


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(("aborts_queued", "outcome"), [(True, "failed"), (False, "unknown")])
def test_the_wait_in_the_queue_is_bounded_and_only_a_nova_that_can_is_told_to_abort(aborts_queued, outcome, force):
    cloud = StandIn({"a": "A"}, queued={"a": 9000}, aborts_queued=aborts_queued)
    (move,) = cloud.apply(["a A B"], max_wait=600, force_complete=force).result.moves
    assert (move.outcome, move.code, "max_wait" in move.reason) == (outcome, "timeout", True)
    assert cloud.remedies == [("abort", "a")] * aborts_queued


def test_a_short_max_wait_aborts_no_queued_move_before_move_timeout():
    cloud = StandIn({"a": "A"}, queued={"a": 120})
    assert (outcomes(cloud.apply(["a A B"], max_wait=60)), cloud.remedies) == (["completed"], [])


def test_a_move_that_leaves_the_queue_at_the_last_moment_gets_its_time():
    cloud = StandIn({"a": "A"}, queued={"a": 1000}, seconds={"a": 600}, aborts_queued=False)
    assert (outcomes(cloud.apply(["a A B"], max_wait=600)), cloud.remedies) == (["completed"], [])


def test_one_lost_read_past_the_deadline_does_not_end_the_watch():
    cloud = StandIn({"a": "A"}, seconds={"a": 5000})
    cloud.at(1021, reachable=False)
    cloud.at(1030, reachable=True)
    assert outcomes(cloud.apply(["a A B"])) == ["timeout"]
