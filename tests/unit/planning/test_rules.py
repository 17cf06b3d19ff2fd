"""Selectors, soft rules, rules on hosts, spreading, and limits for each project."""

from collections import Counter
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move, Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import after, cloud, crowd, host, hosts_after, racks, server

MOVES_ONLY = {"costs": {"moves": 1}}


def objections(snapshot, server_id, target, **policy):
    source = next(each.host for each in snapshot.servers if each.id == server_id)
    plan = Plan(moves=(Move(server_id=server_id, source=source, target=target),), policy=read_policy(policy))
    return [each.code for each in check_plan(snapshot, plan).problems]


def costs(plan):
    return {each.name: (each.before, each.after) for each in plan.costs}


@pytest.mark.parametrize(
    ("selector", "facts"),
    [
        ({"project": "Shop"}, {"project_id": "p1"}),
        ({"project": ["p9", "p1"]}, {"project_id": "p1"}),
        ({"tag": "db"}, {"tags": ["x", "db"]}),
        ({"metadata": {"role": "db"}}, {"metadata": {"role": "db", "other": "1"}}),
        ({"flavor": "m1.db"}, {"flavor": "f1"}),
        ({"name": "db-.*", "project": "shop"}, {"project_id": "p1"}),
    ],
)
def test_a_tenant_cannot_claim_a_rule_by_a_name(plan_by_either, selector, facts):
    servers = [server("db-1", "A", **facts), server("db-2", "A", **facts), server("db-3", "B"), server("db-4", "B")]
    snapshot = cloud("AB", servers, project_names={"p1": "shop"}, flavors=[{"id": "f1", "name": "m1.db"}])
    plan = plan_by_either(snapshot, goal="repair", rules=[{"servers": selector, "never_with": selector}])
    assert [(move.target, move.code) for move in plan.moves] == [("B", "never_with")]
    assert (plan.rule_matches[0].servers, plan.after.violations) == (2, 0)
    assert read_policy(to_data(plan.policy)) == plan.policy


def test_a_rule_can_hold_within_each_project(plan_by_either):
    servers = [server(f"db-{number}", "A", project_id=project) for number, project in enumerate("ppqq")]
    rule = {"servers": "db-.*", "never_with": "db-.*", "per_project": True}
    plan = plan_by_either(cloud("AB", servers), goal="repair", rules=[rule])
    assert (plan.before.violations, len(plan.moves), plan.after.violations) == (2, 2, 0)


@pytest.mark.parametrize(("weight", "pairs_left"), [(10, 1), (9000, 0)])
def test_a_soft_rule_is_kept_if_its_weight_pays(plan_by_either, weight, pairs_left):
    snapshot = cloud("AB", [server("db-1", "A"), server("db-2", "A"), server("big", "B", 4, 8, locked=True)])
    plan = plan_by_either(
        snapshot, rules=[{"name": "dbs", "servers": "db-.*", "never_with": "db-.*", "weight": weight}]
    )
    assert (plan.before.violations, costs(plan)["dbs"]) == (0, (1, pairs_left))
    assert [move.code for move in plan.moves] == ["preference"] * (1 - pairs_left)


def test_a_soft_rule_joins_servers_but_never_against_a_hard_one(plan_by_either):
    rules = [
        {"name": "near", "servers": r"app-(\d)", "always_with": r"cache-(\d)", "weight": 100},
        {"servers": "app-2", "never_with": "cache-2"},
    ]
    snapshot = cloud("AB", [server(f"{kind}-{n}", on) for kind, on in (("app", "A"), ("cache", "B")) for n in (1, 2)])
    plan = plan_by_either(snapshot, rules=rules, **MOVES_ONLY)
    assert (len(plan.moves), costs(plan)["near"]) == (1, (2, 1))


def test_under_repair_a_soft_rule_chooses_the_target_and_adds_no_move(plan_by_either):
    snapshot = cloud("ABCD", [server("web-1", "A"), server("web-2", "B")])
    plan = plan_by_either(snapshot, goal="drain", drain="A", rules=[{"servers": "web-.*", "prefer": "D"}])
    assert hosts_after(snapshot, plan) == {"web-1": "D", "web-2": "B"}


@pytest.mark.parametrize("rule", [{"require": {"aggregates": "rack-2"}}, {"avoid": "[AB]"}])
def test_a_hard_rule_on_hosts_is_mended_and_then_closes_them(plan_by_either, rule):
    snapshot = cloud("ABC", [server("oracle", "A"), *crowd(3, "C", locked=True)], aggregates=racks("AB", "C"))
    rules = [{"servers": "oracle", **rule}]
    plan = plan_by_either(snapshot, rules=rules)
    assert [(move.target, move.code) for move in plan.moves] == [("C", "host_rule")]
    assert (plan.before.violations_by_kind, plan.after.violations) == ({"host_rule": 1}, 0)
    assert objections(after(snapshot, plan), "oracle", "B", rules=rules) == ["host_rule"]


def test_room_is_made_on_a_required_host(plan_by_either):
    snapshot = cloud("ABC", [server("oracle", "A", 12), server("web", "B", 8)])
    plan = plan_by_either(snapshot, goal="repair", rules=[{"servers": "oracle", "require": "B"}])
    assert [move.code for move in plan.moves] == ["make_room", "host_rule"]


