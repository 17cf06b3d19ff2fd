"""The search for the goal `consolidate`: the most hosts empty, and then the least price."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..model.active import ActivePart
from ..model.effort import Effort
from ..model.problem import Floats, Ints, Mask, Problem, by_host
from ..model.result import SearchResult
from ..model.walk import Route, Step, Walk
from ..ordering.routes import pruned
from .claims import Ordering, Packing, leaves_nothing_to_do, within
from .evolution import packed
from .feasibility import FeasibilitySearch

HOSTS_AT_ONCE = 8
TRIES_OF_A_HOST = 3
STALL_TRIES = 12
PATIENCE = 0.25  # iterations for each item of the neighbourhood
LEAST_PATIENCE = 15
EXCHANGE_SHARE = 0.4
TRIES_OF_A_CHOICE = 6  # for each host, and for each block that has left a host which stays in use


def consolidate(problem: Problem, start: Route, candidates: Mask, most: int, seed: int, effort: Effort) -> SearchResult:
    """Empties up to `most` of the candidates, beyond those that `start` leaves empty."""
    proven = leaves_nothing_to_do(problem, start) and _none_can_be_gained(problem, candidates)
    found = SearchResult(problem, start, "bound" if proven else "stall")
    if not proven and problem.movable.any():
        active = ActivePart(problem)
        among = (candidates & (np.bincount(start.end, ~problem.movable, problem.hosts) == 0))[active.hosts]
        found = packed(_Consolidation(active.problem, within(active, start), among, most, seed, effort), active, start)
    empty = candidates & (np.bincount(found.route.end, minlength=problem.hosts) == 0)
    return replace(found, problem=replace(problem, drained=problem.drained | empty))


def _none_can_be_gained(problem: Problem, candidates: Mask) -> bool:
    """A proof. Unlike the search, it allows for filling an empty host in order to empty two others."""
    usage, empty = problem.usage(problem.home), np.bincount(problem.home, minlength=problem.hosts) == 0
    holds = np.where(problem.allowed.any(axis=0), np.maximum(problem.capacity, usage), usage)
    affordable = (by_host(problem.home, problem.spend, problem.hosts) <= problem.budget[:, None]).all(axis=0)
    possible = candidates & affordable & (np.bincount(problem.home, ~problem.movable, problem.hosts) == 0)
    for region in np.unique(problem.region[possible & ~empty]).tolist():
        inside = problem.region == region
        slack = (holds - usage)[:, inside].sum(axis=1, keepdims=True)
        most = (np.sort(holds[:, inside & possible], axis=1).cumsum(axis=1) <= slack).all(axis=0).sum()
        if most > np.count_nonzero(inside & possible & empty):
            return False
    return True


class _Consolidation(Packing):
    unit = "hosts empty"

    def __init__(self, problem: Problem, start: Route, candidates: Mask, most: int, seed: int, effort: Effort) -> None:
        self.candidates = candidates
        self.empty_at_first = self._empty(start.end)
        claims = self.empty_at_first.astype(np.int64)
        super().__init__(problem, start, claims, int(claims.sum()) + most, seed, effort)
        self.takes = problem.allowed.any(axis=0) & ~problem.drained
        self.bulk = (problem.capacity[:2] / np.maximum(problem.capacity[:2].mean(axis=1, keepdims=True), 1)).sum(axis=0)
        # Blocks are of one sort if they match the same rules. `outcomes` counts their hosts' failures and successes.
        sorts: dict[frozenset[int], int] = {}
        self.sort = np.array(
            [sorts.setdefault(problem.affinity.marks(k), len(sorts)) for k in problem.plain.affinity_class], np.int64
        )
        self.outcomes = np.zeros((2, len(sorts)))

    def closed(self, claims: Ints) -> Problem:
        return replace(self.problem, drained=self.problem.drained | (claims > 0))

    def room(self) -> Ints:
        spare = np.maximum(self.problem.free(self.placement), 0)
        return np.asarray(spare * (self.takes & (self.claims == 0)))

    def is_unbeatable(self) -> bool:
        return self.claims.sum() >= self.wanted or not self._prospects()[0].any()

    def orderings(self) -> Iterator[Ordering]:
        # A host that was empty all along may be about to be switched off, so nothing is parked there.
        yield Ordering(replace(self.closed(self.claims), allowed=self.problem.allowed & ~self.empty_at_first))

    def achieved(self, placement: Ints) -> Ints:
        return self._empty(placement).astype(np.int64)

    def needed(self, steps: list[Step], claims: Ints) -> list[Step]:
        return pruned(Walk(self.closed(claims), steps)).steps

    def is_proper(self, placement: Ints) -> bool:
        empty = self._empty(placement)
        return bool(empty[self.empty_at_first].all() and empty.sum() <= self.wanted)

    def gain(self, most: int) -> list[int] | None:
        possible, wasteful = self._prospects()
        hosts = np.flatnonzero(possible & (self.failures < TRIES_OF_A_HOST))
        if not len(hosts) or self.failed_in_a_row >= STALL_TRIES + self.problem.hosts // HOSTS_AT_ONCE:
            self.failed_in_a_row = 0
            return None
        costs = (self._cost_of_emptying() * self.bias * (1 + self.failures) / self._chances())[hosts]
        order = np.lexsort((-self.bulk[hosts], costs, self.failures[hosts] + 1.5 * wasteful[hosts]))
        focus = hosts[order[:HOSTS_AT_ONCE]]
        focus = focus[self.problem.region[focus] == self.problem.region[focus[0]]]
        search = self._search_of(self.hosts_around(focus, self.takes & (self.claims == 0)))
        claimed: list[int] = []
        for position, host in enumerate(focus.tolist()):
            if claimed:
                possible, now_wasteful = self._prospects()
                if len(claimed) >= most or self.claims.sum() >= self.wanted or now_wasteful[host] > wasteful[host]:
                    break
            if not possible[host]:
                continue
            patience = max(LEAST_PATIENCE, PATIENCE * search.items) * (1 + self.failures[host])
            sorts = np.unique(self.sort[self.placement == host])
            fits = self._close(search, position, int(patience))
            self.outcomes[int(fits), sorts] += 1
            if fits and self.adopt(search):
                self.claims[host], self.failed_in_a_row = 1, 0
                claimed.append(host)
            else:
                search.undo()
                search.closed[position] = False
                self.failures[host] += 1
                self.failed_in_a_row += 1
        self.work += search.iterations
        return claimed

    def economise(self, hosts: Ints, work: float) -> None:
        search, exchanging, tries = self._search_of(hosts), 0, 0
        self.send_all_home(search)
        home = search.neighbourhood.home
        displaced = np.count_nonzero(~search.closed[home] & (search.host[: search.items] != home))
        most_tries = min(4 * search.items, TRIES_OF_A_CHOICE * (displaced + len(hosts)))
        while search.iterations < work and tries < most_tries and not self.timer.out_of_time():
            tries += 1
            before = search.iterations
            if exchanging <= EXCHANGE_SHARE * before or not self.send_one_home(search):
                self._exchange(search)
                exchanging += 1 + search.iterations - before
        self.work += search.iterations + tries

    def _empty(self, placement: Ints) -> Mask:
        return np.asarray(self.candidates & (np.bincount(placement, minlength=len(self.candidates)) == 0))

    def _cost_of_emptying(self) -> Floats:
        """By host. A block that has left home already goes elsewhere for nothing."""
        stays = self.placement == self.problem.home
        return np.bincount(self.placement, self.cost * stays, self.problem.hosts).astype(np.float64)

    def _chances(self) -> Floats:
        """By host, how often those could be emptied that held the most stubborn of its sorts."""
        chances = np.ones(self.problem.hosts)
        np.minimum.at(chances, self.placement, ((1 + self.outcomes[1]) / (1 + self.outcomes.sum(axis=0)))[self.sort])
        return chances

    def _prospects(self) -> tuple[Mask, Mask]:
        """The hosts that their region could do without, and those of them that are so large as to cost another."""
        problem, room = self.problem, self.room()
        spend = problem.spend * (self.placement == problem.home)
        outlay = by_host(self.placement, spend, problem.hosts)
        left = problem.budget - problem.spent_on(self.placement)
        affordable = (outlay <= left[:, None]).all(axis=0)
        if limits := problem.allowances:
            affordable &= ~limits.held_back(self.placement != problem.home, self.placement, problem.hosts)
        needs = room + problem.usage(self.placement)
        possible, wasteful = self.candidates & (self.claims == 0), np.zeros(problem.hosts, dtype=bool)
        for region in np.unique(problem.region[possible]).tolist():
            inside = problem.region == region
            slack = room[:, inside].sum(axis=1, keepdims=True)
            possible[inside] &= (needs[:, inside] <= slack).all(axis=0)
            self.met_budget |= bool((possible & inside & ~affordable).any())
            hosts = np.flatnonzero(possible & inside & affordable)
            smallest = np.sort(needs[:, hosts], axis=1).cumsum(axis=1)
            count = min(int((smallest <= slack).all(axis=0).sum()), self.wanted - int(self.claims.sum()))
            if left.size:
                count = min(count, int((np.sort(outlay[:, hosts]).cumsum(axis=1) <= left[:, None]).all(axis=0).sum()))
            if count > 1:
                wasteful[hosts] = (needs[:, hosts] + smallest[:, count - 2, None] > slack).any(axis=0)
        return possible & affordable, wasteful

    def _search_of(self, hosts: Ints) -> FeasibilitySearch:
        search = FeasibilitySearch(self.neighbourhood(hosts), self.rng, self.timer.out_of_time)
        search.closed[:-1] = self.claims[hosts] > 0
        return search

    def _close(self, search: FeasibilitySearch, position: int, patience: int, ceiling: float = np.inf) -> bool:
        search.closed[position] = True
        fits = search.evict(position) and (search.over[:, ~search.closed].sum(axis=1) <= 0).all()
        return bool(fits) and search.settle(patience, ceiling=ceiling)

    def _exchange(self, search: FeasibilitySearch) -> None:
        """Give an emptied host its blocks back and empty another, if that is cheaper, or as cheap and larger."""
        neighbourhood, hosts = search.neighbourhood, search.neighbourhood.hosts
        emptied = np.flatnonzero((self.claims > self.empty_at_first)[hosts])
        others = np.flatnonzero((self.candidates & (self.claims == 0))[hosts])
        if not (len(emptied) and len(others)):
            return
        refunds = np.bincount(self.problem.home, self.cost, self.problem.hosts)[hosts]
        opened = emptied.item((refunds[emptied] * self.rng.uniform(0.3, 1, len(emptied))).argmax())
        costs = self._cost_of_emptying()[hosts]
        closed = others.item((costs[others] * self.rng.uniform(0.3, 1, len(others))).argmin())
        search.closed[opened] = False
        for item in np.flatnonzero((neighbourhood.home == opened) & np.isfinite(neighbourhood.site[opened])).tolist():
            search.put(item, opened)
        margin = 1e-4 if self.bulk[hosts[closed]] > self.bulk[hosts[opened]] else -1e-4
        settled = self._close(search, closed, max(LEAST_PATIENCE, search.items // 20), ceiling=1)
        if settled and search.extra < margin and self.adopt(search):
            self.claims[hosts[[opened, closed]]] = 0, 1
        else:
            search.undo()
            search.closed[[opened, closed]] = True, False
