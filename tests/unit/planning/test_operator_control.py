"""Scope, exclusions, soft groups, one-way moves, and what a plan says about all that it leaves."""

from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import CloudIdentity

from tests.clouds import RULES, cloud, crowd, group, host, hosts_after, plan_for, server


def two_zones():
    hosts = [host("a1", zone="az1"), host("a2", zone="az1"), host("b1", zone="az2"), host("b2", zone="az2")]
    servers = [*crowd(4, "a1", unpinned=True), server("db-1", "b1"), server("db-2", "b1")]
    return cloud(hosts, servers, aggregates=[{"name": "rack-a", "hosts": ["a1", "a2", "gone"]}])


@pytest.mark.parametrize("scope", [{"zones": "az1"}, {"aggregates": ["rack-a"]}, {"hosts": r"a\d"}])
def test_nothing_outside_the_scope_moves_or_counts(scope):
    plan = plan_for(two_zones(), scope=scope, affinity=RULES, cross_zones=True)
    assert [(move.source, move.target) for move in plan.moves] == [("a1", "a2")] * 2
    assert (plan.before.violations, plan.after.vcpu_deviation, plan.unresolved, plan.left_in_place) == (0, 0, (), ())


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"scope": {"zones": "AZ-1"}}, "scope.zones: no host is in 'AZ-1'. Did you mean 'az1'"),
        ({"scope": {"aggregates": "racka"}}, "Did you mean 'rack-a'"),
        ({"scope": {"hosts": "a*"}}, r"matches no whole host name.*write '\.\*'"),
        ({"scope": {"zones": "az2", "aggregates": "rack-a"}}, "no host meets all"),
        ({"scope": {"zones": []}}, "a list is empty"),
        ({"scope": {"zones": "az1"}, "drain": "b1"}, "outside the scope"),
        ({"nova": {"cells": {"one": "a.*", "two": ".*1"}}}, "a1 is in both one and two"),
    ],
)
def test_a_scope_that_names_nothing_is_an_error(policy, message):
    with pytest.raises(InputError, match=message):
        plan_for(two_zones(), **policy)


@pytest.mark.parametrize(
    "exclude",
    [
        {"names": "keep-.*"},
        {"ids": "keep-1"},
        {"projects": "p1"},
        {"projects": "Billing"},
        {"tags": "pet"},
        {"metadata": {"pin": "true"}},
    ],
)
def test_an_excluded_server_stays(exclude):
    kept = server("keep-1", "A", project_id="p1", tags=["pet"], metadata={"pin": "True"})
    plan = plan_for(
        cloud("AB", [kept, server("web", "A")], project_names={"p1": "billing"}), exclude=exclude, drain="A"
    )
    assert [move.server_id for move in plan.moves] == ["web"]
    assert [(each.server_id, each.code) for each in plan.left_in_place] == [("keep-1", "excluded")]
    assert plan.warnings == ()


def test_an_exclusion_that_names_nothing_is_a_warning():
    snapshot = cloud("A", [server("web", "A", project_id="p1")], project_names={"p1": "billing"})
    (warning,) = plan_for(snapshot, exclude={"projects": "biling"}).warnings
    assert "Did you mean 'billing'" in warning


def test_only_a_server_known_to_be_unpinned_crosses_zones_and_only_if_allowed():
    servers = [server("pinned", "A", pinned_zone="az1"), server("unknown", "A"), server("free", "A", unpinned=True)]
    snapshot = cloud([host("A", zone="az1"), host("B", zone="az2")], servers)
    assert plan_for(snapshot).moves == ()
    assert [move.server_id for move in plan_for(snapshot, cross_zones=True, drain="A").moves] == ["free"]


def test_balance_never_joins_soft_anti_affinity_members(plan_by_either):
    servers = [server("m1", "A", 4), server("m2", "B", 1), server("fixed", "A", 6, locked=True), server("web", "A", 1)]
    assert "m1" in [move.server_id for move in plan_by_either(cloud("AB", servers)).moves]
    plan = plan_by_either(cloud("AB", servers, [group("soft-anti-affinity", "m1", "m2")]))
    assert [move.server_id for move in plan.moves] == ["web"]


def test_balance_never_parts_soft_affinity_members(plan_by_either):
    assert plan_by_either(cloud("AB", crowd(2), [group("soft-affinity", "web-A0", "web-A1")])).moves == ()