def test_a_required_host_with_no_room_is_explained(plan_by_either):
    snapshot = cloud("ABC", [server("oracle", "A", 12), server("web", "B", 8, locked=True)])
    (left,) = plan_by_either(snapshot, rules=[{"servers": "oracle", "require": "B"}]).unresolved
    assert (left.code, {each.filter: each.hosts for each in left.refusals}) == (
        "host_rule",
        {"host_rule": 1, "no_room_vcpus": 1},
    )


@pytest.mark.parametrize("spread", ["rack", {"aggregates": "rack-.*"}, {"key": "rack", "max_per_domain": 1}])
def test_servers_are_spread_across_racks_with_the_fewest_moves(plan_by_either, spread):
    servers = [server("db-1", "A"), server("db-2", "B", locked=True), server("db-3", "C")]
    snapshot = cloud("ABCDEX", servers, aggregates=racks("AB", "CD", "E"))
    rules = [{"servers": "db-.*", "spread": spread}]
    plan = plan_by_either(snapshot, goal="repair", rules=rules)
    assert [(move.server_id, move.target, move.code) for move in plan.moves] == [("db-1", "E", "spread")]
    assert (plan.before.violations_by_kind, plan.moves[0].after.violations) == ({"spread": 2}, 0)
    assert "servers on X" in plan.warnings[0]
    verdicts = {target: objections(snapshot, "db-3", target, rules=rules) for target in "ADX"}
    assert verdicts == {"A": ["spread"], "D": [], "X": ["no_domain"]}


def test_more_servers_than_racks_are_spread_evenly(plan_by_either):
    snapshot = cloud("ABC", crowd(5), aggregates=racks("A", "B", "C"))
    plan = plan_by_either(snapshot, goal="repair", rules=[{"servers": ".*", "spread": "rack"}])
    assert (len(plan.moves), sorted(Counter(hosts_after(snapshot, plan).values()).values())) == (3, [1, 2, 2])


def test_a_drain_keeps_servers_spread(plan_by_either):
    snapshot = cloud("ABCD", [server("db-1", "A"), server("db-2", "B")], aggregates=racks("A", "BC", "D"))
    plan = plan_by_either(snapshot, goal="drain", drain="A", rules=[{"servers": "db-.*", "spread": "rack"}])
    assert hosts_after(snapshot, plan) == {"db-1": "D", "db-2": "B"}


def test_a_soft_spread_counts_the_servers_past_the_limit(plan_by_either):
    snapshot = cloud("ABC", crowd(3), aggregates=racks("AB", "C"))
    rule = {"name": "racks", "servers": ".*", "spread": {"key": "rack", "max_per_domain": 1}, "weight": 5}
    plan = plan_by_either(snapshot, rules=[rule], **MOVES_ONLY)
    assert (len(plan.moves), costs(plan)["racks"], plan.unresolved) == (1, (2, 1), ())


def test_each_project_keeps_to_its_limit(plan_by_either):
    servers = [server(f"{project}-{number}", "A", project_id=project) for project in "pq" for number in range(3)]
    snapshot = cloud("AB", servers, project_names={"q": "shop"})
    plan = plan_by_either(snapshot, goal="drain", drain="A", max_moves_per_project=2, project_max_moves={"shop": 1})
    assert Counter(move.server_id[0] for move in plan.moves) == {"p": 2, "q": 1}
    assert {each.cause for each in plan.unresolved} == {"project_limit"}
    stricter = replace(plan, policy=replace(plan.policy, max_moves_per_project=1))
    assert [each.code for each in check_plan(snapshot, stricter).problems] == ["project_limit"]


def test_another_projects_servers_move_instead(plan_by_either):
    servers = [server(f"{project}-{number}", "A", project_id=project) for project in "pq" for number in range(3)]
    plan = plan_by_either(cloud("AB", servers), project_max_moves={"p": 0})
    assert sorted(move.server_id for move in plan.moves) == ["q-0", "q-1", "q-2"]


@pytest.mark.parametrize(
    ("opt_in", "kinds"), [("drain_locked", {"locked": "live"}), ("drain_stopped", {"off": "cold"})]
)
def test_a_drain_moves_locked_and_stopped_servers_only_if_asked(plan_by_either, opt_in, kinds):
    off = {"status": "SHUTOFF", "power_state": "shutdown"}
    servers = [server("locked", "A", locked=True), server("off", "A", **off)]
    elsewhere = [server("locked-too", "B", 6, locked=True), server("off-too", "B", 6, **off)]
    plan = plan_by_either(cloud("ABC", servers + elsewhere), drain="A", **{opt_in: True})
    assert ({move.server_id: move.kind for move in plan.moves}, len(plan.unresolved)) == (kinds, 1)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"spread": "rak"}, r"rules\[0\].spread: no host is in an aggregate with the key 'rak'. Did you mean 'rack'"),
        ({"spread": {"aggregates": ".*"}}, "A is in both 'rack-1' and 'all'"),
        ({"require": {"aggregates": "rack1"}}, r"rules\[0\].require.aggregates: .* Did you mean 'rack-1'"),
        ({"require": "A", "weight": 1}, "write prefer"),
        ({"avoid": {}}, "names no host"),
        ({"never_with": {"tags": "a"}}, r"rules\[0\].never_with: unknown key 'tags'. Did you mean 'tag'"),
        ({"never_with": {}}, "selects nothing"),
    ],
)
def test_a_bad_rule_names_its_key_and_the_cure(plan_by_either, rule, message):
    snapshot = cloud([host("A")], crowd(1), aggregates=[*racks("A"), {"name": "all", "hosts": ["A"]}])
    with pytest.raises(InputError, match=message):
        plan_by_either(snapshot, rules=[{"servers": ".*", **rule}])
