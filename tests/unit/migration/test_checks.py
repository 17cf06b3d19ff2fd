"""The checks before, during and after a run, and applying a plan again."""

from dataclasses import replace
from datetime import timedelta

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.rules import matching
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.text.result_text import failure_message

from tests.unit.migration.stand_in import START, StandIn, outcomes, problems, started

PAIR = {"rules": [{"servers": "app", "always_with": "cache"}]}
EVEN = {"servers": ".", "spread": {"aggregates": "r.", "even": True}}
ROUND_TRIP = ["p A C", "x B A", "y D B", "x A D", "p C A"]


def round_trip_cloud():
    return StandIn({"p": "A", "x": "B", "y": "D"}, room=1)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"locked": True}, "server_locked"),
        ({"status": "SHUTOFF"}, "server_state"),
        ({"task_state": "image_snapshot"}, "server_busy"),
        ({"host": "E"}, "not_on_source"),
    ],
)
class TestChangedServer:
    def test_before_the_run_it_is_skipped(self, change, code):
        cloud = StandIn({"a": "A", "b": "A"})
        cloud.change("b", **change)
        applied = cloud.apply(["b A C", "a A B"])
        assert (applied.result.status, outcomes(applied), started(cloud)) == ("partial", [code, "completed"], ["a"])

    def test_during_the_run_it_is_skipped(self, change, code):
        cloud = StandIn({"a": "A", "b": "A", "c": "A"})
        cloud.clock.after(5, lambda: cloud.change("b", **change))
        applied = cloud.apply(["a A B", "b A C", "c A D"])
        assert (applied.result.status, applied.remaining) == ("partial", 0)
        assert outcomes(applied) == ["completed", code, "completed"]


def test_a_server_resized_or_deleted_during_the_run_is_skipped():
    for code, act in {
        "server_resized": lambda cloud: cloud.change("b", vcpus=4),
        "server_missing": lambda cloud: cloud.servers.pop("b"),
    }.items():
        cloud = StandIn({"a": "A", "b": "A"})
        cloud.clock.after(5, lambda cloud=cloud, act=act: act(cloud))
        assert outcomes(cloud.apply(["a A B", "b A C"])) == ["completed", code]


def test_someone_elses_migration_in_the_group_is_not_overlapped():
    cloud = StandIn({"a": "A", "peer": "B"}, groups={"web": ["a", "peer"]})
    cloud.migrate("peer", "D")
    assert outcomes(cloud.apply(["a A C"])) == ["completed"]
    assert cloud.requests[0].at >= 14


@pytest.mark.parametrize(
    ("name", "room", "last", "snapshots"),
    [("new", 8, "completed", 3), ("foe", 8, "never_with", 4), ("new", 3, "no_room_vcpus", 4)],
)
def test_a_newcomer_on_the_target_is_looked_up_once_and_heeded(name, room, last, snapshots):
    cloud = StandIn({"a": "A", "b": "A", "c": "A"}, room=room)
    cloud.clock.after(5, lambda: cloud.servers.update({name: replace(cloud.servers["c"], host="B")}))
    applied = cloud.apply(["a A B", "b A B", "c A B"], policy={"rules": [{"servers": "c", "never_with": "foe"}]})
    assert (outcomes(applied), cloud.calls["snapshot"]) == (["completed", "completed", last], snapshots)


def test_a_plan_that_splits_a_pair_is_refused():
    assert problems(StandIn({"app": "A", "cache": "A"}).apply(["app A B"], policy=PAIR)) == ["always_with"]


def test_check_mode_requests_nothing():
    cloud = StandIn({"a": "A"})
    applied = cloud.apply(["a A B"], check_only=True)
    assert (applied.changed, outcomes(applied), cloud.requests) == (True, ["check_mode"], [])


@pytest.mark.parametrize(
    ("name", "change", "found"),
    [
        ("a", {"status": "SHUTOFF"}, ["state_changed"]),
        ("a", {"host": "E"}, ["placement_changed"]),
        ("foe", {"host": "B"}, ["rule_broken"]),
        ("foe", {"host": "E", "memory_mb": 99999}, []),
    ],
)
def test_post_checks_fail_for_what_touches_moved_servers(name, change, found):
    cloud = StandIn({"a": "A", "b": "A", "foe": "D"}, seconds={"b": 100})
    cloud.clock.after(60, lambda: cloud.change(name, **change))
    applied = cloud.apply(["a A B", "b A C"], policy={"rules": [{"servers": "a", "never_with": "foe"}]})
    assert (outcomes(applied), problems(applied)) == (["completed"] * 2, found)


def in_batches_of_one(cloud, moves, rule):
    earlier = ()
    for _ in moves:
        applied = cloud.apply(moves, policy={"rules": [rule]}, batch_size=1, earlier=earlier)
        assert not problems(applied)
        earlier = applied.result.moves
    return applied.result.status


def test_a_batch_may_end_with_a_server_parked_where_it_still_breaks_require():
    cloud = StandIn({"a": "A", "b": "B"}, room=1)
    assert in_batches_of_one(cloud, ["a A C", "b B A", "a C B"], {"servers": "a", "require": "B"}) == "complete"


def test_a_batch_may_end_with_an_even_spread_half_made():
    cloud = StandIn(dict.fromkeys("abcd", "A"), racks={"r1": "ABC", "r2": "DEF"})
    assert in_batches_of_one(cloud, ["a A D", "b A E"], EVEN) == "complete"


