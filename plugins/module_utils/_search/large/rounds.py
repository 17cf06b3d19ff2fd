"""Searches a large cloud. Each round deals the hosts into parts anew, searches each part, and orders the whole."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import cycle
from multiprocessing.connection import Connection

import numpy as np

from ..genetic.memetic import Evolution
from ..genetic.operators import join_partners
from ..local.improver import Improver
from ..model.effort import Timer
from ..model.fitness import score_population
from ..model.problem import Ints, Problem, Score
from ..model.walk import Route
from ..ordering.routes import route_towards
from .partition import PART_BLOCKS, alike_parts, blocks_of_part, linked_parts

GROWTH = 0.65  # the work budget grows by this power of the number of parts
FIRST_SHARE = 0.5
LEAST_PART_WORK = 120
STALL_ROUNDS = 2
_BLOCKS_ORDERED_IN_A_UNIT = 12
MIN_PARTS_FOR_WORKERS = 8


@dataclass(frozen=True)
class _Task:
    hosts: Ints
    blocks: Ints
    budget: Ints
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
        part = replace(self.whole.part(task.hosts, task.blocks, self.placement), budget=task.budget)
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
        replace(each, factor=each.factor * share, rest=(0, 0.0, 0.0))
        for each in part.balances
        if (share := np.count_nonzero(each.scale) / each.count)
    ]
    return replace(part, balances=balances)


def _serve(current: _Round, tasks: list[_Task], writer: Connection, readers: list[Connection]) -> None:
    for reader in readers:
        reader.close()  # or this process would wait for ever to write to a parent that has died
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
        self.best = route_towards(problem, problem.home, timer.out_of_time)
        self.count, self.history = 0, [self.best.score]
        self._work_left = 0.0

    def run(self, work: float, is_unbeatable: Callable[[Route], bool]) -> str:
        """`work` is the budget for a cloud of one part. Returns why it stopped."""
        problem, placement, stalled = self.problem, self.best.end, 0
        joined = join_partners(problem, problem.home)
        parts = alike_parts(problem, joined, self.rng)
        self._work_left = work * len(parts) ** GROWTH
        # A tight budget is best spent where the greedy plan spent it. Otherwise the parts start afresh.
        if not is_unbeatable(self.best) and (problem.spent_on(placement) < 0.8 * problem.budget).all():
            each = max(LEAST_PART_WORK, self._work_left * FIRST_SHARE / len(parts))
            placement = self._round(_Round(problem, joined, each, True, self.timer), parts)
        while not is_unbeatable(self.best):
            if stalled >= STALL_ROUNDS or self._work_left <= 0 or self.timer.out_of_time():
                return "stall" if stalled >= STALL_ROUNDS else "work"
            before, parts = self.best.score, linked_parts(problem, placement, self.rng)
            placement = self._round(_Round(problem, placement, LEAST_PART_WORK, False, self.timer), parts)
            stalled = 0 if self.best.score < before else stalled + 1
            if stalled:
                placement = self.best.end
        return "bound"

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
            tasks.append(_Task(hosts, blocks, spent + share, int(self.rng.integers(2**32))))
        wanted = placement.copy()
        for number, (hosts, work) in enumerate(_results(current, tasks, self.workers)):
            wanted[tasks[number].blocks] = hosts
            self._work_left -= work
            self.timer.report(
                f"round {self.count}, part {number + 1} of {len(tasks)}; best cost {self.best.score.cost:.0f}"
            )
        self.timer.out_of_time()  # a worker that ran out of time noted it only in its own copy of the timer
        route = route_towards(problem, wanted, self.timer.out_of_time)
        self._work_left -= problem.blocks / _BLOCKS_ORDERED_IN_A_UNIT
        self.best = min(self.best, route, key=lambda each: each.score)
        self.history.append(self.best.score)
        return route.end
