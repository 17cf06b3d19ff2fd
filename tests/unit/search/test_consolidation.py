"""The search for empty hosts, and the helpers that the tests of the search for space share."""

import random
from dataclasses import replace

import numpy as np
import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import compile_problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort, Timer
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.walk import Walk
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.ordering.routes import completed, pruned
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.packing import claims
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.packing.consolidation import consolidate

from tests.clouds import RULES, cloud, crowd, host, random_cloud, server, with_nova_rules


class Case:
    """A cloud in which a move costs its memory, and a start that mends what single moves can."""

    def __init__(self, snapshot, policy=None, **keys):
        self.snapshot = snapshot
        self.context = Context(snapshot, policy or read_policy(keys))
        self.compiled = compile_problem(self.context)
        problem = self.compiled.problem
        self.problem = replace(problem, balances=(), price=problem.demand[1] / 1024)
        self.start = completed(Walk(self.problem), lambda: False)
        self.all_hosts = np.ones(problem.hosts, dtype=bool)

    def check(self, found):
        route = found.route
        moves = tuple(self.compiled.moves(self.context, route.steps))
        assert not check_plan(self.snapshot, Plan(moves=moves, policy=self.context.policy)).problems
        walk = Walk(self.problem, route.steps)
        assert walk.steps == route.steps
        assert (walk.where, walk.score.hard) == (route.end.tolist(), route.score.hard)
        assert not walk.overspent
        assert route.score.hard <= self.start.score.hard
        assert all(self.problem.can_leave(block, source) for block, source, _ in route.steps)
        return found

    def consolidate(self, candidates=None, most=1000, seed=1, effort=None):
        candidates = self.all_hosts if candidates is None else np.array(candidates)
        return self.check(consolidate(self.problem, self.start, candidates, most, seed, effort or Effort()))

    def empty(self, placement):
        return np.bincount(placement, minlength=self.problem.hosts) == 0

    def reachable(self):
        """Each placement that safe steps reach and that is no worse than the start, with its least price."""
        problem = self.problem
        paid = {tuple(problem.plain.home): 0.0}
        unvisited = dict(paid)
        while unvisited:
            here = min(unvisited, key=unvisited.get)
            del unvisited[here]
            walk = Walk(problem)
            for block, source in enumerate(here):
                if source != walk.where[block]:
                    walk.place(block, source)
            for block, source in enumerate(here):
                for room in walk.rooms:
                    there, price = (*here[:block], room.host, *here[block + 1 :]), paid[here] + problem.price[block]
                    if price < paid.get(there, np.inf) and problem.can_leave(block, source) and room.admits(block):
                        paid[there] = unvisited[there] = price
            if walk.hard <= self.start.score.hard:
                yield np.array(here), paid[here]


def tiny_case(seed):
    """One that breaks no rule, since what a start mends is not for these searches to choose."""
    rng = random.Random(seed)
    while True:
        hosts = rng.randint(3, 4)
        case = Case(
            *random_cloud(rng.randrange(10**6), hosts, rng.randint(5, 10 - hosts), rng.choice([0.4, 0.55, 0.7]))
        )
        if not case.start.steps:
            return case


def varied_case(seed):
    rng = random.Random(seed)
    hosts = rng.randint(1, 14)
    budget = [{}, {}, {"max_moves": rng.randint(1, 15)}, {"max_moved_gib": rng.randint(5, 100)}][seed % 4]
    fill = rng.choice([0.3, 0.5, 0.7, 0.9])
    snapshot, policy = random_cloud(seed, hosts, rng.randint(hosts, 5 * hosts), fill, **budget)
    return Case(with_nova_rules(snapshot, seed) if seed % 3 == 1 else snapshot, policy)


def lopsided_cloud(pairs):
    """Every host is all but full, half of them in vCPUs and half in memory. Mixed, they need far fewer."""
    names = [f"{kind}{number}" for kind in "cm" for number in range(pairs)]
    sizes = {"c": (7, 4, 4), "m": (7, 1, 16)}
    servers = [server(f"{on}-{n}", on, *sizes[on[0]][1:]) for on in names for n in range(sizes[on[0]][0])]
    return cloud([host(name, 30, 120) for name in names], servers)


def test_a_tiny_cloud_gets_the_plan_of_brute_force():
    for case in map(tiny_case, range(30)):
        kept = case.empty(case.start.end)
        most, price = min((-case.empty(e).sum(), paid) for e, paid in case.reachable() if case.empty(e)[kept].all())
        route = case.consolidate().route
        assert case.empty(route.end).sum() == -most
        assert route.score.cost == pytest.approx(price)


