"""The failure budget, the canary, the operator's control, and skips."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import read_result
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.text.result_text import result_lines

from tests.unit.migration.stand_in import StandIn, in_batches, outcomes, problems, started

PAIR = {"rules": [{"servers": "app", "always_with": "cache"}]}
QUEUE = ["a A B", "b A C", "c A D"]
SWAP = ["p A C", "z E F", "x B A", "p C B"]


def queue(**settings):
    return StandIn(dict.fromkeys("abc", "A"), **settings)


def swap(**settings):
    return StandIn({"p": "A", "x": "B", "z": "E"}, room=1, **settings)


@pytest.mark.parametrize("batch_size", [0, 1])
@pytest.mark.parametrize(("budget", "tried"), [(0, "a"), (1, "ab"), (2, "abc")])
def test_the_failure_budget_spans_batches_which_retry_nothing(budget, tried, batch_size):
    cloud = queue(faults={"a": "rollback", "b": "refused"})
    applied = in_batches(cloud, QUEUE, max_failures=budget, batch_size=batch_size)
    assert (applied.result.status, started(cloud)) == ("failed", list(tried))


@pytest.mark.parametrize("fault", ["crash", "late_error", "lost_request", "stopped"])
def test_no_budget_covers_harm_or_doubt_even_if_another_batch_is_asked_for(fault):
    cloud = queue(faults={"a": fault})
    first = cloud.apply(QUEUE, max_failures=9)
    again = cloud.apply(QUEUE, max_failures=9, earlier=first.result.moves)
    assert (again.result.stopped_by, outcomes(again), started(cloud)) == ("failure", outcomes(first), ["a"])


def test_a_new_run_retries_a_failed_move_and_check_mode_says_so():
    cloud = queue(faults={"a": "rollback"})
    cloud.apply(QUEUE)
    cloud.faults.clear()
    assert outcomes(cloud.apply(QUEUE, check_only=True)) == ["failed_earlier", "check_mode", "check_mode"]
    assert cloud.apply(QUEUE).result.status == "complete"


@pytest.mark.parametrize(("fault", "company"), [(None, [0, 0, 1]), ("rollback", [0])])
def test_the_canary_goes_alone_and_its_failure_is_outside_the_budget(fault, company):
    cloud = queue(faults={"a": fault})
    cloud.apply(QUEUE, canary=True, max_failures=5, max_parallel=3, max_per_source=3)
    assert [len(request.others) for request in cloud.requests] == company


@pytest.mark.parametrize("control", ["pause", "halt?"])
def test_a_pause_or_a_word_not_understood_holds_the_run_until_it_is_resumed(control):
    cloud = queue()
    cloud.at(5, control=control)
    cloud.at(500, control="resume")
    assert cloud.apply(QUEUE, control_aggregate="ops").result.status == "complete"
    assert 500 <= cloud.requests[1].at <= 520


def test_a_forgotten_pause_ends_the_run():
    assert queue(control="pause").apply(QUEUE, control_aggregate="ops").result.stopped_by == "max_wait"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_stops_the_run(tmp_path, encoding):
    cloud, file = queue(), tmp_path / "control"
    cloud.clock.after(5, lambda: file.write_text("Stop\n", encoding))
    applied = cloud.apply(QUEUE, control_file=str(file))
    assert (applied.result.status, applied.result.stopped_by, started(cloud)) == ("partial", "operator", ["a"])


def test_a_control_that_does_not_exist_is_refused():
    with pytest.raises(InputError, match="no aggregate 'opps'"):
        queue().apply(QUEUE, control_aggregate="opps")


@pytest.mark.parametrize(
    ("control", "batch_size"), [(control, size) for control in ("stop", "pause") for size in (0, 1, 2)]
)
def test_a_parked_server_is_finished_before_a_stop(control, batch_size):
    cloud = swap()
    cloud.at(5, control=control)
    applied = in_batches(cloud, SWAP, control_aggregate="ops", max_parallel=1, batch_size=batch_size)
    assert (outcomes(applied), problems(applied)) == (["completed", "run_stopped", "completed", "completed"], [])
    assert applied.result.stopped_by == ("operator" if control == "stop" else "max_wait")


def test_a_stop_keeps_its_code_in_later_batches_whatever_its_reason_says(tmp_path):
    cloud, file = swap(), tmp_path / "nothing could start for"
    cloud.clock.after(5, lambda: file.write_text("stop"))
    result = in_batches(cloud, SWAP, control_file=str(file), max_parallel=1, batch_size=1).result
    assert f"Stopped (operator): {file} says 'stop'." in result_lines(result)


def test_a_result_without_the_fields_of_its_stop_still_says_why():
    move = {"server_id": "a", "source": "A", "target": "B", "outcome": "not_started", "code": "run_stopped"}
    result = read_result({"status": "partial", "stopped_by": "window", "moves": [move | {"reason": "it is closed"}]})
    assert "Stopped (window): it is closed." in result_lines(result)


def test_a_move_that_was_not_announced_is_not_requested():
    cloud = StandIn({"a": "A", "b": "B"})
    moves = [{"server_id": "a", "source": "A", "target": "C"}, {"server_id": "b", "source": "B", "target": "D"}]
    applied = cloud.apply_plan(read_plan({"moves": moves}), Limits(max_failures=1), only_steps=[2])
    assert (outcomes(applied), started(cloud)) == (["request_refused", "completed"], ["b"])


def test_a_pair_is_finished_before_a_stop():
    cloud = StandIn({"app": "A", "other": "A", "cache": "A"})
    cloud.at(5, control="stop")
    applied = cloud.apply(["app A B", "other A C", "cache A B"], policy=PAIR, control_aggregate="ops")
    assert (started(cloud), problems(applied)) == (["app", "cache"], [])


def test_a_cancel_starts_nothing_and_does_not_wait():
    cloud = swap(seconds={"p": 500})
    cloud.at(5, cancelled=True)
    applied = cloud.apply(SWAP, max_parallel=1)
    assert (outcomes(applied), applied.result.stopped_by) == (["in_flight", *["run_stopped"] * 3], "cancelled")
    assert cloud.clock.seconds() <= 8


@pytest.mark.parametrize("when", [None, 5])
def test_a_closed_target_skips_its_move_and_those_that_need_it(when):
    cloud = StandIn({"z": "E", "a": "A", "b": "B", "y": "D"}, room=1, hosts="ABCDEFG")
    cloud.at(when, closed={"G": "disabled"}) if when else cloud.closed.update(G="disabled")
    applied = cloud.apply(["z E F", "y D E", "a A G", "b B A"], max_parallel=1)
    assert outcomes(applied) == ["completed", "completed", "target_disabled", "needs_skipped_move"]


def test_a_pair_stays_together_if_one_of_them_cannot_move():
    cloud = StandIn({"app": "A", "cache": "A"})
    cloud.change("cache", locked=True)
    applied = cloud.apply(["app A B", "cache A B"], policy=PAIR)
    assert (outcomes(applied), problems(applied)) == (["needs_skipped_move", "server_locked"], [])


@pytest.mark.parametrize(("checked", "status", "moved"), [(True, "partial", ["b"]), (False, "failed", [])])
def test_lack_of_room_is_drift_only_in_a_plan_that_once_had_it(checked, status, moved):
    cloud = StandIn({"a": "A", "b": "B", "new": "C"}, room=1)
    assert (cloud.apply(["a A C", "b B D"], checked=checked).result.status, started(cloud)) == (status, moved)


def test_a_skip_pulls_no_unannounced_server_into_a_batch():
    cloud = queue()
    first = cloud.apply(QUEUE, batch_size=1)
    cloud.change("b", locked=True)
    second = cloud.apply(QUEUE, batch_size=1, earlier=first.result.moves)
    assert (first.next_batch, second.next_batch, started(cloud)) == ((2,), (3,), ["a"])


def test_a_cancel_just_before_the_post_checks_is_no_success():
    cloud = queue()
    cloud.at(19, cancelled=True)
    applied = cloud.apply(["a A B"])
    assert (outcomes(applied), applied.result.status) == (["completed"], "partial")


@pytest.mark.parametrize(
    ("moves", "policy", "when", "found"),
    [
        (["app A B", "app B C"], {}, 50, ["left_parked"]),
        (["app A B", "app B C"], {}, 105, []),
        (["app A B", "cache A B"], PAIR, 50, ["pair_split"]),
        (["app A B", "cache A B"], PAIR, 105, []),
        (["app A B", "cache A B"], {"drain": "A"}, 50, ["drain_unfinished"]),
    ],
)
def test_a_cancel_names_what_is_half_done_without_a_look_at_the_cloud(moves, policy, when, found):
    cloud = StandIn({"app": "A", "cache": "A"})
    cloud.at(when, cancelled=True)
    applied = cloud.apply(moves, policy=policy, start_interval=100)
    assert (applied.result.status, problems(applied), cloud.calls["snapshot"]) == ("failed", found, 1)


def test_a_cancel_after_a_stop_asks_for_no_further_batch():
    cloud = swap(seconds={"p": 500})
    cloud.at(5, control="stop")
    cloud.at(50, cancelled=True)
    applied = cloud.apply(SWAP, control_aggregate="ops", max_parallel=1, batch_size=2)
    assert (applied.result.stopped_by, applied.remaining) == ("cancelled", 0)
