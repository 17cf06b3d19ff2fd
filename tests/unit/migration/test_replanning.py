"""A plan that follows failed rounds gets only what those have left of each limit."""

from collections import Counter

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data

from tests.clouds import cloud, server
from tests.module_call import call
from tests.unit.migration.stand_in import StandIn

SERVERS = [server(f"{project}{number}", "A", gib=1, project_id=project) for project in "pq" for number in range(6)]
SNAPSHOT = to_data(cloud("ABCD", SERVERS, project_names={"p": "Shop", "q": "Wiki"}))


def earlier(name, outcome):
    move = {"server_id": name, "source": "A", "target": "B", "project_id": name[0], "memory_mb": 1024}
    return {**move, "outcome": outcome}


EARLIER = [earlier("p0", "failed"), earlier("p1", "not_started"), earlier("p9", "completed"), earlier("q0", "skipped")]


def plan_again(**policy):
    planned = call("migration_plan", snapshot=SNAPSHOT, policy=policy, earlier_moves=EARLIER, effort=0.1)
    return [move["server_id"] for move in planned["ansible_facts"]["evenkeel_plan"]["moves"]]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({"max_moves_per_project": 3}, {"p": 1, "q": 3}),
        ({"max_moves_per_project": 1}, {"q": 1}),
        ({"max_moves_per_project": 1, "project_max_moves": {"shop": 4, "q": 2}}, {"p": 2, "q": 2}),
        ({"project_max_moves": {"p": 9, "shop": 3, "wiki": 0}}, {"p": 1}),
    ],
)
def test_each_projects_limit_holds_over_all_rounds(policy, expected):
    assert Counter(name[0] for name in plan_again(**policy)) == expected


@pytest.mark.parametrize(("policy", "moves"), [({"max_moves": 5}, 3), ({"max_moves": 1}, 0), ({"max_moved_gib": 4}, 2)])
def test_the_limits_of_the_whole_plan_hold_over_all_rounds(policy, moves):
    assert len(plan_again(**policy)) == moves


def test_only_the_server_that_failed_must_stay():
    assert set(plan_again(goal="drain", drain=["A"])) == {each["id"] for each in SERVERS} - {"p0"}


def test_a_result_says_what_each_move_has_spent():
    (move,) = StandIn({"a": "A"}, projects={"a": "shop"}, gib={"a": 2}).apply(["a A B"]).result.moves
    assert (move.outcome, move.project_id, move.memory_mb) == ("completed", "shop", 2048)
