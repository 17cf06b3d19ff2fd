"""The genetic algorithm of the packers: a few packings breed, and the packer completes every child."""

from __future__ import annotations

import numpy as np

from ..genetic.driver import evolve
from ..model.active import ActivePart
from ..model.problem import Floats, Ints
from ..model.result import SearchResult
from ..model.walk import Route, Walk
from .claims import Packing

GAINING_SHARE = 0.8
FOUNDING_SHARE = 0.6  # of the work: there is a second founder only if two fit in this
SURVIVORS = 2
STALL_GENERATIONS = 5
STINTS = 8
LEAST_SAVING = 0.002
CLAIMS_GIVEN_UP = 2
CROSSED_STINT_SHARE = 0.3
BIAS_NOISE = 0.15
_PRICE_AS_A_TIE_BREAK = 0.02


def packed(packing: Packing, active: ActivePart, start: Route) -> SearchResult:
    """Runs a packing of the part, and gives its result for the whole problem, of which `start` is a route."""
    stopped_by = (evolution := Evolution(packing)).run()
    steps = active.steps(packing.best.route.steps)
    route = start if packing.best is packing.origin else Walk(active.whole, steps).route()
    return SearchResult(active.whole, route, stopped_by, evolution.generations)


class Evolution:
    """A row of the population is the claims of each host, and then the host of each block."""

    def __init__(self, packing: Packing) -> None:
        self.packing, self.problem, self.rng = packing, packing.problem, packing.rng
        self.generations = 0
        self._limit = self._stint = 0.0
        self._stalled = 0
        self._given_up: Ints = np.zeros(0, dtype=np.int64)
        self._copying_pays = True

    def run(self) -> str:
        """Leaves the result in `packing.best`, and returns why it stopped."""
        packing, most = self.packing, self.packing.most_work
        packing.gain_all(limit := most * GAINING_SHARE)
        if packing.met_budget and packing.claims.sum() < packing.wanted:
            self._stretch_budgets()
        if packing.best.claims.sum() == packing.origin.claims.sum():
            packing.return_to(packing.origin)
        else:
            first, limit = packing.best, max(most, packing.work + most * (1 - GAINING_SHARE))
            if 2 * packing.work <= most * FOUNDING_SHARE:
                packing.return_to(packing.origin)
                packing.bias = self._noise()
                packing.gain_all(most * FOUNDING_SHARE)
            best, other = sorted([first, packing.best], key=lambda each: each.rank)
            packing.return_to(best)
            self._breed(np.append(other.claims, other.route.end), limit)
        return "work" if packing.work >= limit else "stall"

    def _stretch_budgets(self) -> None:
        """A budget is what stops the gains, so let each move cost its share of the budgets, and spend any savings."""
        packing, problem, by_price = self.packing, self.problem, self.packing.best
        outlay = (problem.spend / np.maximum(problem.budget, 1)[:, None]).sum(axis=0)
        outlay, price = outlay / max(outlay.mean(), 1e-12), problem.price / problem.price.mean()
        limit = packing.work + packing.most_work * GAINING_SHARE
        if not np.allclose(outlay, price):
            packing.cost = outlay + _PRICE_AS_A_TIE_BREAK * price
            packing.return_to(packing.origin)
            packing.gain_all(limit)
        saved_on = packing.origin
        while packing.best is not saved_on and packing.claims.sum() < packing.wanted and packing.has_time(limit):
            before = packing.best
            self._breed(self._row(), min(limit, packing.work + packing.most_work / 6))
            saved_on = packing.best
            if saved_on is not before:
                packing.gain_all(limit)
        packing.cost = problem.price
        packing.return_to(min(by_price, packing.best, key=lambda each: each.rank))

    def _breed(self, other: Ints, limit: float) -> None:
        """From the best packing and one other."""
        packing = self.packing
        self._limit, self._stint = limit, (limit - packing.work) / STINTS
        self._stalled, self._copying_pays = 0, True
        if packing.has_time(limit):
            evolve(
                np.array([self._row(), other, other]),
                self._fitness,
                self._goes_on,
                generations=1_000_000,
                parents=SURVIVORS,
                elite=SURVIVORS,
                selection="sss",
                crossover=self._crossover,
                mutation=self._mutation,
                seed=int(self.rng.integers(2**32)),
            )
        packing.bias = np.ones(self.problem.hosts)

    def _row(self) -> Ints:
        return np.append(self.packing.claims, self.packing.placement)

    def _noise(self) -> Floats:
        return self.rng.lognormal(0, BIAS_NOISE, self.problem.hosts)

    def _fitness(self, rows: Ints) -> Floats:
        """A claim is worth more than all moves. Parking is not known until a child is ordered."""
        cost, (claims, placements) = self.packing.cost, np.hsplit(rows, [self.problem.hosts])
        return np.asarray(claims.sum(axis=1) * 2 * cost.sum() - (placements != self.problem.home) @ cost)

    def _goes_on(self, _: Ints) -> bool:
        self.generations += 1
        return self._stalled < STALL_GENERATIONS and self.packing.has_time(self._limit)

    def _crossover(self, parents: Ints, _: int) -> Ints:
        """The fitter parent's hosts, less a few claims that the other lacks. The other's claims are then favoured.

        The first children are plain copies of the fitter parent, for as long as mutation alone saves much.
        """
        child, other = parents[np.argsort(-self._fitness(parents), kind="stable")]
        region, claims, theirs = self.problem.region, child[: self.problem.hosts], other[: self.problem.hosts]
        gained = self.rng.permutation(np.flatnonzero(claims > self.packing.origin.claims))
        gained = gained[np.argsort(claims[gained] <= theirs[gained], kind="stable")]
        self._given_up = gained[region[gained] == region[gained[:1]]][: 0 if self._copying_pays else CLAIMS_GIVEN_UP]
        self.packing.bias = self._noise() / (1 + (theirs > self.packing.origin.claims))
        claims[self._given_up] -= 1
        return np.array([child])

    def _mutation(self, children: Ints) -> Ints:
        """Send blocks home, which is easy in the room of the claims given up, and then gain as many claims again."""
        packing, crossed = self.packing, bool(len(self._given_up))
        paid = packing.paid(packing.best)
        packing.claims, packing.placement = np.split(children[0].copy(), [self.problem.hosts])
        if crossed:
            packing.economise(packing.linked_hosts(self._given_up), self._stint * CROSSED_STINT_SHARE)
            packing.regain(self._limit)
        else:
            packing.economise_everywhere(self._stint)
        child = self._row()
        improved = False
        if packing.is_promising():
            improved = packing.confirm()
            child = self._row() if improved else np.append(packing.origin.claims, packing.origin.route.end)
        packing.return_to(packing.best)
        self._copying_pays &= packing.paid(packing.best) < paid * (1 - LEAST_SAVING)
        self._stalled = 0 if improved else self._stalled + 1
        return np.array([child])
