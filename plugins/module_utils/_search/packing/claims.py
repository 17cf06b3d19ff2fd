"""What the searches for empty hosts and for space share: gain by gain, and then at less cost.

Gains are made on end states, in windows of a few hosts. They count only once safe steps have been found for them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..model.active import ActivePart
from ..model.bounds import least_repair_moves
from ..model.effort import Effort
from ..model.problem import Floats, Ints, Mask, Problem
from ..model.walk import Route, Step, Walk
from ..ordering.safe_steps import walk_towards
from .bundles import Neighbourhood, bundle_numbers, neighbourhood_of
from .feasibility import FeasibilitySearch

# In iterations of local search, for a cloud of one block. It grows by the power below.
WORK = 30
GROWTH = 0.89
LEAST_WORK = 300
NEIGHBOURHOOD_HOSTS = 96
NEIGHBOURHOOD_RULED_BLOCKS = 500
KICK_PATIENCE = 12
_LEAST_FACTOR = 0.1
_MIN_HOSTS = 8
_BLOCKS_IN_A_UNIT = 25
_BLOCKS_FOR_A_MOVE = 25  # a tight budget of moves makes a large cloud a small problem
_BLOCKS_FOR_A_STRIDE = 150
_NEARLY_ALL = 0.99
_SAME_COST = 1e-4


def leaves_nothing_to_do(problem: Problem, start: Route) -> bool:
    """Whether only more claims could make a better plan: the start costs nothing, and breaks no rule."""
    return not start.steps and not least_repair_moves(problem, start.end)


def within(active: ActivePart, route: Route) -> Route:
    """A route of the whole problem, in the part's numbers."""
    blocks, *ends = np.array(route.steps, dtype=np.int64).reshape(-1, 3).T
    columns = active.blocks.searchsorted(blocks), *(active.hosts.searchsorted(each) for each in ends)
    return Walk(active.problem, map(Step._make, np.column_stack(columns).tolist())).route()


class Ordering(NamedTuple):
    problem: Problem
    all_steps: bool = False


class Milestone(NamedTuple):
    claims: Ints
    route: Route

    @property
    def rank(self) -> tuple[int, float]:
        return -int(self.claims.sum()), self.route.score.cost


