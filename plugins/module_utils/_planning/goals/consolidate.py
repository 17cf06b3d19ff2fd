"""The goal `consolidate`: as many hosts empty as can be."""

from __future__ import annotations

from collections.abc import Iterable

from ..._search.model.problem import Problem
from ..._search.model.result import SearchResult
from ..searching import Searcher
from ..stages.emptying import Emptying
from ..stages.minimal_repair import minimal_repair
from .goal import Goal


class Consolidate(Goal):
    @property
    def empties_hosts(self) -> bool:
        return True

    def hosts_to_empty(self) -> Iterable[str]:
        return self.context.in_scope

    def place(self, searcher: Searcher, problem: Problem) -> SearchResult:
        return minimal_repair(searcher, problem)

    def empty(self, searcher: Searcher, found: SearchResult, hosts: frozenset[str]) -> SearchResult:
        return Emptying(searcher, hosts).after(found, found.problem, fills_empty_hosts=True)
