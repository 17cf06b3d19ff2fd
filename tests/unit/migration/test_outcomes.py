"""Each way in which a move can end is told truly."""

from datetime import timedelta
from itertools import pairwise

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import read_result
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.text.result_text import (
    failure_message,
    result_lines,
)

from tests.unit.migration.stand_in import StandIn, outcomes, problems


@pytest.mark.parametrize(
    ("fault", "outcome", "code", "words"),
    [
        ("conflict", "failed", "request_refused", "409"),
        ("refused", "failed", "refused", "No valid host"),
        ("claim_refused", "failed", "refused", "No valid host"),
        ("broken_copy", "failed", "server_error", "ERROR on A, but its guest runs there"),
        ("guest_crashed", "failed", "power_state_changed", "was running and is now crashed"),
        ("guest_gone", "failed", "power_state_changed", "is now not running"),
        ("rollback", "failed", "migration_failed", "ACTIVE on A"),
        ("cancelled", "failed", "cancelled", "aborted"),
        ("crash", "failed", "server_error", "ERROR on A"),
        ("post", "failed", "server_error", "ERROR on B"),
        ("stopped", "failed", "state_changed", "SHUTOFF on B"),
        ("elsewhere", "failed", "wrong_host", "on F"),
        ("deleted", "failed", "server_deleted", "deleted"),
        ("endless", "unknown", "timeout", "still running"),
        ("stuck", "unknown", "inconsistent", "MIGRATING on A"),
        ("stuck_rollback", "unknown", "inconsistent", "MIGRATING on A"),
        ("lost_request", "unknown", "no_record", "No reply"),
    ],
)
def test_a_bad_ending_stops_the_run_and_is_never_retried(fault, outcome, code, words):
    cloud = StandIn({"a": "A", "b": "A"}, faults={"a": fault})
    applied = cloud.apply(["a A B", "b A C"])
    first, second = applied.result.moves
    assert (applied.result.status, first.outcome, first.code, second.code) == ("failed", outcome, code, "run_stopped")
    assert (len(cloud.requests), cloud.resets) == (1, [])
    assert applied.changed == (fault != "conflict")
    assert words in failure_message(applied.result)
    assert any(words in line for line in result_lines(applied.result))
    assert read_result(to_data(applied.result)) == applied.result


def test_a_lost_reply_is_followed_by_its_record():
    cloud = StandIn({"a": "A"}, faults={"a": "lost_reply"})
    assert cloud.apply(["a A B"]).result.status == "complete"
    assert len(cloud.requests) == 1


def test_an_older_completed_record_is_not_this_moves():
    cloud = StandIn({"a": "A"})
    cloud.apply(["a A B"])
    cloud.change("a", host="A")
    cloud.faults["a"] = "lost_request"
    cloud.clock.after(1, lambda: cloud.change("a", host="B"))
    assert outcomes(cloud.apply(["a A B"])) == ["no_record"]


@pytest.mark.parametrize(("fault", "ending"), [("lost_request", "no_record"), ("refused", "refused")])
def test_an_old_record_that_a_down_cell_hid_is_not_this_moves(fault, ending):
    cloud = StandIn({"a": "A"})
    cloud.apply(["a A B"])
    cloud.change("a", host="A")
    cloud.faults["a"], migrations = fault, cloud.migrations
    cloud.migrations = lambda server_id: migrations(server_id) if len(cloud.requests) > 1 else []
    (move,) = cloud.apply(["a A B"]).result.moves
    assert (move.code, move.migration_id != "a/1") == (ending, True)


def test_a_server_with_earlier_records_needs_no_clock():
    cloud = StandIn({"a": "A"})
    cloud.apply(["a A B"])
    cloud.now = lambda: cloud.clock.now() + timedelta(minutes=10)
    assert outcomes(cloud.apply(["a B C"])) == ["completed"]


def test_a_guest_that_died_on_arrival_is_no_success_for_the_next_run_either():
    cloud = StandIn({"a": "A"}, faults={"a": "guest_gone"})
    assert [cloud.apply(["a A B"]).result.status for _ in range(2)] == ["failed", "failed"]


