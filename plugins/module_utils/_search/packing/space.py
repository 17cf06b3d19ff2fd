"""The search for the goal `make_space`: slots for new servers of one size, at the least price."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..model.active import ActivePart
from ..model.effort import Effort
from ..model.problem import VIOLATION, Ints, Mask, Problem, Score, by_host
from ..model.result import SearchResult
from ..model.walk import Route, Step, Walk
from ..ordering.routes import pruned
from .claims import Ordering, Packing, leaves_nothing_to_do, within
from .evolution import packed
from .feasibility import FeasibilitySearch
from .slot_costs import Guesses, SlotCosts

HOSTS_AT_ONCE = 16
NEW_SLOTS_AT_ONCE = 64
LOOSE_SLOTS = 2  # of those that a host keeps, how many may go to other hosts
MOST_LOOSE_SLOTS = 8  # on a host that is to take a large block
TRIES_OF_A_HOST = 2
STALL_TRIES = 16
PATIENCE = 0.1  # iterations for each item of the neighbourhood
LEAST_PATIENCE = 15
KICKS_OF_A_MOVE = 8
TARGETS_OF_A_HOST = 3
_TOLERANCE = 1.05
_TIE_BREAK = 0.01  # in mean moves
_BLOCKS_IN_A_BATCH = 3


def make_space(
    problem: Problem, start: Route, size: Ints, open_hosts: Mask, count: int, seed: int, effort: Effort
) -> SearchResult:
    """The route may park a block in room that the returned problem reserves, so it is safe on the given one."""
    slots = slots_by_host(problem.free(start.end), size, open_hosts)
    found = SearchResult(problem, start, "bound" if leaves_nothing_to_do(problem, start) else "stall")
    if slots.sum() < count and problem.movable.any():
        active = ActivePart(problem)
        here, wanted = active.hosts, count - int(np.delete(slots, active.hosts).sum())
        search = _Space(
            active.problem, within(active, start), size, open_hosts[here], slots[here], wanted, seed, effort
        )
        if not search.is_unbeatable():
            found = packed(search, active, start)
    reserved = _reserved(problem.free(found.route.end), size, open_hosts, count)
    return replace(found, problem=replace(problem, capacity=problem.capacity - size[:, None] * reserved))


def slots_by_host(free: Ints, size: Ints, open_hosts: Mask) -> Ints:
    needed = size > 0
    return np.asarray(np.maximum(free[needed] // size[needed, None], 0).min(axis=0, initial=1 << 40) * open_hosts)


def _reserved(free: Ints, size: Ints, open_hosts: Mask, count: int) -> Ints:
    """Up to `count` slots, each taken from the host that then has most."""
    slots = slots_by_host(free, size, open_hosts)
    low, high = 0, int(slots.max(initial=0))
    while low < high:
        level = (low + high) // 2
        low, high = (low, level) if np.maximum(slots - level, 0).sum() <= count else (level + 1, high)
    reserved: Ints = np.maximum(slots - low, 0)
    room = (free[size > 0] / size[size > 0, None]).min(axis=0, initial=np.inf) - reserved
    spare = np.flatnonzero(slots > reserved)
    reserved[spare[np.argsort(-room[spare], kind="stable")[: count - reserved.sum()]]] += 1
    return reserved


class _KeepingSlots(Walk):
    """Counts the loss of a needed slot as a broken rule, so that pruning can still use the room for parking."""

    def __init__(self, problem: Problem, steps: list[Step], size: Ints, open_hosts: Mask, count: int) -> None:
        self.needs = [(row, amount) for row, amount in enumerate(size.tolist()) if amount]
        self.open_hosts = open_hosts
        self.surplus = int(slots_by_host(problem.free(problem.home), size, open_hosts).sum()) - count
        super().__init__(problem, steps)

    def change(self, block: int, target: int) -> Score:
        if self.surplus + self._slots_gained(block, target) < 0:
            return Score(VIOLATION, 0.0)
        return super().change(block, target)

    def place(self, block: int, target: int) -> None:
        self.surplus += self._slots_gained(block, target)
        super().place(block, target)

    def _slots_gained(self, block: int, target: int) -> int:
        gained = 0
        for host, sign in (self.where[block], 1), (target, -1):
            if self.open_hosts.item(host):
                free, demand = self.rooms[host].free, self.problem.demand
                gained += max(0, min((free[r] + sign * demand.item(r, block)) // amount for r, amount in self.needs))
                gained -= max(0, min(free[r] // amount for r, amount in self.needs))
        return gained


class _Space(Packing):
    unit = "slots"

    def __init__(
        self,
        problem: Problem,
        start: Route,
        size: Ints,
        open_hosts: Mask,
        slots: Ints,
        count: int,
        seed: int,
        effort: Effort,
    ) -> None:
        self.size, self.open_hosts = size, open_hosts
        pinned = replace(problem, demand=problem.demand * ~problem.movable).usage(problem.home)
        self.ceiling = slots_by_host(problem.capacity - pinned, size, open_hosts)
        super().__init__(problem, start, slots, min(count, self._most_slots(problem)), seed, effort)
        self.slot_costs = SlotCosts(problem, self.bundle, size)
        self.quotes = np.zeros(problem.hosts)  # what the next slot on each host cost when it was last tried

    def room(self) -> Ints:
        return self.problem.free(self.placement) - self.size[:, None] * self.claims

    def is_unbeatable(self) -> bool:
        return bool(self.claims.sum() >= self.wanted)

    def orderings(self) -> Iterator[Ordering]:
        problem = self.problem
        # This problem knows nothing of slots, so no step seems to pay; but the room is free for parking.
        yield Ordering(problem, all_steps=True)
        yield Ordering(replace(problem, capacity=problem.capacity - self.size[:, None] * self.claims))

    def achieved(self, placement: Ints) -> Ints:
        return _reserved(self.problem.free(placement), self.size, self.open_hosts, self.wanted)

    def needed(self, steps: list[Step], claims: Ints) -> list[Step]:
        return pruned(_KeepingSlots(self.problem, steps, self.size, self.open_hosts, int(claims.sum()))).steps

    def gain(self, most: int) -> list[int] | None:
        """Cheapest first. A slot that costs more than was thought is given back, until it is the cheapest again."""
        self.slot_costs.survey(self.room(), self.claims)
        guesses = self._guesses(self._have_prospects())
        costs = np.maximum(guesses.expected, self.quotes) * (1 + self.failures)
        if (self.problem.spent_on(self.placement) >= self.problem.budget).any():
            self.met_budget = True
            costs[costs > 0] = np.inf
        hosts = np.flatnonzero(np.isfinite(costs) & (self.failures < TRIES_OF_A_HOST))
        if not len(hosts) or self.failed_in_a_row >= STALL_TRIES + len(hosts) // HOSTS_AT_ONCE:
            self.failed_in_a_row, self.quotes[:] = 0, 0
            return None
        order = hosts[np.lexsort((self.rng.random(len(hosts)), (costs * self.bias)[hosts], self.failures[hosts]))]
        focus = order[:HOSTS_AT_ONCE]
        focus = focus[self.problem.region[focus] == self.problem.region[focus[0]]]
        most = min(most, NEW_SLOTS_AT_ONCE, self.wanted - int(self.claims.sum()))
        targets, loose = self._targets(focus, guesses)
        hosts = self.hosts_around(np.array([*dict.fromkeys([*focus.tolist(), *targets])]), ~self.problem.drained)
        search = self._search_of(hosts, most, loose[hosts])
        # Of two targets, the better is the one whose own next slot is dearer, and that no other slot counts on.
        search.entry[:-1] = _TIE_BREAK * (1 / (1 + costs[hosts]) + np.isin(hosts, targets))
        claimed = self._open_slots(search, most, focus, np.delete(costs, focus).min(initial=np.inf))
        self.work += search.iterations
        return claimed

    def economise(self, hosts: Ints, work: float) -> None:
        search = self._search_of(hosts, 0, np.full(len(hosts), LOOSE_SLOTS))
        before = self._loose_slots(search)
        self.send_all_home(search)
        for _ in range(KICKS_OF_A_MOVE * (1 + np.count_nonzero(self.placement != self.problem.home))):
            if search.iterations >= work or self.timer.out_of_time() or not self.send_one_home(search):
                break
        self.claims[hosts] += self._loose_slots(search) - before
        self.work += search.iterations

    def _open_slots(self, search: FeasibilitySearch, most: int, focus: Ints, elsewhere: float) -> list[int]:
        """`focus` is the neighbourhood's first hosts. `elsewhere` is the cost expected of the cheapest other host."""
        hosts, slots = search.neighbourhood.hosts, self._loose_slots(search)
        untried = np.isin(np.arange(self.problem.hosts), focus)
        claimed: list[int] = []
        bar = None
        while len(claimed) < most and not self.timer.out_of_time():
            guesses = self._guesses(untried)
            costs = (np.maximum(guesses.expected, self.quotes) * (1 + self.failures))[focus]
            position = int(costs.argmin())
            host, expected, costs[position] = hosts.item(position), costs.item(position), np.inf
            bar = max(elsewhere, expected) * _TOLERANCE if bar is None else bar
            if np.isinf(expected) or (expected > bar and (self.failed_in_a_row or self._can_be_choosy())):
                break
            batch = search.on(len(hosts))[: self._batch(host)].tolist()
            fits = self._force(search, batch, position, guesses.hindrances)
            self.slot_costs.learn(guesses, host, search.extra / len(batch) if fits else None)
            fair = max(expected, min(elsewhere, costs.min())) * _TOLERANCE
            if fits and search.extra > fair and self._can_be_choosy():
                self.quotes[host] = search.extra
            elif fits and self.adopt(search):
                before, slots = slots, self._loose_slots(search)
                self.claims[hosts] += slots - before
                self.quotes[host] = self.failed_in_a_row = 0
                claimed += [host] * len(batch)
            else:
                untried[host] = False
                self.failures[host] += 1
                self.failed_in_a_row += 1
            search.undo()
        return claimed

    def _force(self, search: FeasibilitySearch, batch: list[int], position: int, hindrances: Ints) -> bool:
        """Whether the new slots came to fit. At a first try, the host's slots and the hindrances are held.

        To move either often lessens the excess at once, but only hands it on among hosts that nearly hold a slot.
        """
        if np.isinf(search.neighbourhood.site[position, batch[0]]):
            return False
        for slot in batch:
            search.put(slot, position)
        search.entry[position] = 0
        neighbourhood, here = search.neighbourhood, search.on(position)
        slots = here[here > neighbourhood.item_of.max(initial=-1)]
        held = np.append(slots, np.intersect1d(here, neighbourhood.item_of[np.isin(neighbourhood.blocks, hindrances)]))
        failures = self.failures[neighbourhood.hosts[position]]
        patience = int(max(LEAST_PATIENCE, PATIENCE * search.items) * (1 + failures))
        return search.settle(patience, [] if failures else held.tolist())

    def _batch(self, host: int) -> int:
        """Slots that are small beside a block are claimed several at once, if there is no work for one by one."""
        if self.failures[host] or self._can_be_choosy():
            return 1
        needed = self.size > 0
        in_a_block = (self.problem.demand[needed].mean(axis=1) / self.size[needed]).min()
        return max(1, min(int(_BLOCKS_IN_A_BATCH * in_a_block), self.ceiling.item(host) - self.claims.item(host)))

    def _can_be_choosy(self) -> bool:
        """Whether the work would last, at the pace so far, for all the slots that are wanted and affordable."""
        problem, claimed = self.problem, self.claims.sum()
        moves = (problem.budget - problem.spent_on(self.placement)) / np.maximum(problem.spend.mean(axis=1), 1e-9)
        to_come = moves.min(initial=self.wanted - claimed)
        gained = max(claimed, self.best.claims.sum()) - self.origin.claims.sum()
        return bool(to_come * self.work / (1 + gained) <= self.most_work)

    def _most_slots(self, problem: Problem) -> int:
        """If the free room of each region were in one piece."""
        free = np.maximum(problem.free(problem.home), 0)
        most = 0
        for region in np.unique(problem.region).tolist():
            inside = problem.region == region
            pooled = slots_by_host(free[:, inside].sum(axis=1, keepdims=True), self.size, np.ones(1, dtype=bool))
            most += min(pooled.item(), int(self.ceiling[inside].sum()))
        return most

    def _have_prospects(self) -> Mask:
        """The hosts that could hold another slot, in regions whose unclaimed room would make one."""
        _, region = np.unique(self.problem.region, return_inverse=True)
        pooled = by_host(region, np.maximum(self.room(), 0), int(region.max()) + 1)
        return np.asarray((pooled[:, region] >= self.size[:, None]).all(axis=0) & (self.claims < self.ceiling))

    def _guesses(self, among: Mask) -> Guesses:
        self.work += self.problem.blocks / 2000
        return self.slot_costs.guess(self.placement, self.room(), self.cost, among & (self.claims < self.ceiling))

    def _targets(self, focus: Ints, guesses: Guesses) -> tuple[list[int], Ints]:
        """Hosts that can take what would leave those in focus, and by host how many slots may then have to move."""
        room, loose = self.room(), np.full(self.problem.hosts, LOOSE_SLOTS)
        targets: list[int] = []
        for host in focus[guesses.expected[focus] > 0].tolist():
            best, toll = self.slot_costs.targets(guesses, host, self.placement, room, self.claims)
            order = np.lexsort((self.rng.random(len(best)), np.isin(best, targets), np.isin(best, focus)))
            chosen = best[order[: min(guesses.leavers.item(host), TARGETS_OF_A_HOST)]]
            loose[chosen] = np.maximum(loose[chosen], min(toll, MOST_LOOSE_SLOTS))
            targets += chosen.tolist()
        return targets, loose

    def _search_of(self, hosts: Ints, new_slots: int, loose: Ints) -> FeasibilitySearch:
        """A search in which the last items are slots. New ones wait outside."""
        neighbourhood, claims = self.neighbourhood(hosts), self.claims[hosts]
        loose = np.minimum(claims, loose)
        capacity = neighbourhood.capacity.copy()
        capacity[: neighbourhood.resources, :-1] -= self.size[:, None] * (claims - loose)
        within = (self.room()[self.size > 0][:, hosts] >= 0).all(axis=0)
        placed = np.repeat(np.arange(len(hosts) + 1), np.append(loose, new_slots))
        slotted = replace(neighbourhood, capacity=capacity).with_placeholders(
            self.size, placed, (self.ceiling[hosts] > 0) & within
        )
        return FeasibilitySearch(slotted, self.rng, self.timer.out_of_time)

    def _loose_slots(self, search: FeasibilitySearch) -> Ints:
        first = search.neighbourhood.item_of.max(initial=-1) + 1
        return np.bincount(search.host[first : search.items], minlength=len(search.closed))[:-1]