def test_a_soft_group_yields_to_a_drain_only_where_it_must_and_is_no_reason_to_move(plan_by_either):
    servers, groups = [server("m1", "A"), server("m2", "B")], [group("soft-anti-affinity", "m1", "m2")]
    assert [move.target for move in plan_by_either(cloud("ABC", servers, groups), goal="drain", drain="A").moves] == [
        "C"
    ]
    assert [move.target for move in plan_by_either(cloud("AB", servers, groups), goal="drain", drain="A").moves] == [
        "B"
    ]
    assert plan_by_either(cloud("AB", [server("m1", "A"), server("m2", "A")], groups), goal="repair").moves == ()


def test_a_move_to_a_newer_hypervisor_is_one_way_and_no_server_parks_there(plan_by_either):
    hosts = [host("A", hypervisor_version=7), host("B", hypervisor_version=7), host("C", hypervisor_version=8)]
    assert sorted(move.one_way for move in plan_by_either(cloud(hosts, crowd(3))).moves) == [False, True]
    servers = [server("pair-a-1", "A", gib=32, locked=True), server("pair-b-2", "A", gib=32)]
    servers += [server("pair-a-2", "B", gib=32, locked=True), server("pair-b-1", "B", gib=32)]
    plan = plan_by_either(cloud(hosts, servers), affinity=RULES, goal="repair")
    assert len({move.server_id for move in plan.moves}) == len(plan.moves) == 2


def test_a_host_over_its_disk_is_relieved_and_one_over_its_instance_count_is_not():
    hosts = [host("A", resources={"DISK_GB": {"total": 30}}), host("B", resources={"DISK_GB": {"total": 99}})]
    plan = plan_for(cloud(hosts, crowd(2, resources={"DISK_GB": 20})), goal="repair")
    assert [move.code for move in plan.moves] == ["capacity"]
    assert "source_over_capacity" in [each.code for each in plan.unchecked]
    assert plan_for(cloud("AB", crowd(3)), goal="repair", nova={"max_instances_per_host": 2}).moves == ()
    assert len(plan_for(cloud("AB", crowd(8)), nova={"max_instances_per_host": 2}).moves) == 2


@pytest.mark.parametrize(
    ("servers", "groups", "rules", "named"),
    [
        (["pair-a-1 A", "pair-b-1 B"], [group("anti-affinity", "pair-a-1", "pair-b-1")], {}, "anti-affinity group g"),
        (["pair-a-1 A", "pair-b-1 A"], [group("anti-affinity", "pair-a-1", "pair-b-1")], {}, "anti-affinity group g"),
        (["pair-a-1 A", "pair-b-1 B"], [], {"pair-b-.*": {"never_with": "pair-a-.*"}}, "pair-b-.* never_with"),
        (["pair-a-1 A", "pair-b-1 A"], [], {"pair-b-.*": {"never_with": "pair-a-.*"}}, "pair-b-.* never_with"),
    ],
)
def test_contradictions_are_named_as_a_pair_and_the_rest_is_planned(servers, groups, rules, named):
    others = [server("db-1", "C"), server("db-2", "C")]
    snapshot = cloud("ABCD", [*(server(*each.split()) for each in servers), *others], groups)
    plan = plan_for(snapshot, affinity={**RULES, **rules}, goal="repair")
    where = hosts_after(snapshot, plan)
    assert where["db-1"] != where["db-2"]
    assert {each.cause for each in plan.unresolved} == {"contradiction"}
    assert all("always_with" in each.rules[0] and named in each.rules[1] for each in plan.unresolved)


def test_an_unresolved_entry_counts_hosts_and_tells_no_fit_from_not_allowed():
    servers = [server("db-1", "A", gib=8), server("db-2", "A", gib=8, locked=True), server("db-3", "B", locked=True)]
    servers += [server(f"full-{name}", name, gib=60, locked=True) for name in "CD"]
    (entry,) = plan_for(cloud("ABCD", servers), affinity=RULES).unresolved
    assert [(each.filter, each.kind, each.hosts) for each in entry.refusals] == [
        ("no_room_memory", "does_not_fit", 2),
        ("never_with", "not_allowed", 1),
    ]
    assert "The nearest is C, but it needs 8192 MB, of which C has 4096 free" in entry.reason


