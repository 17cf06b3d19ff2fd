"""Empties hosts, and weighs that against the spares and the failover head-room that must be left."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._policy.restarts import RestartSearch
from ..._search.large.partition import is_small
from ..._search.model.problem import Mask, Problem
from ..._search.model.result import SearchResult
from ..._search.model.walk import Walk
from ..._search.ordering.routes import pruned
from ..._search.packing.consolidation import consolidate
from ..searching import Searcher
from .minimal_repair import cheapest
from .spares import empty_hosts

_SMALLER_CONSOLIDATIONS = 3
_LARGE_HOSTS_FILLED = 3


class _Candidate(NamedTuple):
    found: SearchResult
    stranded: int
    off: int
    spare: tuple[str, ...]

    @property
    def empty(self) -> int:
        return self.off + len(self.spare)


class Emptying:
    def __init__(self, searcher: Searcher, may_empty: Collection[str]) -> None:
        self._searcher, self._may_empty = searcher, may_empty
        self._policy, self._mask = searcher.context.policy, searcher.compiled.host_mask

    def after(self, found: SearchResult, problem: Problem, *, fills_empty_hosts: bool) -> SearchResult:
        """Goes on from `found`, with the further moves that `problem` allows."""
        among = self._mask(self._may_empty)
        start = self._candidate(found)

        def rank(each: _Candidate) -> tuple[int, int, float]:
            useful = each.off + min(len(each.spare), self._policy.spare_hosts)
            price = float(problem.price[[step.block for step in each.found.route.steps]].sum())
            return max(each.stranded, start.stranded), -useful, -np.inf if each is start else price

        tried = list(self._packings(problem, start, among))
        best = min(start, *tried, key=rank)
        # The search fills no host that is empty, though a large one may do the work of several.
        for host in self._large_and_empty(start, best) if fills_empty_hosts else ():
            among[host] = False
            filled = min(self._packings(problem, start, among), key=rank)
            if rank(filled)[:2] >= rank(best)[:2]:
                break
            best = filled
        return replace(found, stopped_by=tried[-1].found.stopped_by) if best is start else best.found

    def _packings(self, problem: Problem, start: _Candidate, among: Mask) -> Iterator[_Candidate]:
        """The tightest first; then looser ones, while failover would keep some of the emptied hosts on."""
        searcher, rules, most = self._searcher, problem.only_rules(), problem.hosts
        route = Walk(rules, start.found.route.steps).route()
        needed = max(self._policy.spare_hosts, len(start.spare))
        for _ in range(1 + _SMALLER_CONSOLIDATIONS):
            packed = consolidate(rules, route, among, most, searcher.seed, searcher.effort)
            closed = problem.with_limits_of(packed.problem)
            now = self._candidate(packed.amended(cheapest(searcher, closed, packed.route), closed))
            yield now
            wasted = max(now.stranded > start.stranded, len(now.spare) - needed)
            if now.empty <= start.empty or wasted <= 0:
                return
            if now.stranded <= start.stranded and not is_small(problem):  # where another search would take too long
                yield self._given_back(problem, start, now, wasted)
                return
            most = now.empty - start.empty - wasted

    def _given_back(self, problem: Problem, start: _Candidate, now: _Candidate, count: int) -> _Candidate:
        """Without the moves that emptied some of the spares."""
        found, reopened = now.found, [name for name in now.spare if name not in start.spare][:count]
        looser = replace(found.problem, drained=problem.drained | (found.problem.drained & ~self._mask(reopened)))
        steps = pruned(Walk(looser.only_rules(), found.route.steps)).steps
        return self._candidate(found.amended(Walk(looser, steps).route(), looser))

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
        stranded = (
            RestartSearch(cloud.context, cloud.servers_on).count_stranded(set(off)) if self._policy.failover else 0
        )
        return _Candidate(found, stranded, len(off), spare)
