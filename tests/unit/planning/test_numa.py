"""Guests with NUMA nodes, pinned CPUs or huge pages, on hosts whose nodes are known."""

import random

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan, run_moves
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.scheduling.dependencies import Dependencies
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.new_servers import HostRequest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move, Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.ranking.ranker import rank_hosts
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort

from tests.clouds import cloud, crowd, host, plan_for, server

FLAVORS = [
    {
        "id": "p8",
        "name": "p8",
        "resources": {"PCPU": 8, "MEMORY_MB": 8192},
        "extra_specs": {"hw:cpu_policy": "dedicated"},
    }
]


def two_nodes(name, pcpus=8, **more):
    nodes = [{"id": number, "pcpus": pcpus, "memory_mb": 32768} for number in range(2)]
    return host(name, 0, 64, resources={"PCPU": {"total": 2 * pcpus}}, numa_nodes=nodes, **more)


def pinned(name, on, node, pcpus, **more):
    nodes = [{"host_node": node, "pcpus": pcpus, "memory_mb": pcpus * 1024}]
    return server(name, on, 0, pcpus, resources={"PCPU": pcpus}, numa_nodes=nodes, **more)


def halved(name, **more):
    """Guests that leave 4 CPUs free on each node."""
    return [pinned(f"{name}{node}", name, node, 4, **more) for node in range(2)]


def test_a_guest_fits_a_node_and_not_the_hosts_total():
    snapshot = cloud(map(two_nodes, "AB"), [pinned("big", "A", 0, 8), *halved("B", locked=True)])
    (left,) = plan_for(snapshot, goal="drain", drain=["A"]).unresolved
    assert [each.filter for each in left.refusals] == ["no_room_numa"]
    by_hand = Plan(moves=(Move(server_id="big", source="A", target="B"),))
    assert [each.code for each in check_plan(snapshot, by_hand).problems] == ["no_room_numa"]


def test_a_drain_clears_a_node():
    snapshot = cloud(map(two_nodes, "ABC"), [pinned("big", "A", 0, 8), *halved("B"), *halved("C")])
    plan = plan_for(snapshot, goal="drain", drain=["A"])
    assert ([move.code for move in plan.moves], plan.unresolved) == (["make_room", "drain"], ())


def test_balance_counts_pinned_cpus():
    plan = plan_for(cloud(map(two_nodes, "AB"), halved("A")), costs={"vcpu_balance": 1000, "moves": 1})
    assert [(each.before, each.after) for each in plan.costs if each.name == "pcpu_balance"] == [(4, 0)]


@pytest.mark.parametrize("fault", ["not read", "holds a guest that was not read", "has one in flight"])
def test_a_host_whose_nodes_are_not_known_takes_no_such_guest(fault):
    target, others = two_nodes("B"), []
    if fault == "not read":
        target["numa_nodes"] = []
    elif fault == "has one in flight":
        target["resources"]["PCPU"]["unlisted"] = 1
    else:
        others = [server("blind", "B", 0, 1, resources={"PCPU": 1}, hazards=["numa"])]
    snapshot = cloud([two_nodes("A"), target], [pinned("a", "A", 0, 2), *others])
    (left,) = plan_for(snapshot, goal="drain", drain=["A"]).unresolved
    assert [each.filter for each in left.refusals] == ["numa_unknown"]
    assert plan_for(snapshot, goal="drain", drain=["A"], move_unchecked=["numa"]).moves


def test_where_pci_devices_change_novas_order_a_guest_counts_on_every_node():
    def moved(**more):
        hosts = [two_nodes("A"), two_nodes("B", **more)]
        return len(
            plan_for(cloud(hosts, [pinned(f"a{n}", "A", n, 6) for n in range(2)]), goal="drain", drain=["A"]).moves
        )

    assert (moved(), moved(pci_devices=True)) == (2, 1)


def test_ordinary_guests_get_only_the_memory_outside_huge_pages():
    node = {"id": 0, "shared_cpus": 16, "memory_mb": 65536, "huge_pages": [{"size_kb": 2**20, "total": 54}]}
    plan = plan_for(cloud(["A", host("B", numa_nodes=[node])], crowd(4)), goal="drain", drain=["A"])
    assert len(plan.moves) == 2
    assert {each.refusals[0].filter for each in plan.unresolved} == {"no_room_small_pages"}


def test_room_is_counted_node_by_node():
    snapshot = cloud(
        map(two_nodes, "ABC"),
        [pinned("big", "A", 0, 8), pinned("a", "A", 1, 4), *halved("B"), *halved("C")],
        flavors=FLAVORS,
    )
    plan = plan_for(snapshot, goal="make_space", make_space={"flavor": "p8", "count": 2})
    assert (plan.slots.before, plan.slots.after, len(plan.moves)) == (0, 2, 2)
    (ranking,) = rank_hosts(snapshot, read_policy({}), [HostRequest(name="new", flavor="p8")], 3)
    assert (ranking.host, ranking.refused[0].filter) == (None, "no_room_numa")
    exposed = check_plan(snapshot, Plan(moves=(), policy=read_policy({"failover": True}))).before
    assert exposed.violations_by_kind == {"failover": 1}


def test_a_guest_on_a_node_that_its_host_lacks_is_refused():
    with pytest.raises(InputError, match=r"servers\[0\].numa_nodes: A has no node 2"):
        cloud([two_nodes("A")], [pinned("a", "A", 2, 4)])


def random_numa_cloud(seed):
    rng, hosts, servers = random.Random(seed), [], []
    for number in range(52 if seed % 10 == 9 else rng.randint(3, 8)):
        hosts.append(two_nodes(name := f"h{number}", 16, numa_packing=bool(seed % 2), pci_devices=rng.random() < 0.1))
        for node, free in enumerate([rng.randint(2, 16)] * 2):
            while (size := rng.choice([1, 2, 4, 4, 8])) <= free:
                servers.append(pinned(f"{rng.choice(['db', 'web', 'web'])}-{len(servers)}", name, node, size))
                free -= size
    return cloud(hosts, servers, flavors=FLAVORS)


AIMS = [
    {},
    {"goal": "drain", "drain": ["h0"]},
    {"goal": "consolidate"},
    {"goal": "make_space", "make_space": {"flavor": "p8", "count": 99}, "max_moves": 6},
    {"failover": True},
    {"make_space": {"flavor": "p8", "count": 9}, "rules": [{"servers": "db-.*", "never_with": "db-.*"}]},
    {"goal": "consolidate", "failover": True},
]


@pytest.mark.parametrize("seed", range(35))
def test_a_plan_gives_the_same_nodes_in_every_order_that_the_cycle_may_take(seed):
    snapshot, policy = random_numa_cloud(seed), read_policy(AIMS[seed % len(AIMS)])
    plan, rng = make_plan(snapshot, policy, effort=Effort(0.1)), random.Random(seed)
    context, moves = Context(snapshot, policy), dict(enumerate(plan.moves))
    dependencies = Dependencies(planned := Replay(context), moves)
    order = []
    while ready := [
        s for s in moves if s not in order and dependencies.needs[s] | dependencies.follows[s] <= set(order)
    ]:
        order.append(rng.choice(ready))
    assert run_moves(shuffled := Replay(context), [moves[step] for step in order]) == []
    assert (len(order), shuffled.numa_shares) == (len(moves), planned.numa_shares)
