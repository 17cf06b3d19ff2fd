"""Chooses and chains the searches that a policy's goal, balancer and head-room ask for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

from ..._policy.balancers import mark_hosts
from ..._policy.budgets import project_limits
from ..._policy.context import Refusal
from ..._search.model.outcome import Pursuit
from ..._search.model.problem import Problem
from ..._search.model.walk import Step, Walk
from ..._search.packing.space import make_space
from ..searching import Searcher
from ..stages.cooldown import at_rest
from ..stages.emptying import Emptying
from ..stages.headroom import with_headroom
from ..stages.minimal_repair import by_balancer, cheapest, minimal_repair
from ..stages.project_limits import within_limits
from ..stages.spares import candidates, empties_hosts
from ..stages.wanted_space import WantedSpace


class Goals:
    def __init__(self, searcher: Searcher, resting: Mapping[str, Refusal]) -> None:
        self._searcher, self.resting = searcher, resting
        self._compiled, self._policy = searcher.compiled, searcher.context.policy
        self.marking = mark_hosts(searcher.context)
        self.space = WantedSpace(searcher.context, self._policy.make_space) if self._policy.make_space else None
        self._candidates = candidates(searcher.context, self.marking) if empties_hosts(searcher.context) else set()
        self.may_empty = self._candidates
        self.made_way: set[int] = set()  # the blocks that move for failover head-room

    def pursue(self) -> Pursuit:
        by_host = bool(self.space or self._candidates or self.marking.relieved)
        return within_limits(self._compiled, project_limits(self._searcher.context), self._pursue, by_host=by_host)

    def _pursue(self, problem: Problem) -> Pursuit:
        problem, earlier = at_rest(self._searcher, problem, self.resting)
        capacity = problem.capacity
        if self.space:
            made = self._with_space(problem, self.space)
            problem, earlier = made.problem, made.route.steps
        if self.space and self._policy.balancer == "none":
            found = made._replace(route=cheapest(self._searcher, problem, made.route))
        else:
            found = self._no_worse_than(earlier, self._placed(problem))
        if self._policy.failover:
            needed = self._no_worse_than(earlier, minimal_repair(self._searcher, problem)).route
            route, self.made_way = with_headroom(self._searcher, Walk(found.problem, found.route.steps), needed)
            found = found._replace(route=route)
        found = Emptying(self._searcher, self.marking, self.may_empty).after(found) if self.may_empty else found
        # A server may be parked in room that is to be free only at the end.
        return found._replace(problem=replace(found.problem, capacity=capacity)) if self.space else found

    def _placed(self, problem: Problem) -> Pursuit:
        if self._policy.balancer == "whole_cloud" and self._policy.goal != "consolidate":
            return Pursuit(problem, *self._searcher.search(problem))
        return by_balancer(self._searcher, problem, self.marking)

    def _no_worse_than(self, earlier: list[Step], found: Pursuit) -> Pursuit:
        """A search starts afresh, and may miss what an earlier one mended."""
        if not earlier:
            return found
        return found._replace(route=min(found.route, Walk(found.problem, earlier).route(), key=lambda r: r.score.hard))

    def _with_space(self, problem: Problem, space: WantedSpace) -> Pursuit:
        searcher, rules = self._searcher, problem.only_rules()
        start, hosts = searcher.search(rules).route, self._compiled.host_mask(space.hosts)
        made = make_space(rules, start, space.size(self._compiled), hosts, space.count, searcher.seed, searcher.effort)
        reserved = problem.with_limits_of(made.problem)
        # A host that holds reserved room must stay on.
        holding = (problem.capacity != reserved.capacity).any(axis=0)
        self.may_empty = self._candidates - {host.name for host in compress(self._compiled.hosts, holding)}
        return made._replace(problem=reserved)
