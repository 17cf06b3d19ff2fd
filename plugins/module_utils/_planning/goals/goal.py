"""The stages that every goal goes through, and what it says of its result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from ..._checking.replay import Replay
from ..._model.plan import Move, Plan, Unresolved
from ..._policy.balancers import Marking, balancer_of
from ..._policy.context import Context, Refusal
from ..._policy.pools import hosts_past_tolerance
from ..._search.model.problem import Problem
from ..._search.model.result import SearchResult
from ..._search.model.walk import Step, Walk
from ..._search.ordering.priority import best_first
from ..searching import Searcher
from ..stages.cooldown import at_rest
from ..stages.emptying import Emptying
from ..stages.headroom import with_headroom
from ..stages.minimal_repair import by_balancer, cheapest, evenest, minimal_repair, with_relief
from ..stages.pools import within_pools
from ..stages.spares import can_be_emptied
from ..stages.wanted_space import WantedSpace


@dataclass(frozen=True)
class GoalOutcome:
    found: SearchResult
    may_empty: frozenset[str]  # the hosts that count as emptied if the route leaves no server on them
    made_way: frozenset[str]  # the servers that move for failover head-room
    proven: bool  # no plan that the policy allows is better


class Goal:
    """Repairs broken rules, and makes the moves that the policy's balancer asks for.

    That is all of `balance`, `repair` and `drain`, which differ only in their defaults. Another goal overrides the
    public methods in which it differs. A goal never changes once it is made.
    """

    def __init__(self, context: Context) -> None:
        self.context, self.balancer = context, balancer_of(context)

    @cached_property
    def marking(self) -> Marking:
        return self.balancer.mark(self.context) if self.balancer.mark else Marking()

    @cached_property
    def space(self) -> WantedSpace | None:
        return WantedSpace(self.context, wanted) if (wanted := self.context.policy.make_space) else None

    @property
    def empties_hosts(self) -> bool:
        return self.balancer.empties_hosts

    def hosts_to_empty(self) -> Iterable[str]:
        return self.marking.under_used if self.empties_hosts else ()

    def place(self, searcher: Searcher, problem: Problem) -> SearchResult:
        """The main search. Cooldown, room for new servers and failover are laid around it."""
        tolerated = np.zeros(problem.blocks, dtype=bool)
        if self.context.policy.tolerance and self.balancer.follows_costs:
            tolerated = ~searcher.compiled.host_mask(self._past_tolerance | self.marking.over_used)[problem.home]
        free, earlier = at_rest(searcher, problem, tolerated, parts=bool(self.context.policy.part_soft_groups))
        if not self.balancer.roams:
            found = by_balancer(searcher, free, self.marking)
        elif self.marking.relieved:
            found = with_relief(searcher, free, self.marking)
        else:
            found = searcher.search(within_pools(searcher.compiled, free))
        found = _no_worse_than(earlier, found)
        if not (problem.balances or self.empties_hosts or self.context.policy.algorithm == "classic"):
            found = evenest(searcher, found)
        whole = replace(found.problem, allowed=problem.allowed, kind=problem.kind)
        return replace(found, problem=problem if found.problem is free else whole, proven=found.proven and not earlier)

    @cached_property
    def _past_tolerance(self) -> set[str]:
        return hosts_past_tolerance(self.context)

    def empty(self, searcher: Searcher, found: SearchResult, hosts: frozenset[str]) -> SearchResult:
        """Only the servers on these hosts move, and only to the balancer's hosts."""
        problem, mask = found.problem, searcher.compiled.host_mask
        unmoved, idle = found.route.end == problem.home, mask(hosts)[problem.home]
        targets = mask(self.marking.targets | self.marking.under_used)
        problem = problem.narrowed(unmoved & ~idle).narrowed(unmoved & idle, targets)
        return Emptying(searcher, hosts).after(found, problem, fills_empty_hosts=False)

    def pursue(self, searcher: Searcher, resting: Mapping[str, Refusal]) -> GoalOutcome:
        hosts = can_be_emptied(self.context, self.hosts_to_empty())
        rests = searcher.compiled.grouping.sum_of(lambda server: server.id in resting) > 0
        problem, earlier = at_rest(searcher, searcher.compiled.problem, rests, parts=False)
        capacity, compiled, made_way = problem.capacity, searcher.compiled, frozenset[int]()
        if reserved := self.space.reserve(searcher, problem) if self.space and not self.space.guest else None:
            problem, earlier = reserved.problem, reserved.route.steps
            # A host that holds reserved room must stay on.
            hosts -= {host.name for host in compress(compiled.hosts, (capacity != problem.capacity).any(axis=0))}
        if reserved and self.balancer.only_repairs:
            found = reserved.amended(cheapest(searcher, problem, reserved.route))
        else:
            found = _no_worse_than(earlier, self.place(searcher, problem))
        if failover := self.context.policy.failover:
            needed = _no_worse_than(earlier, minimal_repair(searcher, problem)).route
            route, made_way = with_headroom(searcher, Walk(found.problem, found.route.steps), needed)
            found = found.amended(route)
        if hosts:
            found = self.empty(searcher, found, hosts)
        if self.space and self.space.guest:
            # The optional moves may have spent a budget that the room needs more.
            bare = [minimal_repair(searcher, problem)] if problem.budget.size or problem.allowances else []
            found = self.space.on_nodes(searcher, self.space.guest, found, *bare)
        if reserved:  # a server may be parked in room that is to be free only at the end
            found = found.amended(found.route, replace(found.problem, capacity=capacity))
        # Each of these makes a choice, by rule of thumb, on which the search's proof then rests.
        guessed = earlier or self.space or failover or hosts or self.marking.over_used
        servers = frozenset(server.id for block in made_way for server in compiled.blocks[block])
        return GoalOutcome(found, hosts, servers, proven=found.proven and not guessed)

    def steps(self, outcome: GoalOutcome) -> Sequence[Step]:
        """In the order in which they are to run."""
        return best_first(outcome.found.problem, outcome.found.route.steps)

    def finished(self, plan: Plan, outcome: GoalOutcome) -> Plan:
        """With whatever only this goal's plans have."""
        return plan

    def purposes(self, move: Move, outcome: GoalOutcome, end: Replay) -> Iterator[tuple[str, str]]:
        """A code and a reason for each thing that the move does for the goal."""
        if move.source in self.marking.over_used:
            yield "over_used", f"relieves {move.source}, which is over-used"
        if move.server_id in outcome.made_way:
            yield "failover", f"leaves room on {move.source} for the servers of a host that fails"
        if move.source in outcome.may_empty and not end.servers_on[move.source]:
            yield "consolidate", f"empties {move.source}"
        if self.space and self.balancer.only_repairs and self.space.slots_on(end, move.source):
            yield "make_space", f"frees room on {move.source} for new servers"

    def shortfalls(self, plan: Plan, end: Replay, obstacle: Refusal) -> Iterator[Unresolved]:
        """What the plan leaves of the goal, other than broken rules. `obstacle` is the likely cause."""
        cause, slots, spares = obstacle.code, plan.slots, self.context.policy.spare_hosts
        ceilings = {each.code: each for each in end.ceilings}
        for host, code in sorted(self.marking.relieved):
            if end.under_ceiling(ceilings[code], host) < 0:
                why = obstacle.reason if self.marking.targets else "No host is under-used."
                reason = f"{host} stays over {ceilings[code].name}. {why}"
                yield Unresolved(code="over_used", cause=cause, reason=reason, host=host)
        if self.space and slots and slots.after < slots.wanted:
            reason = f"There is room for {slots.after} of the {slots.wanted} servers that make_space asks for."
            if self.space.hosts:
                yield Unresolved(code="make_space", cause=cause, reason=f"{reason} {obstacle.reason}")
            else:
                reason += f" No host could take one even if it were empty{self.space.example_refusal()}."
                yield Unresolved(code="make_space", cause="no_safe_move", reason=reason)
        if self.empties_hosts and len(plan.spare_hosts) < spares:
            reason = f"{len(plan.spare_hosts)} hosts are spare, and spare_hosts asks for {spares}. Power more on."
            yield Unresolved(code="spare_hosts", cause=cause, reason=reason)

    def why_met(self, plan: Plan) -> Refusal | None:
        """For a plan with no moves and nothing unresolved: why the goal wants none, if that is certain."""
        if self.empties_hosts:
            return None
        if plan.balancer and not plan.balancer.over_used:
            return Refusal("none_over_used", "no host has been over-used for long enough")
        if self.balancer.only_repairs:
            return Refusal("well_placed", "the policy asks for nothing more")
        if self.context.policy.tolerance and not self._past_tolerance:
            tolerance = self.context.policy.tolerance
            return Refusal("within_tolerance", f"no two hosts of a pool differ by more than {tolerance:g} points")
        bounds = plan.lower_bounds
        least = {"vcpu_balance": bounds.vcpu_deviation, "memory_balance": bounds.memory_deviation_gib} if bounds else {}
        unbounded = any(plugin.kind == "cost" for plugin in self.context.policy.plugins)  # its costs may be below zero
        if not unbounded and all(cost.before <= (least.get(cost.name) or 0) for cost in plan.costs):
            return Refusal("well_placed", "no move could lower the policy's costs")
        return None


def _no_worse_than(earlier: list[Step], found: SearchResult) -> SearchResult:
    """A search starts afresh, and may miss what an earlier one repaired."""
    if not earlier:
        return found
    return found.amended(min(found.route, Walk(found.problem, earlier).route(), key=lambda each: each.score.hard))