class Packing(ABC):
    """A goal is a number of claims on each host: one if it is to be empty, or one for each slot that it keeps free."""

    unit = ""  # what a claim is, for reports

    def __init__(self, problem: Problem, start: Route, claims: Ints, wanted: int, seed: int, effort: Effort) -> None:
        self.problem, self.start, self.wanted, self.timer = problem, start, wanted, effort.timer
        self.rng = np.random.default_rng(seed)
        self.bundle = bundle_numbers(problem, start.end)
        self.origin = self.best = Milestone(claims, start)
        self.claims, self.placement = claims.copy(), start.end.copy()
        self.cost: Floats = problem.price
        self.bias: Floats = np.ones(problem.hosts)  # on what a claim seems to cost, when hosts are chosen
        self.work = 0.0
        affordable = problem.budget / np.maximum(problem.spend.sum(axis=1) / max(problem.blocks, 1), 1e-9)
        at_stake = float((_BLOCKS_FOR_A_MOVE * affordable).min(initial=problem.blocks))
        self.most_work = max(LEAST_WORK, WORK * at_stake**GROWTH) * max(effort.factor, _LEAST_FACTOR)
        self.met_budget = False
        self.failed_in_a_row = 0
        self.failures = np.zeros(problem.hosts, dtype=np.int64)  # by host: the claims on it that came to nothing
        self._parking: Ints = np.zeros_like(problem.budget)  # what the best route spends on it

    @abstractmethod
    def gain(self, most: int) -> list[int] | None:
        """Try for up to `most` more claims. Returns the hosts claimed, or None if no more tries are worth making."""

    @abstractmethod
    def is_unbeatable(self) -> bool:
        """Whether no more claims are wanted or possible."""

    @abstractmethod
    def economise(self, hosts: Ints, work: float) -> None:
        """Look for a cheaper way to as many claims on these hosts."""

    @abstractmethod
    def orderings(self) -> Iterator[Ordering]:
        """Ways in which `walk_towards` goes all the way to the claims."""

    @abstractmethod
    def achieved(self, placement: Ints) -> Ints:
        """The claims that hold there. Ordering may have given up a move."""

    @abstractmethod
    def needed(self, steps: list[Step], claims: Ints) -> list[Step]:
        """The steps without those that neither the claims nor the score need."""

    @abstractmethod
    def room(self) -> Ints:
        """resource x host: what is free and not claimed."""

    def is_proper(self, placement: Ints) -> bool:
        """Whether the goal lets a route end there."""
        return True

    def hosts_around(self, focus: Ints, among: Mask) -> Ints:
        """The hosts in focus, which share a region, and others up to a neighbourhood's size. Room is favoured."""
        problem = self.problem
        others = among & (problem.region == problem.region[focus[0]])
        others[focus] = False
        typical = np.maximum(problem.demand[:2].mean(axis=1, keepdims=True), 1)
        room = np.maximum(self.room()[:2], 0) / typical
        appeal = (room.min(axis=0) + 0.2 * room.mean(axis=0) + 0.05) / self.rng.exponential(size=problem.hosts)
        hosts = np.append(focus, np.flatnonzero(others)[np.argsort(-appeal[others], kind="stable")])[
            :NEIGHBOURHOOD_HOSTS
        ]
        ruled = np.bincount(self.placement, problem.affinity_class > 0, problem.hosts)[hosts].cumsum()
        return hosts[: max(_MIN_HOSTS, 2 * len(focus), int(np.count_nonzero(ruled <= NEIGHBOURHOOD_RULED_BLOCKS)))]

    def neighbourhood(self, hosts: Ints) -> Neighbourhood:
        neighbourhood = neighbourhood_of(self.problem, self.bundle, self.placement, hosts, self.cost)
        self.work += 5 + (len(neighbourhood.blocks) + len(neighbourhood.foes) ** 2 / 40) / _BLOCKS_IN_A_UNIT
        return neighbourhood

    def adopt(self, search: FeasibilitySearch) -> bool:
        """Take over the neighbourhood's placement, if the budgets and the spread rules allow."""
        neighbourhood, problem = search.neighbourhood, self.problem
        placement = self.placement.copy()
        placement[neighbourhood.blocks] = neighbourhood.hosts[search.host[neighbourhood.item_of]]
        if problem.budget.size and (problem.spent_on(placement) + self._parking > problem.budget).any():
            self.met_budget = True
            return False
        if not problem.affords(placement):
            return False
        if problem.spreads and (problem.spreads.amiss(placement) > problem.spreads.amiss(self.placement)).any():
            return False
        self.placement = placement
        search.commit()
        return True

    def send_all_home(self, search: FeasibilitySearch) -> None:
        """Those of the moved items that fit there as things are."""
        while search.return_what_fits():
            if not self.adopt(search):
                return search.undo()
        return None

    def send_one_home(self, search: FeasibilitySearch) -> bool:
        """Force a moved item home, and keep the result if it costs no more. Returns whether there was one to try."""
        neighbourhood = search.neighbourhood
        may_return = ~search.closed[neighbourhood.home] & (search.host[: search.items] != neighbourhood.home)
        moved = may_return.nonzero()[0]
        moved = moved[np.isfinite(neighbourhood.site[neighbourhood.home[moved], moved])]
        if not len(moved):
            return False
        item = moved.item(self.rng.integers(len(moved)))
        search.put(item, neighbourhood.home.item(item))
        settled = search.settle(KICK_PATIENCE, [item], ceiling=1 - search.extra / 2)
        if not (settled and search.extra < _SAME_COST and self.adopt(search)):
            search.undo()
        return True

    def has_time(self, limit: float) -> bool:
        self.timer.report(f"{self.claims.sum()} {self.unit}; best cost {self.best.route.score.cost:.0f}")
        return self.work < limit and not self.timer.out_of_time()

    def gain_all(self, limit: float) -> None:
        """Ordering is slow in a large cloud, so it is put off for a stride of gains, which a failure shortens."""
        stride, may_grow = max(1, self.problem.blocks // _BLOCKS_FOR_A_STRIDE), True
        self.failures[:] = 0
        while True:
            claimed: list[int] = []
            while len(claimed) < stride and self.has_time(limit) and not self.is_unbeatable():
                if (more := self.gain(stride - len(claimed))) is None:
                    break
                claimed += more
            if not claimed:
                return
            hoped, had = self.claims, self.best.claims.sum()
            if self.confirm() and self.claims.sum() > had:
                if self.claims.sum() < hoped.sum():
                    self.failures += self.claims < hoped
                stride *= 1 + may_grow
            else:
                stride, may_grow = max(1, len(claimed) // 2), False
                self.failures[claimed] += len(claimed) == 1
                if len(claimed) > 1:
                    limit = max(limit, self.work + self.most_work / 16)  # or the whole stride might be lost

    def regain(self, limit: float) -> None:
        """Go on until there are as many claims as the best has."""
        self.failures[:] = self.failed_in_a_row = 0
        while (lacking := int(self.best.claims.sum() - self.claims.sum())) > 0 and self.has_time(limit):
            if self.gain(lacking) is None:
                return

    def economise_everywhere(self, work: float) -> None:
        problem, until = self.problem, self.work + work
        moved = np.flatnonzero(self.placement != problem.home)
        windows = -(-len({*self.placement[moved].tolist(), *problem.home[moved].tolist()}) // NEIGHBOURHOOD_HOSTS)
        for _ in range(max(windows, len(np.unique(problem.region[self.placement[moved]])))):
            if self.has_time(until):
                self.economise(self.linked_hosts(moved[:0]), work / windows)

    def is_promising(self) -> bool:
        """Whether the present claims and placement would be the best, if they need no parking."""
        hoped = -int(self.claims.sum()), float(self.cost @ (self.placement != self.problem.home))
        better = hoped < (self.best.rank[0], self.paid(self.best) * (1 - 1e-12))
        return better and not np.array_equal(self.placement, self.best.route.end)

    def paid(self, milestone: Milestone) -> float:
        return float(self.cost[[step.block for step in milestone.route.steps]].sum())

    def linked_hosts(self, first: Ints) -> Ints:
        """A neighbourhood that holds both ends of many moves, beginning with those from the `first` hosts."""
        problem = self.problem
        moved = self.rng.permutation(np.flatnonzero(self.placement != problem.home))
        moved = moved[np.argsort(~np.isin(problem.home[moved], first), kind="stable")]
        moved = moved[problem.region[self.placement[moved]] == problem.region[self.placement[moved[:1]]]]
        sources, targets = problem.home[moved], self.placement[moved]
        focus: dict[int, None] = {}
        for source in dict.fromkeys(sources.tolist()):
            focus.update(dict.fromkeys([source, *targets[sources == source].tolist()]))
            if len(focus) >= NEIGHBOURHOOD_HOSTS // 3:
                break
        return self.hosts_around(np.array(list(focus) or [0]), ~problem.drained)

    def confirm(self) -> bool:
        """Make the present claims the best, if safe steps reach them and it is a gain. Otherwise go back."""
        better = [each for each in self._milestones() if self._merit(each) < self._merit(self.best)]
        self.return_to(min(better, key=self._merit, default=self.best))
        return bool(better)

    def _merit(self, milestone: Milestone) -> tuple[int, float]:
        if self.cost is self.problem.price:
            return milestone.rank
        return milestone.rank[0], self.paid(milestone)

    def return_to(self, milestone: Milestone) -> None:
        problem, route = self.problem, milestone.route
        self.best, self.claims, self.placement = milestone, milestone.claims.copy(), route.end.copy()
        spent = problem.spend[:, [step.block for step in route.steps]].sum(axis=1)
        self._parking = spent - problem.spent_on(route.end)

    def _milestones(self) -> Iterator[Milestone]:
        """Straight from home is cheapest. Failing that, the best route so far may lead past what stood in the way."""
        complete = False
        for before in ([], self.best.route.steps) if self.best.route.steps else ([],):
            for ordering in () if complete else self.orderings():
                if found := self._ordered(ordering, before):
                    yield found
                    complete |= found.claims.sum() >= _NEARLY_ALL * self.claims.sum()
                    moved = np.count_nonzero(found.route.end != self.problem.home)
                    if complete and _NEARLY_ALL * len(found.route.steps) <= moved:
                        return

    def _ordered(self, ordering: Ordering, before: list[Step]) -> Milestone | None:
        problem, steered = self.problem, ordering.problem
        walk = walk_towards(steered.after(before) if before else steered, self.placement, all_steps=ordering.all_steps)
        steps = [*before, *walk.steps]
        self.work += 3 + (problem.blocks + 20 * len(steps)) / _BLOCKS_IN_A_UNIT
        claims = self.achieved(np.array(walk.where))
        if claims.sum() < self.best.claims.sum() or not all(problem.can_leave(*step[:2]) for step in steps):
            return None
        route = Walk(problem, self.needed(steps, claims)).route()
        keeps_bundles = len(np.unique(self.bundle * problem.hosts + route.end)) == len(np.unique(self.bundle))
        if not keeps_bundles or route.score.hard > self.start.score.hard or not self.is_proper(route.end):
            return None
        return Milestone(self.achieved(route.end), route)
