"""Runs a contender in a fresh process, so that its time and memory are its own."""

import gc
import multiprocessing
import os
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple, TypeVar

from ansible_collections.evenkeel.cloud.plugins.module_utils._ansible.shared.runner import OBJECTS_BETWEEN_COLLECTIONS

from .cases import Case
from .contenders import load_contender
from .cost_bound import least_cost
from .judging import Quality, judge
from .trial import Settings

Result = TypeVar("Result")

_RSS_UNITS_IN_A_MB = 1 << (20 if sys.platform == "darwin" else 10)


class Start(NamedTuple):
    hosts: int
    servers: int
    quality: Quality


class Run(NamedTuple):
    quality: Quality
    cpu_seconds: float
    peak_mb: float
    note: str


def survey(case: Case) -> Start:
    return in_own_process(_survey, case)


def measure(case: Case, contender: str, settings: Settings) -> Run:
    return in_own_process(_measure, case, contender, settings)


def bound(case: Case) -> float:
    return in_own_process(_bound, case)


def in_own_process(function: Callable[..., Result], *arguments: object) -> Result:
    """With the garbage collector and BLAS set as a module sets them."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, gc.set_threshold, (OBJECTS_BETWEEN_COLLECTIONS,)) as pool:
        return pool.submit(function, *arguments).result()


def _survey(case: Case) -> Start:
    snapshot, policy = case.load()
    return Start(len(snapshot.hosts), len(snapshot.servers), judge(snapshot, policy, ()))


def _bound(case: Case) -> float:
    return least_cost(*case.load())


def _measure(case: Case, name: str, settings: Settings) -> Run:
    contender = load_contender(name)
    snapshot, policy = case.load()
    started = cpu_seconds()
    answer = contender(snapshot, policy, settings)
    spent = cpu_seconds() - started
    # The system reports only the largest child, so each worker is taken to be as large.
    own, child = (usage.ru_maxrss / _RSS_UNITS_IN_A_MB for usage in _usages())
    return Run(judge(snapshot, policy, answer.moves), spent, own + settings.workers * child, answer.note)


def _usages() -> list[resource.struct_rusage]:
    return [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]


def cpu_seconds() -> float:
    return sum(usage.ru_utime + usage.ru_stime for usage in _usages())


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _RSS_UNITS_IN_A_MB