def test_a_guest_that_was_not_seen_to_run_is_warned_of():
    cloud = StandIn({"a": "A"})
    cloud.guest_runs = lambda server_id: None
    assert "not seen to run" in cloud.apply(["a A B"]).result.warnings[0]


@pytest.mark.parametrize(("hazard", "code"), [("numa", "numa"), ("direct_port", "sriov_port")])
def test_a_hazard_that_the_plan_could_not_see_holds_only_its_server(hazard, code):
    cloud = StandIn({"a": "A", "b": "A"})
    cloud.hazards["a"] = (hazard,)
    assert outcomes(cloud.apply(["a A B", "b A C"], checked=True)) == [code, "completed"]


def test_a_record_is_followed_although_novas_clock_is_behind():
    cloud = StandIn({"a": "A"})
    cloud.now = lambda: cloud.clock.now() + timedelta(seconds=30)
    assert outcomes(cloud.apply(["a A B"])) == ["completed"]


def test_a_guest_that_is_paused_only_as_it_arrives_has_moved_well():
    cloud = StandIn({"a": "A"})
    cloud.clock.after(5, lambda: cloud.change("a", power_state="paused"))
    cloud.clock.after(25, lambda: cloud.change("a", power_state="running"))
    assert outcomes(cloud.apply(["a A B"])) == ["completed"]


def test_a_guest_that_dies_after_its_move_fails_this_run_and_the_next():
    cloud = StandIn({"a": "A", "b": "B"}, seconds={"b": 100})
    cloud.clock.after(60, lambda: cloud.change("a", power_state="shutdown"))
    assert problems(cloud.apply(["a A C", "b B D"])) == ["power_state_changed"]
    assert problems(cloud.apply(["a A C", "b B D"])) == ["server_state"]


def test_an_error_that_comes_long_after_a_failure_is_reported():
    cloud = StandIn({"a": "A", "b": "B"}, faults={"a": "rollback"}, seconds={"b": 100})
    cloud.clock.after(60, lambda: cloud.change("a", status="ERROR"))
    assert problems(cloud.apply(["a A C", "b B D"])) == ["server_state"]


def test_the_advice_tells_of_a_guest_that_runs_in_error():
    applied = StandIn({"a": "A"}, faults={"a": "broken_copy"}).apply(["a A B"])
    assert applied.result.moves[0].guest_running
    assert "Do not reboot" in failure_message(applied.result)


def test_the_token_is_renewed_before_each_move_and_a_short_one_is_named():
    cloud = StandIn({"a": "A", "b": "A"}, room=64, gib={"b": 60}, token_seconds=120)
    (warning,) = cloud.apply(["a A B", "b A C"]).result.warnings
    assert (cloud.calls["renew_token"], warning.startswith("Move 2"), "service_user" in warning) == (2, True, True)


def test_a_host_disabled_in_mid_run_does_not_even_the_figures_out():
    cloud = StandIn({"a": "A", "b": "A"}, hosts="AB", faults={"a": "rollback"})
    cloud.clock.after(5, lambda: cloud.closed.update(B="disabled"))
    result = cloud.apply(["a A B"]).result
    assert (result.before.vcpu_deviation, result.after.vcpu_deviation) == (1, 1)
    assert "service during the run: B" in result.warnings[0]


def test_a_failure_waits_for_moves_in_flight():
    cloud = StandIn({"a": "A", "b": "B", "c": "A"}, faults={"a": "rollback"}, seconds={"b": 500})
    assert outcomes(cloud.apply(["a A C", "b B D", "c A E"])) == ["migration_failed", "completed", "run_stopped"]


def test_nothing_starts_while_a_failure_is_settling():
    cloud = StandIn({"a": "A", "b": "B", "c": "B"}, faults={"a": "stuck_rollback"}, seconds={"b": 60})
    assert outcomes(cloud.apply(["a A C", "b B D", "c B E"])) == ["inconsistent", "completed", "run_stopped"]


