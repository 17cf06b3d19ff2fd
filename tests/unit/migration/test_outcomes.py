"""Each way in which a move can end is told truly."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import read_result
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.result_text import failure_message, result_lines

from tests.unit.migration.stand_in import StandIn, outcomes, problems


@pytest.mark.parametrize(
    ("fault", "outcome", "code", "words"),
    [
        ("conflict", "failed", "request_refused", "409"),
        ("refused", "failed", "refused", "No valid host"),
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
    assert len(cloud.requests) == 1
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


def test_a_long_move_is_not_silent():
    cloud = StandIn({"a": "A"}, seconds={"a": 60})
    cloud.apply(["a A B"])
    assert cloud.lines == ["in flight: a (30 s)", "in flight: a (60 s)", "[1/1] completed  A -> B  a in 70 s"]
