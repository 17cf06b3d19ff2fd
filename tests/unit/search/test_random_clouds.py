"""What must hold of every plan, on clouds that are roomy, full, uneven or hopeless."""

import multiprocessing
import os
import random
from collections import Counter
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.large import rounds
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort, Timer

from tests.brute_force import COSTS, merit_of
from tests.clouds import after, random_cloud, with_nova_rules


def sized_cloud(seed, **policy):
    rng = random.Random(seed)
    hosts = rng.randint(55, 70) if seed % 20 == 19 else rng.randint(1, 10)
    return random_cloud(seed, hosts, rng.randint(hosts, 6 * hosts), **policy)


@pytest.mark.parametrize("seed", range(40))
def test_a_plan_is_safe_and_leaves_nothing_for_the_next(seed):
    snapshot, policy = sized_cloud(seed)
    plan = make_plan(snapshot, policy)
    verdict = check_plan(snapshot, plan)
    assert not verdict.problems
    assert (verdict.before, verdict.after) == (plan.before, plan.after)
    assert plan.after.violations <= plan.before.violations
    assert bool(plan.unresolved) == bool(plan.after.violations)
    assert make_plan(after(snapshot, plan), policy).moves == ()


@pytest.mark.parametrize("seed", range(40, 80))
def test_a_plan_keeps_to_its_budgets_beats_doing_nothing_and_needs_every_move(seed):
    budget = [{}, {"max_moves": seed % 7 + 1}, {"max_moved_gib": seed / 2}][seed % 3]
    snapshot, policy = sized_cloud(seed, **COSTS, **budget)
    moves = make_plan(snapshot, policy, seed, Effort(0.2)).moves
    assert len(moves) <= budget.get("max_moves", len(moves))
    assert sum(move.memory_mb for move in moves) <= budget.get("max_moved_gib", 1e9) * 1024
    merit = merit_of(snapshot, policy, moves)
    assert merit < merit_of(snapshot, policy, []) or not moves
    for server_id in {move.server_id for move in moves}:
        rest = tuple(move for move in moves if move.server_id != server_id)
        unsafe = check_plan(snapshot, Plan(moves=rest, policy=policy)).problems
        assert unsafe or merit_of(snapshot, policy, rest) >= merit


@pytest.mark.parametrize("seed", range(80, 120))
def test_under_all_of_novas_rules_a_plan_is_safe_and_its_counts_are_the_checkers(seed):
    snapshot, policy = sized_cloud(seed, cross_zones=seed % 2)
    snapshot = with_nova_rules(snapshot, seed)
    plan = make_plan(snapshot, policy, effort=Effort(0.3))
    assert not check_plan(snapshot, plan).problems
    assert not any(move.one_way and move.code == "park" for move in plan.moves)
    cloud = Replay(Context(after(snapshot, plan), policy))
    for entry in plan.unresolved:
        guest = cloud.context.servers.get(entry.server_id)
        others = [host for host in cloud.servers_on if host != entry.host and entry.refusals]
        counts = Counter(code for host in others for code in {each.code for each in cloud.refusals(guest, host)})
        assert {each.filter: each.hosts for each in entry.refusals} == counts


def test_a_large_cloud_gets_one_plan_on_any_number_of_cores():
    snapshot, policy = random_cloud(2, 280, 700, fill=0.6, max_moves=150)
    alone, shared = (make_plan(snapshot, policy, effort=Effort(0.2, workers)) for workers in (1, 3))
    assert alone == shared
    assert len(alone.moves) == 150
    assert alone.search.generations > 0


def plan_in_parts(monkeypatch, workers, timer=None):
    monkeypatch.setattr(rounds, "MIN_PARTS_FOR_WORKERS", 2)
    snapshot, policy = random_cloud(2, 70, 150, fill=0.1, max_moves=10, affinity={})
    return make_plan(replace(snapshot, server_groups=()), policy, effort=Effort(0.001, workers, timer or Timer()))


def test_the_parts_of_a_worker_that_dies_are_still_searched(monkeypatch):
    parent, deaths = os.getpid(), multiprocessing.RawValue("i")

    def deadly_clock():
        if os.getpid() != parent:
            deaths.value += 1
            os._exit(1)
        return 0.0

    assert plan_in_parts(monkeypatch, 2, Timer(50, clock=deadly_clock)) == plan_in_parts(monkeypatch, 1)
    assert deaths.value


def test_so_are_those_of_a_worker_that_cannot_start(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert plan_in_parts(monkeypatch, 2) == plan_in_parts(monkeypatch, 1)


def test_a_time_limit_that_only_the_workers_met_is_reported(monkeypatch):
    parent, now = os.getpid(), multiprocessing.RawValue("d")

    def clock():
        if os.getpid() != parent:
            now.value = 100.0
        return now.value

    assert plan_in_parts(monkeypatch, 2, Timer(50, clock=clock)).search.stopped_by == "time_limit"


def test_min_gain_means_the_same_in_a_cloud_eight_times_the_size():
    small, policy = random_cloud(22, 10, 70, fill=0.5, affinity={}, min_gain=1)
    small = replace(small, server_groups=())
    large = replace(
        small,
        hosts=tuple(replace(each, name=f"{each.name}-{n}") for n in range(8) for each in small.hosts),
        servers=tuple(replace(s, id=f"{s.id}-{n}", host=f"{s.host}-{n}") for n in range(8) for s in small.servers),
    )
    assert len(make_plan(large, policy).moves) / 8 == pytest.approx(len(make_plan(small, policy).moves), rel=0.25)
