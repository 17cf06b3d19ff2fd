"""Searches a large cloud. Each round deals the hosts into parts anew, searches each part, and orders the whole."""

from __future__ import annotations

import math
import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import cycle
from multiprocessing.connection import Connection
from operator import attrgetter

import numpy as np

from ..genetic.memetic import Evolution
from ..genetic.operators import join_partners
from ..local.improver import Improver
from ..model.balance import Balance
from ..model.effort import Timer
from ..model.fitness import score_population
from ..model.problem import Ints, Problem, Score
from ..model.walk import Route, Walk
from ..ordering.routes import route_towards
from ..ordering.safe_steps import legal_end
from .partition import PART_BLOCKS, PART_HOSTS, alike_parts, blocks_of_part, linked_parts
from .settling import settled

GROWTH = 0.65  # the work budget grows by this power of the number of parts
FIRST_SHARE = 0.5
LEAST_PART_WORK = 120
STALL_ROUNDS = 2
_SETTLING_SHARE = 0.6
_LEAST_BLOCKS_IN_A_PART = 100  # so that the work grows with what can move
_LOW_PRICE = 0.6
_LEAST_PARTS = 0.25
_BLOCKS_ORDERED_IN_A_UNIT = 12
MIN_PARTS_FOR_WORKERS = 8

_score = attrgetter("score")


@dataclass(frozen=True)
class _Task:
    hosts: Ints
    blocks: Ints
    budget: Ints
    allowance: Ints
    seed: int


@dataclass(frozen=True)
class _Round:
    """Parts are searched against the placement at the round's start, so their order and their cores do not matter."""

    whole: Problem
    placement: Ints
    work: float
    is_first: bool
    timer: Timer

    def search(self, task: _Task) -> tuple[Ints, float]:
        """The hosts of the task's blocks, and the work done."""
        unchanged = self.placement[task.blocks]
        hopeless = not self.whole.movable[task.blocks].any() or not task.budget.all()
        if hopeless or len(task.blocks) > 5 * PART_BLOCKS or self.timer.out_of_time():
            return unchanged, 1.0
        part = self.whole.part(task.hosts, task.blocks, self.placement)
        allowances = part.allowances and replace(part.allowances, limit=task.allowance)
        part = replace(part, budget=task.budget, allowances=allowances)
        if self.is_first:
            part = _as_a_sample(part)
        start = np.searchsorted(task.hosts, unchanged)
        improver = Improver(part, np.random.default_rng(task.seed), self.timer)
        Evolution(improver, self.work, lambda route: False, quiet=True).run(start)
        hard, cost = score_population(part, start[None])
        if not self.is_first and improver.best.score >= Score(hard.item(), cost.item()):
            return unchanged, improver.work
        end, outside = improver.best.end, len(task.hosts)
        return np.where(end == outside, self.whole.home[task.blocks], task.hosts[end % outside]), improver.work


def _as_a_sample(part: Problem) -> Problem:
    """The other parts are about to even out too, so this one is scored as if all were like it."""
    balances = [
        Balance.of(each.name, each.factor * share, each.load, each.base, each.scale, each.pool)
        for each in part.balances
        if (share := np.count_nonzero(each.scale) / each.count)
    ]
    return replace(part, balances=balances)