@pytest.mark.parametrize("seed", range(45))
def test_a_route_is_safe_keeps_to_its_limits_and_needs_every_step(seed):
    case = varied_case(seed)
    candidates, most = np.random.default_rng(seed).random(case.problem.hosts) < 0.85, [1000, 1000, 2, 1, 0][seed % 5]
    found = case.consolidate(candidates, most, seed)
    before, after = (case.empty(route.end) & candidates for route in (case.start, found.route))
    assert after[before].all()
    assert after.sum() - before.sum() <= most
    assert (found.problem.drained == (case.problem.drained | after)).all()
    assert after.sum() > before.sum() or found.route is case.start
    assert pruned(Walk(found.problem, found.route.steps)).steps == found.route.steps


def test_hosts_that_take_no_block_are_emptied_by_exchanges():
    case = Case(lopsided_cloud(6))
    found = case.consolidate()
    assert case.empty(found.route.end).sum() == 5
    assert case.consolidate().route.steps == found.route.steps


def test_a_cloud_of_several_windows_is_packed_as_tightly(monkeypatch):
    monkeypatch.setattr(claims, "NEIGHBOURHOOD_HOSTS", 16)
    case = Case(cloud([f"h{n}" for n in range(60)], [each for n in range(60) for each in crowd(4, f"h{n}")]))
    assert case.empty(case.consolidate().route.end).sum() == 30


def test_breeding_finds_a_cheaper_packing_than_the_first_founder():
    case = Case(*random_cloud(2, 20, 200, 0.75, affinity={}))
    first, bred = (case.consolidate(effort=Effort(factor)) for factor in (0.1, 3))
    assert bred.generations > first.generations
    assert case.empty(bred.route.end).sum() == case.empty(first.route.end).sum()
    assert bred.route.score.cost < first.route.score.cost


@pytest.mark.parametrize(
    ("hosts", "servers", "keys", "stopped_by"),
    [
        ("AB", [*crowd(5, "A"), *crowd(5, "B")], {}, "bound"),
        ("AB", [*crowd(2, "A"), *crowd(2, "B")], {"max_moves": 1}, "bound"),
        (["A", "B", host("C", 32)], [*crowd(5, "A"), *crowd(5, "B")], {}, "stall"),  # C could take them all
        ("AB", [server("db-1", "A"), server("db-2", "A"), *crowd(7, "B")], {"affinity": RULES}, "stall"),
    ],
)
def test_bound_is_said_only_where_no_plan_empties_more_or_costs_less(hosts, servers, keys, stopped_by):
    assert Case(cloud(hosts, servers), **keys).consolidate().stopped_by == stopped_by


def test_the_host_with_least_memory_goes_first():
    case = Case(cloud("ABC", [server("a", "A", gib=16), *crowd(3, "B"), server("c", "C", gib=32)]))
    assert case.empty(case.consolidate(most=1).route.end).tolist() == [False, True, False]


def test_a_budget_of_moves_buys_as_many_hosts_as_it_can():
    servers = [*crowd(3, "A", gib=1), *(server(name, name, gib=8) for name in "BCD"), *crowd(4, "E")]
    case = Case(cloud("ABCDE", servers), max_moves=3)
    assert case.empty(case.consolidate().route.end).tolist() == [False, True, True, True, False]


def test_two_small_hosts_are_emptied_before_one_large():
    case = Case(cloud([host("A", 32), "B", "C"], [server("a", "A"), *crowd(6, "B"), *crowd(6, "C")]))
    assert case.empty(case.consolidate().route.end).tolist() == [False, True, True]


def test_at_one_price_the_larger_host_is_emptied():
    case = Case(cloud(["A", host("B", 32), "C"], [*crowd(1, "A"), *crowd(1, "B"), *crowd(2, "C")]))
    assert case.empty(case.consolidate(most=1).route.end).tolist() == [False, True, False]


def test_a_server_that_the_start_moved_goes_straight_to_its_last_host():
    servers = [server("db-1", "A"), server("db-2", "A", locked=True), server("b", "B"), server("c", "C", locked=True)]
    case = Case(cloud("ABC", servers), affinity=RULES)
    case.start = Walk(case.problem, [case.start.steps[0]._replace(target=1)]).route()
    assert sorted(step[1:] for step in case.consolidate().route.steps if step.source == 0) == [(0, 2)]


def test_a_search_that_is_out_of_time_returns_the_start():
    case = Case(lopsided_cloud(3))
    assert case.consolidate(effort=Effort(timer=Timer(0))).route is case.start


def test_a_cloud_with_no_servers_has_all_hosts_empty():
    found = Case(cloud("AB", [])).consolidate()
    assert found.problem.drained.all()
    assert found.stopped_by == "bound"