@pytest.mark.parametrize(("memory_mb", "outcome"), [(1024, "timeout"), (8192, "completed")])
def test_the_deadline_grows_with_the_server(memory_mb, outcome):
    cloud = StandIn({"a": "A"}, seconds={"a": 1500})
    cloud.change("a", memory_mb=memory_mb)
    assert outcomes(cloud.apply(["a A B"])) == [outcome]


@pytest.mark.parametrize(
    ("outage", "ending", "found"), [(60, "completed", []), (9000, "cloud_unreachable", ["post_check_unavailable"])]
)
def test_an_outage_is_waited_out_up_to_the_deadline(outage, ending, found):
    cloud = StandIn({"a": "A"})
    cloud.clock.after(5, lambda: setattr(cloud, "reachable", False))
    cloud.clock.after(outage, lambda: setattr(cloud, "reachable", True))
    applied = cloud.apply(["a A B"])
    assert (outcomes(applied), problems(applied)) == ([ending], found)


def test_room_that_placement_does_not_release_is_not_used():
    applied = StandIn({"a": "A", "b": "B"}, room=1, faults={"a": "leak"}).apply(["a A C", "b B A"])
    assert (outcomes(applied), problems(applied)) == (["completed", "run_stopped"], ["allocation_left"])


def test_each_saved_result_is_true_if_the_run_is_killed_then():
    cloud = StandIn({"a": "A", "b": "A"})
    cloud.apply(["a A B", "b A C"])
    assert [([move.outcome for move in result.moves], result.status == "complete") for result in cloud.saved] == [
        (["unknown", "not_started"], False),
        (["completed", "not_started"], False),
        (["completed", "unknown"], False),
        (["completed", "completed"], False),
        (["completed", "completed"], True),
    ]


def test_a_full_disk_stops_new_moves_but_not_the_watching():
    cloud = StandIn({"a": "A", "b": "B"})

    def save(result):
        if cloud.requests:
            raise InputError("No space left on device.")

    applied = cloud.apply(["a A C", "b B D"], save=save)
    assert (outcomes(applied), problems(applied)) == (["completed", "run_stopped"], ["result_file"])


@pytest.mark.parametrize("settings", [{}, {"latency": 1}, {"control": "pause"}])
def test_a_line_is_printed_at_least_every_30_seconds(settings):
    cloud = StandIn(dict(zip("abcdef", "AAABBB", strict=True)), seconds={"a": 200}, **settings)
    moves = [f"{name} {host} C" for name, host in cloud.placement.items()]
    wide = dict.fromkeys(("max_parallel", "max_per_source", "max_per_target"), 6)
    cloud.apply(moves, control_aggregate="ops", poll_interval=30, max_wait=200, **wide)
    times = [0, *cloud.line_times, cloud.clock.seconds()]
    assert times[-1] >= 200
    assert max(later - earlier for earlier, later in pairwise(times)) <= 30


def test_a_request_that_was_turned_away_is_made_later():
    cloud = StandIn({"a": "A"}, faults={"a": "deferred"})
    assert (outcomes(cloud.apply(["a A B"])), len(cloud.requests)) == (["completed"], 1)
    assert [result.moves[0].outcome for result in cloud.saved[:2]] == ["unknown", "not_started"]


@pytest.mark.parametrize(
    ("answers_on", "probe", "second", "found"),
    [
        ("AB", "answered", "completed", []),
        ("", "not_probeable", "completed", []),
        ("A", "silent", "run_stopped", ["guest_silent"]),
    ],
)
def test_only_a_guest_that_has_stopped_answering_halts_the_run(answers_on, probe, second, found):
    applied = StandIn({"a": "A", "b": "A"}, answers_on={"a": answers_on}).apply(["a A B", "b A C"], probe_port=22)
    assert (applied.result.moves[0].probe, outcomes(applied), problems(applied)) == (
        probe,
        ["completed", second],
        found,
    )