@pytest.mark.parametrize(
    ("hosts", "servers", "policy", "code", "blocked_by"),
    [
        ("AB", [], {}, "no_servers", {}),
        ("AB", crowd(2) + crowd(1, "B"), {}, "well_placed", {}),
        ("AB", crowd(4), {"max_moves": 0}, "max_moves", {}),
        ("AB", crowd(4), {"min_gain": 99}, "not_worth_it", {}),
        (
            ["A", host("B", zone="far")],
            [*crowd(3), server("off", "A", status="SHUTOFF")],
            {},
            "nothing_can_move",
            {"zone": 3, "server_state": 1},
        ),
        (
            "AB",
            [server("web", "B"), *(server(f"db-{n}", "A", locked=True) for n in "12")],
            {"affinity": RULES},
            "no_safe_move",
            {"server_locked": 2},
        ),
    ],
)
def test_an_empty_plan_says_why(hosts, servers, policy, code, blocked_by):
    why = plan_for(cloud(hosts, servers), **policy).why_empty
    assert (why.code, why.blocked_by) == (code, blocked_by)


def test_the_plan_lists_what_it_could_not_check():
    def codes(version, **nova):
        left_out = [{"code": "bare_metal", "reason": "it is bare metal", "hosts": ["ironic-1"], "servers": 3}]
        plan = plan_for(cloud("AB", crowd(2), compute_api_version=version, left_out=left_out), nova=nova)
        return {each.code for each in plan.unchecked} - {"networks_and_volumes", "image_properties", "cpu_model"}

    assert codes("2.99") == {"enabled_filters", "cells", "storage_domains", "scheduler_hints", "bare_metal"}
    assert codes("2.68") - codes("2.99") == {"pinned_zones"}
    assert codes(
        "2.100", enabled_filters="ComputeFilter, IoOpsFilter", cells={"all": ".*"}, storage_domains={"all": ".*"}
    ) == {
        "unmodelled_filters",
        "bare_metal",
    }


def test_a_project_name_that_cannot_be_looked_up_is_an_error():
    snapshot = replace(cloud("AB", crowd(2, project_id="p1")), cloud=CloudIdentity(id="gathered"))
    assert plan_for(snapshot, exclude={"projects": "p1"}).moves == ()
    with pytest.raises(InputError, match="Give the project's id"):
        plan_for(snapshot, exclude={"projects": "billing"})


@pytest.mark.parametrize(("entry", "kept"), [("billing", {"web-A0", "web-A1"}), ("shop", {"shop"}), ("f" * 32, set())])
def test_a_name_that_matches_no_project_may_be_that_of_a_nameless_one(entry, kept):
    servers = [*crowd(2, project_id="deleted"), server("shop", "A", project_id="p2")]
    snapshot = replace(cloud("AB", servers, project_names={"p2": "shop"}), cloud=CloudIdentity(id="gathered"))
    plan = plan_for(snapshot, exclude={"projects": entry}, drain="A")
    assert {each.server_id for each in plan.left_in_place if each.code == "excluded"} == kept
    assert len(plan.moves) == 3 - len(kept)


def test_an_anti_affinity_member_stays_if_novas_filter_for_it_is_off():
    snapshot = cloud("AB", crowd(2), [group("anti-affinity", "web-A0", "web-A1")])
    plan = plan_for(snapshot, nova={"enabled_filters": "ComputeFilter"})
    assert (plan.moves, {each.code for each in plan.left_in_place}) == ((), {"group_filter_off"})


def test_an_empty_plan_names_the_trait_that_closes_the_emptiest_host():
    hosts = [host("A", traits=["CUSTOM_SSD"]), host("B", traits=["CUSTOM_SSD"]), host("C")]
    servers = [*crowd(3, flavor="ssd"), *crowd(3, "B", flavor="ssd")]
    flavors = [{"id": "ssd", "extra_specs": {"trait:CUSTOM_SSD": "required"}}]
    assert (
        "6 by traits (C lacks the trait CUSTOM_SSD)"
        in plan_for(cloud(hosts, servers, flavors=flavors)).why_empty.reason
    )


def test_traits_typed_as_one_entry_are_an_error():
    with pytest.raises(InputError, match=r"hosts\[0\].traits"):
        cloud([host("A", traits=["CUSTOM_A, CUSTOM_B"])], [])
