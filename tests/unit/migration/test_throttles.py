"""Throttles, priority, reservation and backfill."""

from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.weights import (
    Project,
    Size,
    Unblocking,
    Waiting,
    Weights,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan

from tests.unit.migration.stand_in import StandIn, outcomes, started

WIDE = {"max_parallel": 9, "max_per_source": 9, "max_per_target": 9}
PLAIN = Weights(unblocking=Unblocking(weight=0))


@pytest.mark.parametrize(
    ("limit", "most"),
    [
        ({}, 4),
        ({"max_parallel": 3}, 3),
        ({"max_per_source": 2}, 2),
        ({"max_per_target": 1}, 1),
        ({"max_per_project": 2}, 2),
        ({"max_gib_in_flight": 6}, 3),
        ({"max_gib_in_flight": 1}, 1),
    ],
)
@pytest.mark.parametrize("foreign", [False, True])
def test_each_throttle_is_filled_and_not_exceeded_whoever_migrates(limit, most, foreign):
    names = "abcd"
    cloud = StandIn(dict.fromkeys(names, "A"), room=16, gib=dict.fromkeys(names, 2), projects=dict.fromkeys(names, "p"))
    if foreign:
        cloud.migrate("d", "B")
        cloud.clock.sleep(3)
    applied = cloud.apply([f"{name} A B" for name in names[: 4 - foreign]], **WIDE | limit)
    assert applied.result.status == "complete"
    assert max(len(request.migrating) + 1 for request in cloud.requests) == most


def test_starts_are_spaced():
    cloud = StandIn({"a": "A", "b": "A", "c": "A"}, seconds=dict.fromkeys("abc", 200))
    cloud.apply(["a A B", "b A B", "c A B"], start_interval=40, **WIDE)
    assert [request.at for request in cloud.requests] == [0, 40, 80]


def test_a_foe_that_someone_else_is_sending_to_the_target_is_not_joined():
    cloud = StandIn({"a": "A", "foe": "B"}, seconds={"foe": 60})
    cloud.migrate("foe", "C")
    cloud.clock.sleep(3)
    applied = cloud.apply(["a A C"], policy={"rules": [{"servers": "a", "never_with": "foe"}]}, **WIDE)
    assert (outcomes(applied), cloud.requests) == (["never_with"], [])


def test_a_stuck_foreign_migration_holds_back_only_what_it_must_and_not_for_ever():
    cloud = StandIn({"a": "A", "b": "B", "other": "A"}, faults={"other": "endless"})
    cloud.migrate("other", "F")
    cloud.clock.sleep(3)
    applied = cloud.apply(["a A C", "b B C"], max_wait=600, priority=PLAIN)
    assert (outcomes(applied), applied.result.stopped_by) == (["run_stopped", "completed"], "max_wait")
    assert cloud.remedies == []


def test_priority_is_the_sum_of_weighted_terms_and_sets_the_order():
    cloud = StandIn(dict.fromkeys("abc", "A"), gib={"b": 4}, projects={"c": "gold"})
    weights = replace(PLAIN, size=Size(weight=2, memory_gib=3), project=Project(weight=10, projects={"gold": 5}))
    first = cloud.apply(["a A B", "b A C", "c A D"], priority=weights).result.moves[2]
    assert started(cloud) == ["c", "b", "a"]
    assert (first.priority, first.priority_terms) == (56, {"project.projects": 50, "size.memory_gib": 6})


def test_a_drain_goes_first():
    cloud = StandIn({"a": "A", "b": "B"})
    cloud.apply(["a A C", "b B D"], policy={"drain": "B"}, max_parallel=1)
    assert started(cloud) == ["b", "a"]


@pytest.mark.parametrize(("gib", "order"), [(1, ["first", "filler", "held"]), (30, ["first", "held", "filler"])])
def test_only_a_move_that_ends_in_time_is_backfilled_into_a_reserved_slot(gib, order):
    ranks = {"first": 3, "held": 2, "filler": 1}
    cloud = StandIn(
        {"first": "A", "held": "A", "filler": "B"},
        room=64,
        gib={"first": 10, "filler": gib},
        seconds={"first": 50},
        projects={name: name for name in ranks},
    )
    cloud.apply(["first A C", "held A D", "filler B D"], priority=replace(PLAIN, project=Project(projects=ranks)))
    assert started(cloud) == order


def test_a_later_move_overtakes_one_that_waits_for_its_source():
    cloud = StandIn({"a": "A", "b": "A", "c": "B"})
    cloud.apply(["a A C", "b A D", "c B E"])
    assert [(request.server_id, len(request.others)) for request in cloud.requests[:2]] == [("a", 0), ("c", 1)]


def test_members_of_a_soft_group_also_move_one_at_a_time():
    cloud = StandIn({"a": "A", "b": "B"}, groups={"g": ["a", "b"]}, group_policy="soft-affinity")
    assert cloud.apply(["a A C", "b B D"]).result.status == "complete"
    assert [request.others for request in cloud.requests] == [[], []]


def test_a_foreign_migration_holds_its_source_before_nova_has_recorded_it():
    cloud = StandIn({"a": "A", "other": "A"})
    cloud.migrate("other", "F")
    assert cloud.apply(["a A B"]).result.status == "complete"
    assert cloud.requests[0].migrating == set()


def test_what_others_began_during_a_slow_look_at_the_cloud_is_seen_before_the_request():
    cloud = StandIn({"z": "A", "a": "A", "mate": "D"}, groups={"g": ["a", "mate"]}, seconds={"mate": 100})
    snapshot = cloud.snapshot

    def slow_snapshot():
        taken = snapshot()
        if cloud.calls["snapshot"] == 2:
            cloud.migrate("mate", "F")
            cloud.clock.sleep(60)
        return taken

    cloud.snapshot = slow_snapshot
    cloud.clock.after(5, lambda: cloud.servers.update(new=replace(cloud.servers["mate"], host="C")))
    assert cloud.apply(["z A B", "a A C"], priority=PLAIN).result.status == "complete"
    assert [(request.server_id, request.migrating) for request in cloud.requests] == [("z", set()), ("a", set())]


def test_mending_gain_waiting_and_unblocking_each_count():
    figures = dict.fromkeys(("violations", "vcpu_deviation", "memory_deviation_gib"), 0)
    moves = [
        {"server_id": "a", "source": "A", "target": "D", "code": "never_with", "after": {**figures, "gain": 4}},
        {"server_id": "b", "source": "B", "target": "E", "after": {**figures, "gain": 5}},
        {"server_id": "c", "source": "C", "target": "A", "after": {**figures, "gain": 5}},
    ]
    cloud = StandIn({"a": "A", "b": "B", "c": "C"}, room=1, seconds={"a": 110})
    weights = Weights(unblocking=Unblocking(bottleneck=0), waiting=Waiting(minutes=1))
    result = cloud.apply_plan(read_plan({"moves": moves}), Limits(max_parallel=1, priority=weights)).result
    assert [move.priority_terms for move in result.moves[:2]] == [
        {"urgency.violation": 100, "urgency.gain": 50, "unblocking.moves": 5},
        {"urgency.gain": 12.5, "waiting.minutes": 2},
    ]
