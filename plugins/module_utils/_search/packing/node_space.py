"""The search for the goal `make_space`, when the new servers need NUMA nodes.

An end state does not tell which nodes Nova will pick, so each plan is built step by step. A chromosome holds a bias
for each host, which tips the choices that are close.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from ..._policy.numa.guests import Guest
from ..._policy.numa.nodes import Nodes
from ..genetic.driver import evolve
from ..model.effort import Effort
from ..model.numa import Numa
from ..model.problem import VIOLATION, Floats, Ints, Mask, Problem
from ..model.result import SearchResult
from ..model.walk import Room, Route, Walk
from ..ordering.descent import descend
from ..ordering.routes import pruned

WORK = 1_500_000  # in targets looked at
POPULATION = 8
STALL_GENERATIONS = 8
BIAS = 0.25  # the most that a gene adds to a choice, in moves
_GENES = 64
_CLEARINGS_COMPARED = 6


class _Clearing(NamedTuple):
    """Blocks whose leaving gains slots on their host."""

    moves_per_slot: float
    host: int
    blocks: tuple[int, ...]


class WantedGuest(NamedTuple):
    guest: Guest
    size: Ints  # by resource
    open_hosts: Mask
    slots: int


def make_node_space(problem: Problem, start: Route, wanted: WantedGuest, seed: int, effort: Effort) -> SearchResult:
    """Goes on from `start`."""
    search = _NodeSpace(problem, start, wanted, effort)
    search.fitness(np.zeros((1, problem.hosts), dtype=np.int64))
    if search.best.steps != start.steps and search.goes_on():
        population = np.random.default_rng(seed).integers(_GENES, size=(POPULATION, problem.hosts))
        evolve(
            population,
            search.fitness,
            lambda _: search.goes_on(),
            generations=1_000,
            parents=3,
            elite=3,
            selection="sss",
            crossover="uniform",
            mutation="random",
            seed=seed,
            mutation_num_genes=1 + problem.hosts // 5,
            mutation_by_replacement=True,
            gene_space={"low": 0, "high": _GENES},
        )
    return SearchResult(problem, search.best, "work" if search.work_left <= 0 else "stall", search.generations)


def with_room_on_nodes(problem: Problem, route: Route, effort: Effort) -> Route:
    """The route, continued by clearing nodes for each NUMA guest that it leaves where a rule forbids."""
    numa, hopeless = problem.numa, set[int]()
    for block in np.flatnonzero(problem.misplaced(np.arange(problem.blocks), route.end) >= VIOLATION).tolist():
        if not numa or len(numa.guests[block]) != 1 or problem.shape[block] in hopeless | {-1}:
            continue
        hosts = problem.allowed[problem.kind[block]] & (
            problem.misplaced(np.array(block), np.arange(problem.hosts)) == 0
        )
        search = _NodeSpace(
            problem, route, WantedGuest(numa.guests[block][0][1], problem.demand[:, block], hosts, 1), effort
        )
        search.fitness(np.zeros((1, problem.hosts), dtype=np.int64))
        descend(walk := Walk(problem.only_rules(), search.best.steps), effort.timer.out_of_time)
        if walk.hard < route.score.hard:
            route = Walk(problem, pruned(walk).steps).route()
        else:
            hopeless.add(problem.shape[block])
    return route


class _NodeSpace:
    def __init__(self, problem: Problem, start: Route, wanted: WantedGuest, effort: Effort) -> None:
        self.problem, self.wanted, self.timer, self.walk = problem, wanted, effort.timer, Walk(problem, start.steps)
        self.numa = problem.numa or Numa([], [])
        self.best, self._best_fitness, self.work_left = start, -np.inf, WORK * effort.factor
        self.generations = self._improved_in = 0
        self._needs = [(resource, amount) for resource, amount in enumerate(wanted.size.tolist()) if amount]
        self._clearings, self._arrival = cache(self._clearings_in), cache(self._arrival_in)
        self._rooms: list[Room] = []
        self._room_numbers: dict[tuple[object, ...], int] = {}
        self._bias: list[float] = []
        self._now = [self._number(host) for host in range(problem.hosts)]

    def goes_on(self) -> bool:
        self.generations += 1
        self.timer.report(f"generation {self.generations}; {len(self.best.steps)} moves")
        stalled = self.generations - self._improved_in > STALL_GENERATIONS
        return self.work_left > 0 and not stalled and not self.timer.out_of_time()

    def fitness(self, population: Ints) -> Floats:
        return np.array([self._trial(genes) if self.work_left > 0 or not genes.any() else 0.0 for genes in population])

    def _trial(self, genes: Ints) -> float:
        walk, kept, paid = self.walk, len(self.walk.steps), self.walk.paid
        self._bias = (genes * (BIAS / _GENES)).tolist()
        hopeless: set[_Clearing] = set()
        while (slots := sum(self._slots(room) for room in walk.rooms)) < self.wanted.slots:
            if self.timer.out_of_time() or not self._clear_best(hopeless):
                break
        fitness = min(slots, self.wanted.slots) + 1 / (2 + walk.paid - paid)
        if fitness > self._best_fitness:
            self.best, self._best_fitness, self._improved_in = walk.route(), fitness, self.generations
        self._take_back_to(kept)
        return fitness

    def _clear_best(self, hopeless: set[_Clearing]) -> bool:
        """Of the clearings with the fewest moves for a slot, makes the one that spoils the fewest others."""
        offered = (each for number in self._now for each in self._clearings(number) if each not in hopeless)
        tried, kept = list[tuple[float, _Clearing]](), len(self.walk.steps)
        for each in sorted(offered, key=lambda each: each.moves_per_slot + self._bias[each.host]):
            if len(tried) >= _CLEARINGS_COMPARED or (tried and each.moves_per_slot > min(tried)[0]):
                break
            if (harm := self._clear(each)) is None:
                hopeless.add(each)
            else:
                tried.append((each.moves_per_slot + self._bias[each.host] + harm, each))
            self._take_back_to(kept)
        return bool(tried) and self._clear(min(tried)[1]) is not None

    def _clear(self, clearing: _Clearing) -> float | None:
        """Returns the harm done to the targets, or None if a block finds none that keeps its slots."""
        walk, total = self.walk, 0.0
        for block in clearing.blocks:
            if not (walk.affords(block) and self.problem.can_leave(block, clearing.host)):
                return None
            example = self._example[self.problem.shape[block]]
            self.work_left -= len(self._now)
            harms = ((self._arrival(number, example), host) for host, number in enumerate(self._now))
            for harm, host in sorted((harm + self._bias[host] / 4, host) for harm, host in harms if harm is not None):
                if host != clearing.host and walk.admits(block, host) and walk.change(block, host).hard <= 0:
                    walk.move(block, host)
                    self._renumber(clearing.host, host)
                    total += harm
                    break
            else:
                return None
        return total

    @cached_property
    def _example(self) -> dict[int, int]:
        return {shape: block for block, shape in enumerate(self.problem.shape)}

    def _take_back_to(self, count: int) -> None:
        while len(self.walk.steps) > count:
            self._renumber(*self.walk.take_back()[1:])

    def _renumber(self, *hosts: int) -> None:
        for host in hosts:
            self._now[host] = self._number(host)

    def _number(self, host: int) -> int:
        """For the host as it is now. Trials meet the same ones again and again, so answers are kept by number."""
        room = self.walk.rooms[host]
        key = host, frozenset(room.blocks), room.nodes and room.nodes.state
        if key not in self._room_numbers:
            self._room_numbers[key] = len(self._rooms)
            self._rooms.append(Room(self.problem, host, like=room))
        return self._room_numbers[key]

    def _slots(self, room: Room) -> int:
        if not (room.nodes and self.wanted.open_hosts.item(room.host)):
            return 0
        on_nodes = room.nodes.fitter.count(room.nodes.state, self.wanted.guest)
        return on_nodes and max(0, min(on_nodes, *(room.free[resource] // need for resource, need in self._needs)))

    def _arrival_in(self, number: int, block: int) -> float | None:
        """How much dearer the host's next slot is with the block there. None if it does not fit, or takes a slot."""
        room = Room(self.problem, self._rooms[number].host, like=self._rooms[number])
        if not (self.problem.allowed.item(self.problem.kind.item(block), room.host) and room.fits(block)):
            return None
        slots, before = self._slots(room), self._promise(room)
        room.add(block)
        return None if self._slots(room) < slots else before - self._promise(room)

    def _promise(self, room: Room) -> float:
        """What the host's best clearing is worth: 1 if one move gains a slot, and much less if it takes more."""
        moves = min((each.moves_per_slot for each in self._clearings_of(room, thorough=False)), default=np.inf)
        return float(moves**-2)

    def _clearings_in(self, number: int) -> list[_Clearing]:
        return list(self._clearings_of(self._rooms[number], thorough=True))

    def _clearings_of(self, room: Room, *, thorough: bool) -> Iterator[_Clearing]:
        """From the fewest blocks up. Unless `thorough`, it ends with the first size of set that has any."""
        if not (room.nodes and self.wanted.open_hosts.item(room.host)):
            return
        slots, found = self._slots(room), list[set[int]]()
        for sets in self._sets_to_try(room, room.nodes):
            for blocks in sets:
                if not any(each <= set(blocks) for each in found):
                    without = Room(self.problem, room.host, like=room)
                    for block in blocks:
                        without.remove(block)
                    if (gain := self._slots(without) - slots) > 0:
                        found.append(set(blocks))
                        yield _Clearing(sum(self.problem.plain.size[each] for each in blocks) / gain, room.host, blocks)
            if found and not thorough:
                return

    def _sets_to_try(self, room: Room, nodes: Nodes) -> Iterator[list[tuple[int, ...]]]:
        """Every one or two blocks; and for each node, or for all together, the blocks from each size downwards.

        A guest that is as large as the new one would only take a slot elsewhere.
        """
        problem, alike = self.problem, defaultdict(list)
        for block in sorted(room.blocks, key=lambda each: (-problem.demand.item(1, each), each)):
            shares = [each for server_id, _ in self.numa.guests[block] for each in nodes.shares.get(server_id, ())]
            fits_a_slot = self.numa.guests[block] and (problem.demand[:, block] >= self.wanted.size).all()
            if problem.shape[block] >= 0 and not (fits_a_slot and len(shares) <= len(self.wanted.guest.cells)):
                alike[problem.shape[block], tuple(each.node for each in shares)].append(block)
        kinds = list(alike.values())
        yield [(each[0],) for each in kinds]
        pairs = ((one[0], other[one is other : 2][:1]) for one, other in combinations_with_replacement(kinds, 2))
        yield [(one, other[0]) for one, other in pairs if other]
        on_nodes = [
            [block for (_, held), blocks in alike.items() if node in held or not held for block in blocks]
            for node in range(len(nodes.state.free))
        ]
        if len(self.wanted.guest.cells) > 1:
            on_nodes.append([block for blocks in kinds for block in blocks])
        for count in range(3, 1 + max(map(len, on_nodes))):
            starts = ((each, each.index(kind[0])) for each in on_nodes for kind in kinds if kind[0] in each)
            yield [tuple(each[first : first + count]) for each, first in starts if first + count <= len(each)]
