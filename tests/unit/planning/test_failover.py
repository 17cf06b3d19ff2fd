"""Failover on random clouds, against brute force where they are tiny."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.failover import all_violations, stranded
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import run_moves
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.violations import figures, violations
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.failures import Failure
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.restarts import RestartSearch
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort, Timer

from tests.clouds import cloud, crowd, host, plan_for, racks, random_cloud, server, with_nova_rules


def tiny_cloud(seed, **policy):
    rng = random.Random(seed)
    return random_cloud(
        seed, rng.randint(3, 5), rng.randint(5, 10), rng.choice([0.4, 0.55, 0.7]), failover=True, **policy
    )


def replayed(snapshot, policy, moves):
    """None if the moves are not safe."""
    end = Replay(Context(snapshot, policy))
    return None if run_moves(end, moves) else end


def exposure(end, off=()):
    return RestartSearch(end.context, end.servers_on, end.numa_shares).exposure(off)


def broken(end):
    """Violations other than failover, and then how far hosts are over their limits."""
    excess = sum(max(0, -end.free_vcpus(h)) * 2048 + max(0, -end.free_memory_mb(h)) for h in end.servers_on)
    return figures(end, violations(end)).violations, excess


def could_all_restart(end, failed, servers, placed=()):
    if len(stranded(end, Failure(failed, (failed,)), placed, ())) > len(servers):
        return False
    return not servers or any(
        could_all_restart(end, failed, servers[1:], (*placed, (servers[0], each))) for each in end.servers_on
    )


@pytest.mark.parametrize("seed", range(24))
def test_a_host_is_unprotected_only_if_brute_force_finds_no_way_either(seed):
    snapshot, policy = tiny_cloud(seed)
    start = Replay(Context(with_nova_rules(snapshot, seed) if seed % 3 else snapshot, policy))
    expected = {
        name
        for name, servers in start.servers_on.items()
        if start.context.hosts[name].up and not could_all_restart(start, name, list(servers.values()))
    }
    # A different_host hint binds one way, so another order of starts may protect even more hosts.
    assert {each.host for each in all_violations(start) if each.kind == "failover"} <= expected


@pytest.mark.parametrize("seed", range(12))
def test_a_search_that_follows_moves_answers_as_a_new_one_does_and_the_checker_agrees(seed):
    rng, (snapshot, policy) = random.Random(seed), random_cloud(seed, 8, 50, 0.8, failover=True)
    now = Replay(Context(with_nova_rules(snapshot, seed), policy))
    search, names = RestartSearch(now.context, now.servers_on, now.numa_shares), list(now.servers_on)
    for moved in rng.sample(now.context.snapshot.servers, 10):
        target, off = rng.choice([each for each in names if each != moved.host]), rng.sample(names, rng.randint(0, 1))
        search.move(moved, moved.host, target)
        now.apply(Move(server_id=moved.id, source=moved.host, target=target))
        found = dict(search.exposed(off))
        assert found == dict(RestartSearch(now.context, now.servers_on, now.numa_shares).exposed(off))
        for failed in search.failures:
            assert stranded(now, failed, search.restart(failed, off).placed, off) == found.get(failed, [])


@pytest.mark.parametrize("seed", range(24))
def test_a_repair_has_no_move_that_could_be_dropped(seed):
    snapshot, policy = tiny_cloud(seed, goal="repair")
    moves = make_plan(snapshot, policy, effort=Effort(0.1)).moves
    end = replayed(snapshot, policy, moves)
    for move in moves:
        if without := replayed(snapshot, policy, [each for each in moves if each is not move]):
            assert broken(without) > broken(end) or exposure(end).beats(exposure(without)), move


@pytest.mark.parametrize("seed", range(24))
def test_no_single_further_move_would_win_head_room(seed):
    snapshot, policy = tiny_cloud(seed, goal=["repair", "balance"][seed % 2])
    moves = make_plan(snapshot, policy, effort=Effort(0.1)).moves
    end = replayed(snapshot, policy, moves)
    for server_id, source in end.host_of.items():
        for target in end.servers_on:
            move = Move(server_id=server_id, source=source, target=target)
            if not end.objections(move) and (further := replayed(snapshot, policy, [*moves, move])):
                assert broken(further) > broken(end) or not exposure(further).beats(exposure(end)), move


@pytest.mark.parametrize("seed", range(24))
def test_consolidation_empties_no_host_that_stays_on_and_uses_up_no_head_room(seed):
    rng = random.Random(seed)
    hosts, spares = rng.randint(4, 12), rng.choice([0, 0, 1])
    snapshot, policy = random_cloud(seed, hosts, 3 * hosts, rng.choice([0.25, 0.4, 0.55]), failover=True, goal="repair")
    repair = make_plan(snapshot, policy, effort=Effort(0.1))
    plan = make_plan(snapshot, replace(policy, goal="consolidate", spare_hosts=spares), effort=Effort(0.1))
    repaired, end = replayed(snapshot, policy, repair.moves), replayed(snapshot, policy, plan.moves)
    kept_on = {move.source for move in plan.moves if move.code == "consolidate"} - set(plan.emptied_hosts)
    kept_on = {name for name in kept_on if repaired.servers_on[name]}  # a move for head-room may empty its source
    assert len(kept_on) <= spares
    assert kept_on <= set(plan.spare_hosts)
    # The two goals may fix the rules by other moves, which leave other servers stranded on the same hosts.
    left, least = exposure(end, plan.emptied_hosts), exposure(repaired)
    assert left.hosts <= least.hosts if repair.moves else left.is_within(least)


def test_a_site_of_unlike_hosts_switches_off_every_host_that_it_empties():
    snapshot = read_snapshot(json.loads((Path(__file__).parents[2] / "fixtures" / "site-16.json").read_text()))
    plan = plan_for(snapshot, goal="consolidate", failover=True)
    assert plan.emptied_hosts
    assert {move.source for move in plan.moves if move.code == "consolidate"} == set(plan.emptied_hosts)
    assert {each.host for each in snapshot.servers}.isdisjoint(plan.spare_hosts)
    assert plan.after.violations == 0


def test_a_drain_goes_to_the_host_that_keeps_the_head_room_with_no_further_move():
    hosts = [host("A"), host("B"), host("C", 8), host("D")]
    snapshot = cloud(hosts, [server("big", "A", 14, locked=True), *crowd(2, "C", locked=True), server("web", "D", 4)])
    plan = plan_for(snapshot, goal="drain", drain="D", failover=True)
    assert ([move.target for move in plan.moves], plan.unresolved) == (["C"], ())


def test_the_search_for_head_room_reports_progress_and_heeds_the_time_limit():
    snapshot = cloud("ABC", [server("big", "A", 12, locked=True), *crowd(3, "B"), *crowd(3, "C")])
    policy, lines, ticks = read_policy({"goal": "repair", "failover": True}), [], iter(range(0, 10**9, 10))
    plan = make_plan(snapshot, policy, effort=Effort(timer=Timer(None, lines.append, lambda: next(ticks))))
    assert len(plan.moves) == 1
    assert any("failover: 1 hosts unprotected" in line for line in lines)
    plan = make_plan(snapshot, policy, effort=Effort(timer=Timer(0)))
    assert (plan.moves, plan.search.stopped_by) == ((), "time_limit")


def unprotected(snapshot, failover, **policy):
    plan = plan_for(snapshot, goal="repair", failover=failover, **policy)
    return [each.reason.partition(" failed")[0].removeprefix("if ") for each in plan.unresolved]


def test_a_standby_host_takes_the_servers_of_a_failed_one_and_stays_on():
    servers = [*crowd(6, "A"), *crowd(6, "B")]
    snapshot = cloud(["A", "B", host("reserve", enabled=False, traits=["COMPUTE_STATUS_DISABLED"])], servers)
    assert unprotected(snapshot, True) == ["A", "B"]
    assert unprotected(snapshot, {"standby": "reserve"}) == []
    down = cloud(["A", "B", host("reserve", enabled=False, up=False)], servers)
    assert unprotected(down, {"standby": "reserve"}) == ["A", "B"]


def test_a_rack_fails_as_one():
    snapshot = cloud("ABC", [*crowd(4, "A"), *crowd(4, "B"), *crowd(2, "C")], aggregates=racks("AB", "C"))
    assert unprotected(snapshot, True) == []
    assert unprotected(snapshot, {"domain": "rack"}) == ["rack r1"]


def test_a_plan_makes_room_for_the_failure_of_a_rack():
    servers = [server("big", "A", 12), *crowd(3, "C"), *crowd(3, "D")]
    snapshot = cloud("ABCD", servers, aggregates=racks("AB", "CD"))
    assert plan_for(snapshot, goal="repair", failover=True).moves == ()
    plan = plan_for(snapshot, goal="repair", failover={"domain": "rack"})
    assert (len(plan.moves), plan.before.violations, plan.unresolved) == (1, 1, ())


def test_only_a_server_that_is_tied_to_no_zone_survives_the_loss_of_its_zone():
    hosts = [host("A", zone="z1"), host("B", zone="z2")]
    assert unprotected(cloud(hosts, crowd(2, unpinned=True)), {"domain": "zone"}) == []
    assert unprotected(cloud(hosts, crowd(2, unpinned=True)), True) == ["A"]
    assert unprotected(cloud(hosts, crowd(2)), {"domain": "zone"}) == ["zone z1"]
