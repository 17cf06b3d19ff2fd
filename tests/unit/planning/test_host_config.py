"""What a plan and a run gain from hosts that were read."""

import json
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.host_config import HostConfig
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.inventory import match_inventory
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._what_if.anonymising import anonymised

from tests.clouds import cloud, host, plan_for, server
from tests.unit.migration.stand_in import StandIn, outcomes


def stored(name, storage):
    return host(name, **({"config": {"storage": storage}} if storage else {}))


@pytest.mark.parametrize(
    ("kinds", "targets", "doubt"),
    [
        (("east", "west", "east"), ["C"], False),
        (("east", "west", None), [], False),
        ((None, "east", "east"), ["B"], True),
    ],
)
def test_storage_domains_are_known_without_being_declared(kinds, targets, doubt):
    plan = plan_for(cloud(map(stored, "ABC", kinds), [server("s", "A")]), drain=["A"])
    assert [move.target for move in plan.moves] == targets
    assert ("storage_domains" in [note.code for note in plan.unchecked]) == doubt


def test_a_declared_value_wins_with_a_warning():
    scheduler = {"enabled_filters": ["NumInstancesFilter"], "max_instances_per_host": 1}
    snapshot = cloud(map(stored, "AB", ("east", "west")), [server("s", "A"), server("t", "B")], scheduler=scheduler)
    one_domain = {"storage_domains": {"all": ".*"}}
    assert not plan_for(snapshot, drain=["A"], nova=one_domain).moves
    cpus = {"one_cpu_baseline": True, "skip_cpu_compare_on_dest": True}
    plan = plan_for(snapshot, drain=["A"], nova={**one_domain, "max_instances_per_host": 2, **cpus})
    assert len(plan.moves) == 1
    assert [each.split()[2] for each in plan.warnings if each.startswith("The policy's")] == [
        "nova.max_instances_per_host",
        "nova.one_cpu_baseline",
        "nova.skip_cpu_compare_on_dest",
        "nova.storage_domains",
    ]


def two_generations(guest, skip=False, **more):
    models = [
        {"id": "new", "vendor": "Intel", "features": ["sse2", "avx512"]},
        {"id": "old", "vendor": "Intel", "features": ["sse2"], "guest_models": ["Haswell"]},
        {"id": "guest", **guest},
    ]
    config = {"skip_cpu_compare_on_dest": skip, "storage": "rbd:hidden/vms", "cpu_models": ["haswell"]}
    old = host("oldhost", cpu_model="old", hypervisor_cpu="old", config=config, inventory_name="rack7")
    return cloud([host("A", cpu_model="new"), old], [server("s", "A", cpu_model="guest")], cpu_models=models, **more)


@pytest.mark.parametrize(
    ("guest", "skip", "moves"),
    [
        ({"model": "Haswell", "features": ["sse2"]}, False, 1),
        ({"model": "Haswell", "features": ["sse2", "avx512"]}, True, 0),
        ({"features": ["sse2"]}, False, 0),
        ({"features": ["sse2"]}, True, 1),
    ],
)
def test_a_guest_returns_to_an_older_host_if_libvirt_and_nova_would_both_agree(guest, skip, moves):
    assert len(plan_for(two_generations(guest, skip), drain=["A"]).moves) == moves


def test_what_was_read_is_anonymised():
    scheduler = {"enabled_filters": ["ComputeFilter", "AcmeFilter"]}
    snapshot = two_generations({"model": "Haswell", "features": ["sse2"]}, scheduler=scheduler)
    renamed, policy = anonymised(snapshot, read_policy({"drain": ["A"]}))
    text = json.dumps(to_data([renamed, policy])).lower()
    assert [word for word in ("acme", "haswell", "hidden", "rack7") if word in text] == []
    assert len(plan_for(renamed, drain=policy.drain).moves) == 1


def test_hosts_match_by_either_name_and_rivals_by_neither():
    hosts = cloud([host(name, hypervisor_hostname=f"{name}.east") for name in "abcd"], []).hosts
    names = {"1": ("a", "a.east"), "2": ("a", "a.west"), "3": ("x", "b.east"), "4": ("c", None), "5": ("c", None)}
    assert match_inventory(hosts, names) == {"a": "1", "b": "3"}


def configured(cloud, **settings):
    plain = cloud.snapshot

    def snapshot():
        found = plain()
        return replace(found, hosts=tuple(replace(each, config=HostConfig(**settings)) for each in found.hosts))

    cloud.snapshot = snapshot
    return cloud


@pytest.mark.parametrize(("own", "together"), [(1, False), (2, True), (0, True)])
def test_a_source_gets_no_more_moves_than_it_runs_at_once(own, together):
    cloud = StandIn({"a": "A", "b": "A"}, seconds={"a": 300, "b": 300})
    configured(cloud, max_concurrent_live_migrations=own).apply(["a A B", "b A C"], max_per_source=2)
    assert (cloud.clock.seconds() < 600) == together


@pytest.mark.parametrize(
    ("settings", "fault", "outcome", "seconds"),
    [
        ({}, None, "timeout", 1020),
        ({"live_migration_bandwidth": 4}, None, "completed", 1200),
        ({"live_migration_completion_timeout": 200}, None, "timeout", 370),
        ({"live_migration_downtime_delay": 200}, "stall", "stalled", 700),
        ({"live_migration_permit_auto_converge": True}, "stall", "timeout", 1020),
        (
            {"live_migration_permit_auto_converge": True, "live_migration_permit_post_copy": True},
            "stall",
            "stalled",
            450,
        ),
        (
            {"live_migration_completion_timeout": 400, "live_migration_timeout_action": "force_complete"},
            "stall",
            "timeout",
            1020,
        ),
    ],
)
def test_deadlines_follow_the_source(settings, fault, outcome, seconds):
    cloud = configured(StandIn({"a": "A"}, seconds={"a": 1200}, faults={"a": fault}), **settings)
    assert outcomes(cloud.apply(["a A B"])) == [outcome]
    assert seconds <= cloud.clock.seconds() < seconds + 100


@pytest.mark.parametrize(("seconds", "outcome"), [(1900, "completed"), (9000, "unknown")])
def test_a_move_in_post_copy_is_not_aborted_and_gets_a_second_deadline(seconds, outcome):
    cloud = StandIn({"a": "A"}, seconds={"a": seconds})
    cloud.clock.after(
        900, lambda: cloud.records.update({"a/1": replace(cloud.records["a/1"], status="running (post-copy)")})
    )
    (move,) = cloud.apply(["a A B"], stall_timeout=0).result.moves
    assert (move.outcome, cloud.remedies) == (outcome, [])


@pytest.mark.parametrize(
    ("option", "advice"), [("auto_converge", "leave stall_timeout unset"), ("post_copy", "set force_complete")]
)
def test_the_advice_for_a_busy_guest_suits_its_host(option, advice):
    cloud = configured(StandIn({"a": "A"}, faults={"a": "stall"}), **{f"live_migration_permit_{option}": True})
    assert advice in cloud.apply(["a A B"], stall_timeout=100).result.moves[0].reason
