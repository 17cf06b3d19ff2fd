"""Empties hosts, and weighs that against the spares and the failover head-room that must be left."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._policy.restarts import Exposure, RestartSearch
from ..._search.large.partition import is_small
from ..._search.model.problem import Mask, Problem
from ..._search.model.result import SearchResult
from ..._search.model.walk import Walk
from ..._search.ordering.routes import pruned
from ..._search.packing.consolidation import consolidate
from ..searching import Searcher
from .headroom import Headroom
from .minimal_repair import cheapest
from .spares import empty_hosts

_LOOSER_PACKINGS = 3
_LARGE_HOSTS_FILLED = 3


class _Candidate(NamedTuple):
    found: SearchResult
    exposure: Exposure
    off: tuple[str, ...]
    spare: tuple[str, ...]

    @property
    def empty(self) -> frozenset[str]:
        return frozenset(self.off + self.spare)


class Emptying:
    """Every candidate that is ranked keeps the head-room of the start, and empties no host in vain."""

    def __init__(self, searcher: Searcher, may_empty: Collection[str]) -> None:
        self._searcher, self._may_empty = searcher, may_empty
        self._policy, self._mask = searcher.context.policy, searcher.compiled.host_mask

    def after(self, found: SearchResult, problem: Problem, *, fills_empty_hosts: bool) -> SearchResult:
        """Goes on from `found`, with the further moves that `problem` allows."""
        among = self._mask(self._may_empty)
        start = self._candidate(found)

        def rank(each: _Candidate) -> tuple[int, float]:
            price = float(problem.price[[step.block for step in each.found.route.steps]].sum())
            return -self._useful(each), -np.inf if each is start else price

        tight = self._packed(problem, start, among, problem.hosts)
        best = min(start, *self._choices(problem, start, tight, among), key=rank)
        # The search fills no host that is empty, though a large one may do the work of several.
        for host in self._large_and_empty(start, best) if fills_empty_hosts else ():
            among[host] = False
            packed = self._packed(problem, start, among, problem.hosts)
            filled = min(self._choices(problem, start, packed, among), key=rank)
            if self._useful(filled) <= self._useful(best):
                break
            best = filled
        return replace(best.found, stopped_by=tight.found.stopped_by) if best is start else best.found

    def _useful(self, candidate: _Candidate) -> int:
        return len(candidate.off) + min(len(candidate.spare), self._policy.spare_hosts)

    def _in_vain(self, start: _Candidate, now: _Candidate) -> Mask:
        """The hosts that were emptied on purpose, but stay on for failover. A repair may empty one by the way."""
        spares = frozenset(now.spare if len(now.spare) > self._policy.spare_hosts else ())
        return self._mask(spares - start.empty) & now.found.problem.drained

    def _is_sound(self, start: _Candidate, now: _Candidate) -> bool:
        return now.exposure.is_within(start.exposure) and not self._in_vain(start, now).any()

    def _packed(self, problem: Problem, start: _Candidate, among: Mask, most: int) -> _Candidate:
        """With no thought of failover."""
        searcher, rules = self._searcher, problem.only_rules()
        route = Walk(rules, start.found.route.steps).route()
        packed = consolidate(rules, route, among, most, searcher.seed, searcher.effort)
        closed = problem.with_limits_of(packed.problem)
        return self._candidate(packed.amended(cheapest(searcher, closed, packed.route), closed))

    def _choices(self, problem: Problem, start: _Candidate, tight: _Candidate, among: Mask) -> list[_Candidate]:
        """If failover needs some of the hosts that the tightest packing empties, others may be the ones to empty."""
        if self._is_sound(start, tight) and len(tight.spare) <= max(self._policy.spare_hosts, len(start.spare)):
            return [self._tidied(start, tight)]
        bases, packed, most = [start, self._given_back(start, tight)], tight, len(tight.empty - start.empty)
        for _ in range(_LOOSER_PACKINGS if is_small(problem) else 0):  # elsewhere they would take too long
            most -= max(1, len(packed.spare) - max(self._policy.spare_hosts, len(start.spare)))
            if most < 1 or self._searcher.effort.timer.out_of_time():
                break
            bases.append(self._given_back(start, packed := self._packed(problem, start, among, most)))
            if bases[-1] is packed:
                break
        distinct = {tuple(each.found.route.steps): each for each in reversed(bases)}.values()
        grown = [self._one_by_one(problem, start, each, tight.found.stopped_by) for each in distinct]
        best = max(grown, key=self._useful)
        # The packer can also make room for the servers of one more host, so the next plan must not be left to do it.
        while is_small(problem) and len(best.empty) < len(tight.empty):
            further = self._given_back(start, self._packed(problem, best, among, 1))
            if self._useful(further) <= self._useful(best):
                break
            grown.append(best := further)
        return [self._tidied(start, each) for each in grown]

    def _given_back(self, start: _Candidate, now: _Candidate) -> _Candidate:
        """Without the moves that emptied hosts in vain. Their servers take room again, so more hosts may follow."""
        while not self._is_sound(start, now):
            found, reopened = now.found, self._in_vain(start, now)
            if not reopened.any() or self._searcher.effort.timer.out_of_time():
                return start
            looser = replace(found.problem, drained=found.problem.drained & ~reopened)
            steps = pruned(Walk(looser.only_rules(), found.route.steps)).steps
            now = self._candidate(found.amended(Walk(looser, steps).route(), looser))
        return now

    def _one_by_one(self, problem: Problem, start: _Candidate, base: _Candidate, stopped_by: str) -> _Candidate:
        """With each further host emptied that failover can do without, the cheapest first."""
        searcher, route = self._searcher, base.found.route
        if searcher.effort.timer.out_of_time():
            return base
        prices = np.bincount(route.end, problem.price * (route.end == problem.home), problem.hosts)
        pinned = np.bincount(route.end, ~problem.movable, problem.hosts) > 0
        hosts = np.flatnonzero(self._mask(set(self._may_empty) - base.empty) & ~pinned).tolist()
        trial = Headroom(searcher, Walk(problem, route.steps), base.off)
        trial.switch_off(sorted(hosts, key=prices.item), self._policy.spare_hosts - len(base.spare))
        if trial.walk.steps == route.steps:
            return base
        empty = self._mask(self._may_empty) & np.array([not room.blocks for room in trial.walk.rooms])
        closed = replace(problem, drained=problem.drained | empty)
        found = SearchResult(closed, Walk(closed, trial.walk.steps).route(), stopped_by)
        now = self._candidate(found)
        if (route := cheapest(searcher, closed, found.route)).steps != found.route.steps:
            cheaper = self._candidate(found.amended(route))
            if self._is_sound(start, cheaper) and self._useful(cheaper) >= self._useful(now):
                return cheaper
        return self._given_back(start, now)

    def _tidied(self, start: _Candidate, now: _Candidate) -> _Candidate:
        """A move that won head-room at the start may be needless once hosts are emptied."""
        found = now.found
        if now is start or not (self._policy.failover and start.found.route.steps):
            return now
        trial = Headroom(self._searcher, Walk(found.problem, found.route.steps), now.off)
        trial.prune()
        if trial.walk.steps == found.route.steps:
            return now
        tidy = self._candidate(found.amended(trial.walk.route()))
        return tidy if self._is_sound(start, tidy) and self._useful(tidy) >= self._useful(now) else now

    def _large_and_empty(self, start: _Candidate, best: _Candidate) -> list[int]:
        """The largest first, of the hosts that were empty and are larger than one that stays in use."""
        problem, among = start.found.problem, self._mask(self._may_empty)
        was_used, is_used = (np.bincount(s.found.route.end, minlength=problem.hosts) > 0 for s in (start, best))
        if np.count_nonzero(among & is_used) < 2:
            return []
        sizes = problem.capacity[:2]
        larger = (sizes > sizes[:, among & is_used].min(axis=1, keepdims=True)).any(axis=0)
        hosts = np.flatnonzero(larger & among & ~was_used & problem.allowed.any(axis=0))
        most = _LARGE_HOSTS_FILLED if is_small(problem) else 0
        return sorted(hosts.tolist(), key=lambda host: (-sizes.item(1, host), -sizes.item(0, host)))[:most]

    def _candidate(self, found: SearchResult) -> _Candidate:
        cloud = self._searcher.cloud_after(found.route.steps)
        off, spare = empty_hosts(cloud, self._may_empty)
        if not self._policy.failover:
            return _Candidate(found, Exposure(0, 0, 0), off, spare)
        self._searcher.effort.timer.report(f"failover: {len(off)} hosts could be switched off")
        return _Candidate(
            found, RestartSearch(cloud.context, cloud.servers_on, cloud.numa_shares).exposure(off), off, spare
        )