def test_a_one_way_move_does_not_change_the_limits_of_a_spread_for_later_batches():
    cloud = StandIn({"a": "D", "b": "F", "c": "C"}, racks={"r1": "AB", "r2": "CD", "r3": "EF"}, newer="CE")
    assert in_batches_of_one(cloud, ["a D C", "b F A"], EVEN) == "complete"


@pytest.mark.parametrize("locked", [True, False])
def test_a_move_that_needs_a_skipped_one_to_keep_a_spread_is_skipped_too(locked):
    cloud = StandIn({"a": "A", "b": "C", "other": "A"}, racks={"r1": "AB", "r2": "CD", "r3": "EF"})
    if locked:
        cloud.change("a", locked=True)
    else:
        cloud.faults["a"] = "rollback"
    applied = cloud.apply(["a A E", "b C B", "other A D"], policy={"rules": [EVEN]}, max_failures=1)
    assert outcomes(applied)[1:] == ["needs_skipped_move", "completed"]


def test_a_stopped_run_names_what_it_left_half_done():
    parked = round_trip_cloud()
    parked.faults["x"] = "rollback"
    assert problems(parked.apply(ROUND_TRIP)) == ["left_parked"]
    split = StandIn({"app": "A", "cache": "A"})
    split.clock.after(5, lambda: split.change("cache", locked=True))
    assert problems(split.apply(["app A B", "cache A B"], policy=PAIR)) == ["pair_split"]


@pytest.mark.parametrize(
    ("moves", "locked", "code"),
    [(["app A B", "cache A B"], "cache", "pair_split"), (["x A C", "x C D"], "x", "left_parked")],
)
def test_a_batch_that_cannot_go_on_names_what_earlier_ones_left_half_done(moves, locked, code):
    cloud = StandIn({"app": "A", "cache": "A", "x": "A"})
    cloud.apply(moves, policy=PAIR, batch_size=1)
    cloud.change(locked, locked=True)
    last = cloud.apply(moves, policy=PAIR, batch_size=1)
    assert (outcomes(last), problems(last)) == (["completed", "server_locked"], [code])
    assert last.result.problems[0].reason in failure_message(last.result)


def test_a_name_that_is_not_the_ids_is_pointed_out():
    applied = StandIn({"db": "A", "web": "A"}).apply(["db A B web", "web A C web"], check_only=True)
    assert applied.result.warnings == ("Move 1 names web, but the server with its id is called db.",)


def test_an_unfinished_drain_fails():
    assert problems(StandIn({"a": "A", "b": "A"}).apply(["a A B"], policy={"drain": "A"})) == ["drain_unfinished"]


@pytest.mark.parametrize("created_at", [START, None])
def test_batches_resume_a_round_trip_and_repeat_nothing(created_at):
    cloud = round_trip_cloud()
    runs = [cloud.apply(ROUND_TRIP, batch_size=1, created_at=created_at) for _ in range(6)]
    assert [run.remaining for run in runs] == [4, 3, 2, 1, 0, 0]
    assert [run.result.status for run in runs] == ["partial"] * 4 + ["complete"] * 2
    assert (len(cloud.requests), runs[-1].changed) == (5, False)
    assert runs[-1].result.before == runs[0].result.before


def test_a_finished_round_trip_is_recognised_when_clocks_differ():
    cloud = round_trip_cloud()
    for _ in range(2):
        assert cloud.apply(ROUND_TRIP, created_at=START + timedelta(hours=1)).result.status == "complete"
    assert len(cloud.requests) == 5


def test_an_earlier_plans_round_trip_is_not_this_ones():
    cloud = round_trip_cloud()
    cloud.apply(["p A C", "p C A"])
    assert cloud.apply(ROUND_TRIP, created_at=cloud.clock.now()).result.status == "complete"
    assert len(cloud.requests) == 7


@pytest.mark.parametrize(("cache_on", "moves"), [("A", ["app A B", "cache A B"]), ("B", ["app A B", "app B C"])])
def test_partners_apart_or_together_in_passing_do_not_trip_a_batch(cache_on, moves):
    cloud = StandIn({"app": "A", "cache": cache_on})
    assert [cloud.apply(moves, policy=PAIR, batch_size=1).result.status for _ in moves] == ["partial", "complete"]


def test_a_server_on_its_target_is_not_completed_without_a_record():
    cloud = StandIn({"a": "A"}, faults={"a": "post"})
    cloud.apply(["a A B"])
    again = cloud.apply(["a A B"])
    assert (outcomes(again), problems(again)) == (["already_moved"], ["server_state"])
    cloud.change("a", status="ACTIVE")
    assert cloud.apply(["a A B"]).result.status == "partial"


def test_another_clouds_plan_is_refused():
    cloud = StandIn({"a": "A"})
    snapshot = cloud.snapshot()
    cloud.snapshot = lambda: replace(snapshot, cloud=replace(snapshot.cloud, id="there"))
    assert (problems(cloud.apply(["a A B"])), cloud.requests) == (["other_cloud"], [])


def test_a_new_name_that_defeats_a_pattern_stops_the_run_but_not_the_watching(monkeypatch):
    monkeypatch.setattr(matching, "SPARE_SECONDS", 0.1)
    cloud, pattern = StandIn({"a": "A", "b": "B", "c": "A"}, seconds={"b": 100}), r"(?:\w+-?)+-db"
    cloud.clock.after(5, lambda: cloud.servers.update({"x" * 60: replace(cloud.servers["c"], host="E")}))
    applied = cloud.apply(["a A C", "b B D", "c A E"], policy={"rules": [{"servers": pattern, "never_with": pattern}]})
    assert outcomes(applied) == ["completed", "completed", "run_stopped"]
    assert problems(applied) == ["pre_check_unavailable", "post_check_unavailable"]
