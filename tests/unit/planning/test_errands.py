"""Moving named servers, sparing hosts that are drained later, and keeping off targets that have failed."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data

from tests.clouds import cloud, server
from tests.module_call import call
from tests.unit.migration.stand_in import StandIn

SERVERS = [
    *(server(f"web-{n}", "A", 2, project_id="shop") for n in (1, 2)),
    *(server(f"db-{n}", "A", 4, project_id="wiki") for n in (1, 2)),
    server("held", "B", 4, locked=True),
    {**server("twin-1", "B", 1), "name": "twin"},
    {**server("twin-2", "C", 1), "name": "twin"},
]
SNAPSHOT = to_data(cloud("ABCD", SERVERS, aggregates=[{"name": "new", "hosts": ["B", "C"]}]))
BROKEN = {"rules": [{"servers": "db-.*", "never_with": "db-.*"}]}


def planned(snapshot=SNAPSHOT, **options):
    result = call("migration_plan", snapshot=snapshot, effort=0.1, **options)
    assert "msg" not in result, result["msg"]
    return result["ansible_facts"]["evenkeel_plan"]


def targets(**options):
    return {move["server_id"]: move["target"] for move in planned(**options)["moves"]}


def outcome(name, target, how="failed"):
    return {"server_id": name, "source": "A", "target": target, "outcome": how}


@pytest.mark.parametrize(
    ("servers", "to", "expected"),
    [
        ("web-1", None, {"web-1": "D"}),
        ("web-1, twin-1", "C", {"web-1": "C", "twin-1": "C"}),
        ("{project: shop}", "C", {"web-1": "C", "web-2": "C"}),
        ([{"name": "web-[2]"}, "twin-1"], "new", {"web-2": "C"}),
        ("twin-1", "new", {}),
    ],
)
def test_only_the_named_servers_move_and_to_the_best_host(servers, to, expected):
    assert targets(move_servers=servers, move_to=to, policy=BROKEN) == expected


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"move_servers": "twin"}, "2 servers are called 'twin': twin-1 on B, twin-2 on C. Give the id."),
        ({"move_servers": "web-."}, "names no server"),
        ({"move_servers": {"project": "nobody"}}, "names no server"),
        ({"move_servers": " , "}, "no server is named"),
        ({"move_servers": "web-1", "move_to": "nwe"}, "move_to: 'nwe' is no host"),
        ({"move_servers": "web-1", "move_to": ","}, "move_to: names no host"),
        ({"move_to": "B"}, "Give move_servers too"),
    ],
)
def test_nothing_is_guessed(options, words):
    result = call("migration_plan", snapshot=SNAPSHOT, **options)
    assert words in result["msg"]


def test_a_server_that_cannot_move_is_unresolved_with_its_reason():
    policy = {"rules": [{"servers": "web-1", "always_with": "web-2"}]}
    plan = planned(move_servers="held,web-1", policy=policy)
    reasons = {each["server_id"]: each["reason"] for each in plan["unresolved"]}
    assert (plan["moves"], "it is locked" in reasons["held"], "ties it to web-2" in reasons["web-1"]) == (
        [],
        True,
        True,
    )


def test_a_run_fails_for_each_named_server_that_has_not_moved():
    nova = StandIn({"a": "A", "b": "A", "c": "A"})
    nova.change("b", locked=True)
    policy = {"move_only": ["a", "b", "gone"], "rules": [{"servers": {"id": ["a", "b"]}, "avoid": "A"}]}
    result = nova.apply(["a A B"], policy=policy).result
    assert (result.status, [(each.code, each.reason) for each in result.problems]) == (
        "failed",
        [
            ("move_unfinished", "b was to move, but is still on A: it is locked"),
            ("move_unfinished", "gone is on no host now"),
        ],
    )


def test_a_move_keeps_off_the_policys_drained_hosts_and_does_not_drain_them():
    assert targets(move_servers="web-1", policy={"goal": "drain", "drain": ["B", "D"]}) == {"web-1": "C"}


def test_a_later_round_moves_no_server_again():
    assert set(targets(move_servers="web-1,web-2", earlier_moves=[outcome("web-1", "A", "completed")])) == {"web-2"}


def test_a_drain_prefers_hosts_that_are_not_drained_later():
    assert set(targets(drain_hosts="A", only_drain=True, later_hosts="B,D").values()) == {"C"}
    assert len(targets(drain_hosts="A", only_drain=True, later_hosts="B,C,D")) == 4


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        ([outcome("web-1", "D")], {"web-1": "C"}),
        ([outcome("web-1", "D"), outcome("web-1", "C")], {}),
        ([outcome("web-1", "D", "unknown")], {}),
        ([outcome("db-1", "D")], {"web-1": "D"}),
        ([outcome("db-1", "D"), outcome("db-2", "D")], {"web-1": "C"}),
    ],
)
def test_a_failed_server_gets_another_target_a_bounded_number_of_times(earlier, expected):
    assert targets(move_servers="web-1", earlier_moves=earlier, retries=1) == expected


def failed_lately():
    last = {"at": "2026-03-01T01:00:00Z", "completed": False, "failed_targets": {"D": "2026-03-01T01:00:00Z"}}
    servers = [{**SERVERS[0], "last_migration": last}, *SERVERS[1:]]
    return to_data(cloud("ABCD", servers, taken_at="2026-03-01T03:00:00Z"))


@pytest.mark.parametrize(("policy", "target"), [({}, "C"), ({"failed_target_hours": 1}, "D")])
def test_a_second_run_keeps_off_the_target_that_failed(policy, target):
    assert targets(snapshot=failed_lately(), move_servers="web-1", policy=policy) == {"web-1": target}


def test_the_checker_refuses_that_target_too():
    checked = call("plan_check", snapshot=failed_lately(), plan=planned(move_servers="web-1"))
    assert [problem["code"] for problem in checked["problems"]] == ["failed_target"]


def test_an_anonymised_move_makes_the_same_plan():
    options = {"move_servers": "web-1", "earlier_moves": [outcome("web-1", "C")], "retries": 1}
    plan = planned(failed_lately(), **options)
    hidden = call("snapshot_edit", snapshot=failed_lately(), policy=plan["policy"], anonymise=True)
    snapshot = hidden["ansible_facts"]["evenkeel_snapshot"]
    assert [move["target"] for move in plan["moves"]] == ["B"]
    assert list(targets(snapshot=snapshot, policy=hidden["policy"]).values()) == [snapshot["hosts"][1]["name"]]
    assert "web-1" not in str([snapshot, hidden["policy"]])
