"""The goal maintenance: waves, and the moves that empty them."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.maintenance import Wave
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move, Plan, read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort

from tests import clouds
from tests.clouds import cloud, crowd, group, host, racks, server
from tests.unit.planning.test_numa import random_numa_cloud
from tools.benchmarks.mixed_clouds import MixedCloud


def night(snapshot, policy=(), **settings):
    return clouds.plan_for(snapshot, goal="maintenance", maintenance=settings, **dict(policy))


def hosts_by_wave(plan):
    return ["".join(wave.hosts) for wave in plan.waves]


def left_out(plan):
    return {each.host: each.cause for each in plan.unresolved if each.code == "maintenance"}


def moved_twice(plan):
    return {each for each, count in Counter(move.server_id for move in plan.moves).items() if count > 1}


def two_each(hosts, **more):
    return [each for name in hosts for each in crowd(2, name, **more)]


def test_with_an_empty_host_each_server_moves_once():
    plan = night(cloud("ABCD", two_each("ABC")))
    assert (hosts_by_wave(plan)[0], len(plan.waves)) == ("D", 4)
    assert (len(plan.moves), plan.lower_bounds.wave_moves, plan.unresolved) == (6, 6, ())


def test_without_one_the_servers_of_the_lightest_host_move_twice():
    plan = night(cloud("ABC", [*two_each("AB"), server("alone", "C")]))
    assert (moved_twice(plan), len(plan.moves), plan.lower_bounds.wave_moves) == ({"alone"}, 6, 6)
    assert "moves again in wave" in plan.moves[0].reason


@pytest.mark.parametrize("precious", [{"status": "PAUSED"}, {"gib": 32}])
@pytest.mark.parametrize("on", "AB")
def test_a_paused_or_large_guest_is_the_last_to_move_twice(precious, on):
    other = "B" if on == "A" else "A"
    plan = night(cloud("AB", [server("precious", on, **precious), server("plain", other)]))
    assert moved_twice(plan) == {"plain"}


def test_a_second_move_keeps_a_soft_group_apart():
    servers = [server(f"db-{name}", name) for name in "ABC"]
    plan = night(cloud("ABCD", servers, [group("soft-anti-affinity", "db-A", "db-B", "db-C")]), at_once=1)
    assert (plan.after.soft_anti_affinity, len(plan.waves)) == (0, 4)
    plan = night(cloud("ABCD", servers[:2], [group("soft-anti-affinity", "db-A", "db-B")]), at_once=2, done="D")
    assert (plan.after.soft_anti_affinity, len(plan.waves)) == (0, 2)


def test_a_one_way_move_does_not_trap_the_newest_hosts():
    hosts = [host(name, 8, hypervisor_version=9 if name in "CD" else 8) for name in "ABCD"]
    plan = night(cloud(hosts, two_each("ABCD")))
    assert (sorted(hosts_by_wave(plan)), plan.unresolved) == (list("ABCD"), ())


def test_a_wave_keeps_to_its_rack_and_to_the_limit_for_a_zone():
    hosts = [host(name, zone="z1" if name in "ABCD" else "z2") for name in "ABCDEFGH"]
    snapshot = cloud(hosts, [], aggregates=racks("ABE", "CDFG"))
    assert sorted(hosts_by_wave(night(snapshot, at_once=8, within="rack"))) == ["ABE", "CDFG", "H"]
    assert hosts_by_wave(night(snapshot, at_once=8, max_per_zone=2)) == ["ABEF", "CDGH"]


def test_with_failover_the_hosts_that_stay_can_absorb_a_failure():
    snapshot = cloud([host(name, 8) for name in "ABCD"], two_each("ABCD"))
    assert len(night(snapshot, at_once=2).waves) < 4
    assert len(night(snapshot, {"failover": True}, at_once=2).waves) == 4
    tight = cloud([host(name, 8) for name in "ABC"], two_each("ABC"))
    assert left_out(night(tight, {"failover": True})) == dict.fromkeys("ABC", "failover")


def test_hosts_that_are_done_or_not_named_take_servers_and_are_in_no_wave():
    plan = night(cloud("ABCD", two_each("ABCD")), hosts="[ABC]", done="gone, C")
    assert (sorted(hosts_by_wave(plan)), len(plan.moves)) == (["A", "B"], 4)


def test_approved_waves_are_kept_where_they_can_be():
    snapshot = cloud("ABCDE", [*two_each("ABCD"), server("held", "E", locked=True)])
    plan = night(snapshot, at_once=2, waves=[["D", "E"], ["gone", "A", "C"]])
    assert (hosts_by_wave(plan), left_out(plan)) == (["D", "AC", "B"], {"E": "cannot_move"})


@pytest.mark.parametrize(
    ("state", "remedy", "policy", "settings"),
    [
        ({"locked": True}, "drain_locked", {"drain_locked": True}, {}),
        ({"status": "SHUTOFF"}, "leave_stopped", {}, {"leave_stopped": True}),
        ({"status": "SHUTOFF"}, "drain_stopped", {"drain_stopped": True}, {}),
    ],
)
def test_the_remedy_for_a_host_that_cannot_be_emptied_works(state, remedy, policy, settings):
    snapshot = cloud("ABC", [server("held", "A", **state), *two_each("A")])
    plan = night(snapshot)
    assert (left_out(plan), plan.moves) == ({"A": "cannot_move"}, ())
    assert remedy in plan.unresolved[0].reason
    assert sorted(hosts_by_wave(night(snapshot, policy, **settings))) == list("ABC")


def test_a_selected_server_is_stopped_only_if_it_cannot_move():
    servers = [server(f"db-{name}", name) for name in "ABC"] + [server("db-free", "A")]
    snapshot = cloud("ABC", servers, [group("anti-affinity", "db-A", "db-B", "db-C")])
    refused = night(snapshot)
    assert left_out(refused) == dict.fromkeys("ABC", "no_safe_move")
    assert "maintenance.stop" in refused.unresolved[0].reason
    plan = night(snapshot, stop="db-.*")
    assert {wave.hosts: wave.stop for wave in plan.waves} == {(name,): (f"db-{name}",) for name in "ABC"}
    assert {move.server_id for move in plan.moves} == {"db-free"}


def test_a_limit_on_moves_stops_no_server_and_empties_no_host_by_half():
    plan = night(cloud("ABC", two_each("AB")), {"max_moves": 3}, stop=".*")
    assert (len(plan.moves), list(left_out(plan).values())) == (2, ["max_moves"])
    assert not any(wave.stop for wave in plan.waves)


def test_a_small_server_gets_the_one_host_that_it_can_use():
    servers = [server("big", "A", 8), server("db-A", "A", 1), server("db-C", "C", 1, locked=True)]
    hosts = [host("A"), host("B", 8), host("C", 9, 16)]
    plan = night(cloud(hosts, servers, [group("anti-affinity", "db-A", "db-C")]), hosts="A")
    assert {(move.server_id, move.target) for move in plan.moves} == {("big", "C"), ("db-A", "B")}


def test_evening_out_is_on_request_and_follows_the_last_wave():
    snapshot = cloud("ABC", [each for name in "ABC" for each in crowd(4, name)])
    plain, even = night(snapshot), night(snapshot, even_out=True)
    assert sum(wave.moves for wave in plain.waves) == len(plain.moves) < len(even.moves)
    assert (even.waves, even.moves[-1].code, even.after.vcpu_deviation) == (plain.waves, "balance", 0)


@pytest.mark.parametrize(
    ("waves", "code"),
    [
        ([Wave(hosts=("A",), moves=0)], "not_empty"),
        ([Wave(hosts=("A",), moves=0, stop=("web",))], "not_empty"),
        ([Wave(hosts=("B",), moves=1)], "target_in_wave"),
        ([Wave(hosts=("A", "C"), moves=1)], "wave_hosts"),
        ([Wave(hosts=("A",), moves=1), Wave(hosts=("A",), moves=0)], "wave_hosts"),
        ([Wave(hosts=("gone",), moves=0)], "wave_hosts"),
    ],
)
def test_the_checker_refuses_a_wrong_wave(waves, code):
    snapshot, policy = cloud("ABC", [server("web", "A")]), read_policy({"goal": "maintenance"})
    plan = Plan(moves=(Move(server_id="web", source="A", target="B"),), policy=policy)
    assert not check_plan(snapshot, replace(plan, waves=(Wave(hosts=("A",), moves=1),))).problems
    assert check_plan(snapshot, replace(plan, waves=tuple(waves))).problems[0].code == code


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ({"maintenance": {"at_once": 2}}, "goal: maintenance"),
        ({"goal": "maintenance", "maintenance": {"hosts": None}}, "every host"),
        ({"goal": "maintenance", "maintenance": {"hosts": []}}, "every host"),
        ({"goal": "maintenance", "maintenance": {"at_once": 0}}, "at_once"),
        ({"goal": "maintenance", "maintenance": {"hosts": "X"}}, "maintenance.hosts"),
        ({"goal": "maintenance", "maintenance": {"within": "room"}}, "maintenance.within"),
        ({"goal": "maintenance", "maintenance": {"hosts": "B"}, "scope": {"hosts": "A"}}, "outside the scope"),
    ],
)
def test_a_wrong_policy_is_refused(policy, words):
    with pytest.raises(InputError, match=words):
        clouds.plan_for(cloud("AB", []), **policy)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_mixed_cloud_takes_about_one_move_for_each_server(seed):
    snapshot = MixedCloud(hosts=40, fill=0.65, stuck=0, seed=seed).snapshot()
    plan = make_plan(snapshot, read_policy({"goal": "maintenance", "maintenance": {"at_once": 4}}), 1, Effort(0.25))
    assert (sum(len(wave.hosts) for wave in plan.waves), len(plan.waves) <= 11) == (40, True)
    assert len(plan.moves) <= 1.03 * plan.lower_bounds.wave_moves


def random_campaign(seed):
    rng = random.Random(seed)
    settings = {"at_once": rng.randint(1, 4), "even_out": rng.random() < 0.4, "leave_stopped": rng.random() < 0.5}
    settings |= rng.choice([{}, {"stop": "(?:db|pair)-.*"}, {"max_per_zone": 1}, {"stop": ".*"}])
    aim = {"goal": "maintenance", "maintenance": settings, "failover": rng.random() < 0.2}
    aim |= rng.choice([{}, {"drain_locked": True, "drain_stopped": True}, {"max_moves": 12}])
    hosts = rng.randint(2, 10)
    if seed % 4 == 0:
        return random_numa_cloud(seed), read_policy(aim)
    if seed % 4 == 1:
        return clouds.mixed_cloud(seed, hosts + 2, 3 * hosts, **aim)
    snapshot, policy = clouds.random_cloud(seed, hosts, 3 * hosts, rng.choice([0.2, 0.5]), **aim)
    return clouds.with_operators_rules(clouds.with_nova_rules(snapshot, seed), policy, seed)


@pytest.mark.parametrize("seed", range(48))
def test_every_host_is_in_one_wave_or_has_a_reason(seed):
    snapshot, policy = random_campaign(seed)
    plan = make_plan(snapshot, policy, effort=Effort(0.3))
    verdict = check_plan(snapshot, read_plan(to_data(plan)))
    assert (verdict.problems, verdict.after) == ((), plan.after)
    serviced = [name for wave in plan.waves for name in wave.hosts]
    assert sorted([*serviced, *left_out(plan)]) == sorted(each.name for each in snapshot.hosts)
    assert sum(wave.moves for wave in plan.waves) >= plan.lower_bounds.wave_moves
