"""rank_hosts."""

from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.ranking import HostRequests
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import read_record, to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Server
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.ranking.ranker import rank_hosts
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import RULES, after, cloud, crowd, group, host, racks, random_cloud, server


def new(name, vcpus=2, **more):
    return {"name": name, "vcpus": vcpus, "memory_mb": 4096, **more}


def rank(snapshot, *servers, **policy):
    requests = read_record(HostRequests, {"servers": list(servers)}, "").servers
    return rank_hosts(snapshot, read_policy(policy), requests, 100)


def refused(ranking):
    return {each.filter: "".join(each.hosts) for each in ranking.refused}


def test_it_gives_each_filters_refusals_and_the_costs_best_first():
    hosts = ["A", "B", "C", host("D", enabled=False), host("E", 1)]
    snapshot = cloud(hosts, [server("db-1", "A"), *crowd(2, "B"), *crowd(1, "C")])
    (ranking,) = rank(snapshot, new("db-2"), affinity=RULES)
    assert (ranking.host, [row.name for row in ranking.hosts]) == ("C", ["C", "B"])
    assert refused(ranking) == {"never_with": "A", "target_disabled": "D", "host_too_small": "E", "no_room_vcpus": "E"}
    for row in ranking.hosts:
        assert (list(row.costs), row.cost) == (
            ["vcpu_balance", "memory_balance"],
            pytest.approx(sum(row.costs.values()), abs=0.002),
        )


def test_requests_are_placed_in_priority_order_and_see_the_earlier_ones():
    rankings = rank(cloud("AB", crowd(1)), new("db-1"), new("db-2"), new("db-3", priority=5), affinity=RULES)
    assert [(each.name, each.host) for each in rankings] == [("db-3", "B"), ("db-1", "A"), ("db-2", None)]
    assert refused(rankings[2]) == {"never_with": "AB"}


@pytest.mark.parametrize(
    ("request_", "policy", "hosts"),
    [
        (new("n", zone="az2"), {}, "C"),
        (new("n"), {}, "CBA"),
        (new("pair-b-1"), {"affinity": RULES}, "A"),
        (new("n", server_group="affinity-pair-a-1"), {}, "A"),
        (new("n", server_group="anti-affinity-web-B0"), {}, "CA"),
        (new("n", server_group="soft-anti-affinity-web-B0"), {}, "CAB"),
        (new("n", tags="x"), {"rules": [{"servers": {"tag": "x"}, "prefer": "A"}]}, "ACB"),
        (new("web-new"), {"rules": [{"servers": "web-[Bn].*", "spread": "rack"}]}, "C"),
        (new("n"), {"goal": "consolidate"}, "ABC"),
        (new("n"), {"preset": "power_saving"}, "ABC"),
    ],
)
def test_a_new_server_is_ranked_by_the_policy_and_novas_groups(request_, policy, hosts):
    machines = [host("A", zone="az1"), host("B", zone="az1"), host("C", zone="az2")]
    groups = [group("affinity", "pair-a-1"), group("anti-affinity", "web-B0"), group("soft-anti-affinity", "web-B0")]
    snapshot = cloud(machines, [server("pair-a-1", "A", 6, 12), *crowd(1, "B")], groups, aggregates=racks("AB", "C"))
    assert "".join(row.name for row in rank(snapshot, request_, **policy)[0].hosts) == hosts


def test_an_existing_server_moves_only_if_that_pays():
    snapshot = cloud("AB", [*crowd(2), server("locked", "A", locked=True)])
    rankings = rank(snapshot, {"id": "web-A0"}, {"name": "web-A1"}, {"id": "locked"})
    assert [(each.current_host, each.host) for each in rankings] == [("A", "B"), ("A", "A"), ("A", "A")]
    assert rankings[2].reason == "It must stay: it is locked."


def test_a_new_server_does_not_use_up_failover_head_room():
    snapshot = cloud("ABC", [server("big", "A", 12), server("b", "B", 4), server("c", "C", 6)])
    (ranking,) = rank(snapshot, new("n"), failover=True)
    assert (rank(snapshot, new("n"))[0].host, ranking.host, refused(ranking)) == ("B", "C", {"failover": "B"})


def test_plugins_are_asked_about_a_new_server(tmp_path):
    (tmp_path / "f.py").write_text("def filter_hosts(server, hosts, facts, options): return server['tags']")
    (ranking,) = rank(
        cloud("AB", crowd(1)), new("n", tags="A"), plugins=[{"kind": "filter", "file": str(tmp_path / "f.py")}]
    )
    assert (ranking.host, refused(ranking)) == ("A", {"plugin": "B"})


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 6, 8, 9, 11])
def test_what_it_places_is_not_moved_by_the_next_rebalance(seed):
    snapshot, policy = random_cloud(seed, 6, 30, fill=0.6)
    snapshot = after(snapshot, make_plan(snapshot, policy))
    (ranking,) = rank(snapshot, new("loud-new"), **to_data(policy))
    built = Server(id="loud-new", name="loud-new", host=ranking.host, vcpus=2, memory_mb=4096)
    plan = make_plan(replace(snapshot, servers=(*snapshot.servers, built)), policy)
    assert "loud-new" not in {move.server_id for move in plan.moves}


@pytest.mark.parametrize(
    ("requests", "message"),
    [
        ([{"name": "nobody"}], r"servers\[0\]: no server is 'nobody'"),
        ([{"id": "web-A0"}, {"name": "web-A0"}], r"servers\[1\]: .* twice"),
        ([new("n", id="x")], "an id names an existing server"),
        ([new("n", zone="mars")], r"servers\[0\].zone"),
        ([new("n", server_group="none")], r"servers\[0\].server_group"),
    ],
)
def test_a_bad_request_is_named(requests, message):
    with pytest.raises(InputError, match=message):
        rank(cloud("AB", crowd(1)), *requests)
