"""The search for the goal `maintenance`: the most hosts serviced, with the fewest moves and then the fewest waves.

A server moves once if it goes to a host that is done. So each wave takes the hosts whose servers fit there, and those
come first whose servers have the least choice, such as the hosts with the newest CPUs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from .model.effort import Effort
from .model.problem import SOFT_BREACH, VIOLATION, Floats, Ints, Mask, Problem
from .model.walk import Walk

TRIALS = 12
WAVES_WEIGHT = 0.2  # a tenth more waves weighs as much as 2% more moves
SPARE_MOVES = (0, 0.02, 0.05)  # trial by trial: the share of servers that may move twice to fill the first waves
NEAR_BOUND = 1.02
_NOISE = 0.1
_TRIES_FOR_A_WAVE = 6  # hosts that do not fit, before the wave is closed
_REORDERINGS = 4
_TARGETS_EXAMINED = 64
_STEPS_OF_DEMAND = 20


@dataclass(frozen=True)
class Campaign:
    hosts: Mask  # to be serviced
    stays: Mask  # by block: it need not leave
    may_stop: Mask  # by block: it can stay at home, if it finds no other host
    reluctance: Floats  # by block: how bad a second move is, in moves
    reach: Callable[[int, int], Mask]  # where a block may go on to from a host other than its home
    may_be_out: Callable[[Sequence[int]], bool]  # together
    keeps_headroom: Callable[[Walk, Sequence[int]], bool]  # with the hosts out
    at_once: int
    approved: Sequence[Sequence[int]] = ()


class Obstacle(NamedTuple):
    block: int | None  # that found no host; none if head-room was lacking
    is_over_budget: bool = False
    had_room: bool = False  # on a host that a rule closed to it


@dataclass
class Night:
    walk: Walk
    waves: list[tuple[list[int], int]] = field(default_factory=list)  # hosts, and how many steps empty them
    obstacles: dict[int, Obstacle] = field(default_factory=dict)  # by host that is in no wave
    stopped: int = 0  # blocks that could move, and found no host

    @property
    def serviced(self) -> list[int]:
        return [host for hosts, _ in self.waves for host in hosts]


class _Trial(NamedTuple):
    bias: Floats  # by host: a factor on its load, which varies the order
    spare_moves: float = 0
    urgent: Collection[int] = ()  # hosts that an earlier trial left out. They take room before others fill it


def plan_waves(problem: Problem, campaign: Campaign, seed: int, effort: Effort) -> Night:
    rng = np.random.default_rng(seed)
    servers = max(1, problem.size[campaign.hosts[problem.home] & ~campaign.stays].sum())
    least_waves = max(1, campaign.hosts.sum() / campaign.at_once)

    def rank(night: Night) -> tuple[int, int, int, float]:
        steps, first = night.walk.steps, campaign.reluctance[list({step.block for step in night.walk.steps})].sum()
        again = campaign.reluctance[[step.block for step in steps]].sum() - first
        cost = again / servers + WAVES_WEIGHT * len(night.waves) / least_waves
        return -len(night.serviced), night.stopped, night.walk.hard // VIOLATION, cost

    def is_near_bounds(night: Night) -> bool:
        if night.stopped or any(b is None or problem.movable[b] for b, *_ in night.obstacles.values()):
            return False
        moves = problem.size[[step.block for step in night.walk.steps]].sum()
        waves = ceil(len(night.serviced) / campaign.at_once)
        return moves <= NEAR_BOUND * least_moves(problem, night) and len(night.waves) <= NEAR_BOUND * waves

    best = _Builder(problem, campaign, _Trial(np.ones(problem.hosts)), effort).run()
    left_out = set(best.obstacles)
    for trial in range(1, round(TRIALS * effort.factor)):
        if is_near_bounds(best) or effort.timer.out_of_time():
            break
        turn, spare = divmod(trial, len(SPARE_MOVES))
        bias = 1 + _NOISE * rng.standard_normal(problem.hosts) * (turn > 0)
        night = _Builder(problem, campaign, _Trial(bias, SPARE_MOVES[spare] * servers, left_out), effort).run()
        left_out.update(night.obstacles)
        best = min(best, night, key=rank)
    return best


def least_moves(problem: Problem, night: Night) -> int:
    """Each server once. And of hosts that only each other can relieve, one is first, whose servers then move again."""
    serviced = np.isin(np.arange(problem.hosts), night.serviced)
    leaving = np.isin(np.arange(problem.blocks), [step.block for step in night.walk.steps])
    again = []
    for row in {each.tobytes(): each for each in problem.allowed[np.unique(problem.kind[leaving])]}.values():
        if not (row & ~serviced).any():
            confined = leaving & ~np.asarray((problem.allowed & ~row).any(axis=1))[problem.kind]
            again.append((int(np.bincount(problem.home, problem.size * confined, problem.hosts)[row].min()), row))
    total, counted = int(problem.size[leaving].sum()), np.zeros(problem.hosts, dtype=bool)
    for count, row in sorted(again, key=lambda each: -each[0]):
        if not (row & counted).any():
            total, counted = total + count, counted | row
    return total


class _Builder:
    def __init__(self, problem: Problem, campaign: Campaign, trial: _Trial, effort: Effort) -> None:
        self.problem, self.campaign, self.timer = problem, campaign, effort.timer
        self.spare_moves, self._urgent = trial.spare_moves, trial.urgent
        self.night = Night(Walk(problem))
        self.walk, self.free = self.night.walk, problem.free(problem.home)
        leaving = campaign.hosts[problem.home] & ~campaign.stays
        self.waiting = campaign.hosts.copy()
        for block in np.flatnonzero(leaving & ~problem.movable).tolist():
            self.night.obstacles[problem.home.item(block)] = Obstacle(block)
        self.waiting[list(self.night.obstacles)] = False
        self.skipped = campaign.hosts & ~self.waiting

        # Room that many servers could use is kept for those that can use no other.
        demand = np.bincount(problem.kind, problem.demand[1] * leaving, len(problem.allowed)) @ problem.allowed
        by_region = np.bincount(
            problem.region[problem.home], problem.demand[1] * leaving, problem.region.max(initial=0) + 1
        )
        self.demand = np.round(_STEPS_OF_DEMAND * demand / np.maximum(by_region[problem.region], 1))
        self.load = np.bincount(problem.home, campaign.reluctance * leaving, problem.hosts) * trial.bias
        self._capacity = np.maximum(problem.capacity[:2], 1)
        self._wave: list[int] = []
        self._wave_ahead: list[int] = []  # the approved hosts that this wave should get
        self._entered: set[int] = set()  # in this wave
        self._failed_alone = np.zeros(problem.hosts, dtype=bool)  # so they must not hold up the others
        self._was_stuck: set[int] = set()
        self._stops = False

    def run(self) -> Night:
        for hosts in self.campaign.approved:
            self._next_wave(partial(self._keep, hosts))
        for stops in sorted({False, bool(self.campaign.may_stop.any())}):
            self._stops = stops
            self._failed_alone[:] = False
            while self.waiting.any() and self._next_wave(self._fill):
                self.timer.report(f"wave {len(self.night.waves)}; {np.count_nonzero(self.waiting)} hosts left")
        return self.night

    def _next_wave(self, fill: Callable[[], object]) -> bool:
        steps, self._wave, self._entered = len(self.walk.steps), [], set()
        fill()
        if self._wave:
            self.night.waves.append((sorted(self._wave), len(self.walk.steps) - steps))
            self.waiting[self._wave] = False
        return bool(self._wave)

    def _keep(self, approved: Sequence[int]) -> None:
        self._wave_ahead = [host for host in approved if self.waiting[host]]
        for host in sorted(approved, key=lambda each: -self.demand[each]):
            if self._may_join(host):
                self._add(host, twice=True)
        self._wave_ahead = []

    def _fill(self) -> None:
        """A region starts with the host that the most servers could use, since those with no other choice need it."""
        region, waiting = self.problem.region, np.flatnonzero(self.waiting)
        keys = self.load, -self.demand, self.load > 0, self._failed_alone
        order = waiting[np.lexsort([key[waiting] for key in keys])].tolist()
        failures, begun = np.zeros(region.max() + 1, dtype=np.int64), set[int]()
        for host in order:
            if self.load[host] and region[host] not in begun and not self._failed_alone[host] and self._may_join(host):
                if (self._is_served(host) and host not in self._urgent) or self._add(host, twice=True):
                    begun.add(region.item(host))
                else:
                    self._failed_alone[host] = True
        for host in _in_turns(order, region):
            if failures[region[host]] < _TRIES_FOR_A_WAVE and self._may_join(host) and self._might_fit(host):
                failures[region[host]] += not self._add(host, twice=False)
        for host in order:
            if (
                self.load[host] <= self.spare_moves
                and failures[region[host]] < 2 * _TRIES_FOR_A_WAVE
                and self._may_join(host)
            ):
                is_added = self._add(host, twice=True)
                failures[region[host]] += not is_added
                self.spare_moves -= self.load[host] * is_added
        for host in order:  # a region in which nothing moves gets no more room by waiting
            is_worth_a_try = not (self._wave and self._failed_alone[host])
            if is_worth_a_try and self._may_join(host) and region[host] not in region[self._wave]:
                self._failed_alone[host] = not self._add(host, twice=True)

    def _is_served(self, host: int) -> bool:
        """Whether each of its blocks may go to some host that is done, or soon is because it is empty."""
        soon = ~self.waiting | (self.load == 0)
        return all((self._reach(block) & soon).any() for block in self._leaving(host))

    def _might_fit(self, host: int) -> bool:
        done = ~self.waiting & (self.problem.region == self.problem.region[host])
        needed = self.problem.demand[:, self._leaving(host)].sum(axis=1)
        return bool((needed <= np.maximum(self.free[:, done], 0).sum(axis=1)).all())

    def _may_join(self, host: int) -> bool:
        is_free = self.waiting[host] and host not in self._wave and host not in self._entered
        return bool(
            is_free and len(self._wave) < self.campaign.at_once and self.campaign.may_be_out([*self._wave, host])
        )

    def _leaving(self, host: int) -> list[int]:
        """Those first that once found no host, then those for which a second move is worst, and then the largest."""
        blocks = [block for block in self.walk.rooms[host].blocks if not self.campaign.stays[block]]
        reluctance, memory = self.campaign.reluctance, self.problem.demand[1]
        return sorted(blocks, key=lambda b: (b not in self._was_stuck, -reluctance.item(b), -memory.item(b), b))

    def _reach(self, block: int) -> Mask:
        row: Mask = self.problem.allowed[self.problem.kind[block]]
        host = self.walk.where[block]
        return row if host == self.problem.plain.home[block] else row & self.campaign.reach(block, host)

    def _add(self, host: int, *, twice: bool) -> bool:
        """Empty the host in this wave, if that can be done. With `twice`, hosts that still wait may take its blocks."""
        walk, kept, out = self.walk, len(self.walk.steps), [*self._wave, host]
        is_open = np.ones(self.problem.hosts, dtype=bool)
        is_open[[*out, *self._wave_ahead]] = False
        leaving, home = self._leaving(host), self.problem.plain.home
        may_stop = dict.fromkeys(b for b in leaving if self._stops and self.campaign.may_stop[b] and home[b] == host)
        stuck = next(
            (block for block in leaving if block not in may_stop and not self._send(block, is_open, twice)), None
        )
        # A server is stopped for lack of a host, never for a limit on moves.
        left = [block for block in may_stop if stuck is None and not self._send(block, is_open, twice)]
        stuck = next((block for block in left if not walk.affords(block)), stuck)
        if stuck is None and self.campaign.keeps_headroom(walk, out):
            self._wave.append(host)
            self.night.stopped += len(left)
            self.night.obstacles.pop(host, None)
            for block, _, target in walk.steps[kept:]:
                if self.waiting[target]:
                    self._entered.add(target)
                    self.load[target] += self.campaign.reluctance[block]
            return True
        self.night.obstacles[host] = Obstacle(None) if stuck is None else self._obstacle(stuck, is_open)
        while len(walk.steps) > kept:
            self._note(*walk.take_back()[1:])
        if stuck is None or not twice or stuck in self._was_stuck or len(self._was_stuck & {*leaving}) >= _REORDERINGS:
            return False
        self._was_stuck.add(stuck)  # the others may have taken the one host that it can use
        return self._add(host, twice=True)

    def _obstacle(self, block: int, is_open: Mask) -> Obstacle:
        return Obstacle(block, not self.walk.affords(block), bool(self._with_room(block, is_open).size))

    def _with_room(self, block: int, is_open: Mask) -> Ints:
        demand = self.problem.demand[:, block, None]
        return np.flatnonzero(self._reach(block) & is_open & ((demand <= self.free) | (demand == 0)).all(axis=0))

    def _send(self, block: int, is_open: Mask, twice: bool) -> bool:
        problem, walk, source = self.problem, self.walk, self.walk.where[block]
        demand, hosts = problem.demand[:, block, None], self._with_room(block, is_open)
        burden = problem.misplaced(np.array(block), hosts)
        hosts, burden = hosts[burden < VIOLATION], burden[burden < VIOLATION]
        fullness = 1 - ((self.free[:2, hosts] - demand[:2]) / self._capacity[:, hosts]).min(axis=0)
        wish = [problem.sites.cost[problem.sites.row[block], hosts]] if problem.sites else []
        # A host that waits is best if it is like this one, so that the move is not one-way.
        unlike = self.waiting[hosts] & (problem.source_class[hosts] != problem.source_class[source])
        order = np.lexsort(
            (fullness, self.demand[hosts], *wish, unlike, self.skipped[hosts], self.waiting[hosts], burden)
        )
        best: tuple[int, int] | None = None
        # To keep a soft group apart is worth a second move. To part it is not.
        bearable = max(0, walk.rooms[source].burden(block, True)) % VIOLATION
        for host in hosts[order[:_TARGETS_EXAMINED]].tolist() if walk.affords(block) else ():
            if self.waiting[host] and (best[0] <= bearable and not self.waiting[best[1]] if best else not twice):
                break
            if walk.admits(block, host):
                crowds = walk.domains is not None and walk.domains.change(block, source, host)[1] > 0
                harm = walk.rooms[host].burden(block, False) + (bearable + SOFT_BREACH) * crowds
                best = (harm, host) if best is None or harm < best[0] else best
                if harm <= 0:
                    break
        if best:
            walk.move(block, best[1])
            self._note(source, best[1])
        return best is not None

    def _note(self, *hosts: int) -> None:
        for host in hosts:
            self.free[:, host] = self.walk.rooms[host].free


def _in_turns(hosts: list[int], region: Ints) -> Iterator[int]:
    """The first host of each region, then the second of each, and so on."""
    turn, seen = {}, Counter[int]()
    for host in hosts:
        turn[host] = seen[region.item(host)]
        seen[region.item(host)] += 1
    return iter(sorted(hosts, key=turn.__getitem__))