def _allowance(problem: Problem, placement: Ints, blocks: Ints, turn: int, parts: int) -> Ints:
    """By project: what a part's blocks have spent, and the part's share of what is left."""
    if not (limits := problem.allowances):
        return np.zeros(0, dtype=np.int64)
    moved, own = placement != problem.home, np.zeros(problem.blocks, dtype=bool)
    own[blocks] = moved[blocks]
    spare = np.maximum(limits.limit - limits.spent_by(moved), 0)
    return np.asarray(limits.spent_by(own) + (spare + (turn + np.arange(len(spare))) % parts) // parts)


def _serve(current: _Round, tasks: list[_Task], writer: Connection, readers: list[Connection]) -> None:
    for reader in readers:
        reader.close()  # or this process would wait for ever to write to a parent that has died
    current.timer.progress = lambda line: None
    for task in tasks:
        writer.send(current.search(task))


def _results(current: _Round, tasks: list[_Task], workers: int) -> Iterator[tuple[Ints, float]]:
    """Workers are forked, since the round is too large to send. A pool would hang if the system killed one."""
    if workers < 2 or len(tasks) < MIN_PARTS_FOR_WORKERS:
        yield from map(current.search, tasks)
        return
    context, workers = multiprocessing.get_context("fork"), min(workers, len(tasks))
    readers: list[Connection] = []
    with ExitStack() as cleanup:
        for number in range(workers):
            reader, writer = context.Pipe(duplex=False)
            readers.append(cleanup.enter_context(reader))
            with writer, suppress(OSError):
                process = context.Process(target=_serve, args=(current, tasks[number::workers], writer, readers))
                process.start()
                cleanup.callback(process.join)
                cleanup.callback(process.kill)
        for task, reader in zip(tasks, cycle(readers)):
            try:
                yield reader.recv()
            except (EOFError, OSError):  # the worker died, or never started
                yield current.search(task)


class Rounds:
    """`run` leaves the best plan in `best`."""

    def __init__(self, problem: Problem, rng: np.random.Generator, timer: Timer, workers: int) -> None:
        self.problem, self.rng, self.timer, self.workers = problem, rng, timer, workers
        timer.report("making a first plan")
        self.best = Walk(problem).route()
        self.count, self.history = 0, list[Score]()
        self._work_left = 0.0
        # Where hosts hold so many blocks, a part has only a sample of them, and moves between parts matter more.
        self._is_crowded = problem.blocks > 2 * PART_BLOCKS / PART_HOSTS * problem.hosts

    def run(self, work: float, is_unbeatable: Callable[[Route], bool]) -> str:
        """`work` is the budget for a cloud of one part. Returns why it stopped."""
        problem, stalled = self.problem, 0
        parts = min(problem.hosts / PART_HOSTS, np.count_nonzero(problem.movable) / _LEAST_BLOCKS_IN_A_PART)
        self._work_left = work * max(parts, _LEAST_PARTS) ** GROWTH
        self._begin()
        placement = self.best.end
        # A tight budget is best spent where the first plan spent it. Otherwise the parts start afresh.
        is_loose = (problem.spent_on(placement) < 0.8 * problem.budget).all() and not problem.allowances
        if is_loose and not (self._is_crowded or is_unbeatable(self.best) or self.timer.out_of_time()):
            alike = alike_parts(problem, joined := join_partners(problem, problem.home), self.rng)
            each = max(LEAST_PART_WORK, self._work_left * FIRST_SHARE / len(alike))
            placement = self._round(_Round(problem, joined, each, True, self.timer), alike)
        while not is_unbeatable(self.best):
            if stalled >= STALL_ROUNDS or self._work_left <= 0 or self.timer.out_of_time():
                return "stall" if stalled >= STALL_ROUNDS else "work"
            before, linked = self.best.score, linked_parts(problem, placement, self.rng)
            affordable = self.rng.permutation(len(linked))[: 1 + math.ceil(self._work_left / LEAST_PART_WORK)]
            current = _Round(problem, placement, LEAST_PART_WORK, False, self.timer)
            placement = self._round(current, [linked[each] for each in affordable])
            stalled = 0 if self.best.score < before else stalled + 1
            if stalled:
                placement = self.best.end
        return "bound"

    def _begin(self) -> None:
        """Rules come first, by safe steps. A crowded cloud is then better evened out by its end state."""
        problem, out_of_time = self.problem, self.timer.out_of_time
        if problem.start is not None:
            self.best = min(
                route_towards(problem, problem.start, out_of_time), self._settled(problem.start), key=_score
            )
        elif self._is_crowded and problem.has_soft_costs and not problem.budget.size:
            repair = route_towards(problem.only_rules(), problem.home, out_of_time)
            evened = self._settled(repair.end, by_bulk=len(problem.balances) > 1)
            # While moves are cheap, ways open to placements that are better at the true price too.
            bolder = self._settled(self._settled_end(replace(problem, price=problem.price * _LOW_PRICE), evened.end))
            self.best = min(Walk(problem, repair.steps).route(), evened, bolder, key=_score)
        else:
            self.best = route_towards(problem, problem.home, out_of_time)
        self.history.append(self.best.score)

    def _settled(self, wanted: Ints, *, by_bulk: bool = False) -> Route:
        wanted = self._settled_end(self.problem, wanted, by_bulk=by_bulk)
        return route_towards(self.problem, wanted, self.timer.out_of_time)

    def _settled_end(self, problem: Problem, wanted: Ints, *, by_bulk: bool = False) -> Ints:
        wanted, share = np.array(legal_end(problem, wanted)), _SETTLING_SHARE * self._work_left * self._is_crowded
        wanted, work = settled(problem, wanted, share, self.timer.out_of_time, by_bulk=by_bulk)
        self._work_left -= work
        return wanted

    def _round(self, current: _Round, parts: list[Ints]) -> Ints:
        problem, placement = self.problem, current.placement
        self.count += 1
        spare = np.maximum(problem.budget - problem.spent_on(placement), 0)
        # Shares too small to buy a move would be wasted, so a few parts get all that is spare.
        sharers = int(
            np.clip((spare // np.maximum(problem.spend.mean(axis=1), 1)).min(initial=len(parts)), 1, len(parts))
        )
        tasks = []
        for number, hosts in enumerate(parts):
            blocks = blocks_of_part(problem, placement, hosts, self.rng)
            spent = problem.spend[:, blocks] @ (placement[blocks] != problem.home[blocks])
            share = (spare + number) // sharers if number < sharers else 0
            allowance = _allowance(problem, placement, blocks, number + self.count, len(parts))
            tasks.append(_Task(hosts, blocks, spent + share, allowance, int(self.rng.integers(2**32))))
        wanted = placement.copy()
        for number, (hosts, work) in enumerate(_results(current, tasks, self.workers)):
            wanted[tasks[number].blocks] = hosts
            self._work_left -= work
            self.timer.report(
                f"round {self.count}, part {number + 1} of {len(tasks)}; best cost {self.best.score.cost:.0f}"
            )
        self.timer.out_of_time()  # a worker that ran out of time noted it only in its own copy of the timer
        route = self._settled(wanted) if self._is_crowded else route_towards(problem, wanted, self.timer.out_of_time)
        self._work_left -= min(problem.blocks, PART_BLOCKS * len(parts)) / _BLOCKS_ORDERED_IN_A_UNIT
        self.best = min(self.best, route, key=_score)
        self.history.append(self.best.score)
        return route.end
