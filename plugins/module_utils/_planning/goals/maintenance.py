"""The goal `maintenance`: every host emptied once, wave by wave."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ..._checking.replay import Replay
from ..._checking.waves import wave_problems
from ..._model.errors import EvenkeelError, abridge
from ..._model.maintenance import Wave
from ..._model.plan import Move, Plan, Unresolved
from ..._policy.context import Refusal
from ..._policy.maintenance import WaveRules
from ..._search.model.result import SearchResult
from ..._search.model.walk import Step
from ..._search.waves import Night, least_moves, plan_waves
from ..searching import Searcher
from ..stages.campaign import campaign_of, evened_out, why_not_emptied
from .goal import Goal, GoalOutcome


@dataclass(frozen=True)
class _Outcome(GoalOutcome):
    waves: tuple[Wave, ...] = ()
    least_moves: int = 0
    unresolved: tuple[Unresolved, ...] = ()


class Maintenance(Goal):
    def pursue(self, searcher: Searcher, resting: Mapping[str, Refusal]) -> GoalOutcome:
        compiled, campaign = searcher.compiled, campaign_of(searcher)
        night = plan_waves(compiled.problem, campaign, searcher.seed, searcher.effort)
        least = least_moves(compiled.problem, night)
        waves, unresolved = tuple(self._waves(searcher, night)), tuple(why_not_emptied(searcher, campaign, night))
        if self.context.shared(WaveRules).settings.even_out:
            for block, _, target in evened_out(searcher, campaign, night):
                night.walk.move(block, target)
        found = SearchResult(compiled.problem, night.walk.route(), "work")
        return _Outcome(found, frozenset(), frozenset(), False, waves, least, unresolved)

    def _waves(self, searcher: Searcher, night: Night) -> Iterator[Wave]:
        compiled, steps, rules = searcher.compiled, iter(night.walk.steps), self.context.shared(WaveRules)
        moved = {step.block for step in night.walk.steps}
        for hosts, count in night.waves:
            staying = (block for host in hosts for block in compiled.problem.at_home[host][0] if block not in moved)
            yield Wave(
                hosts=tuple(compiled.hosts[host].name for host in hosts),
                moves=sum(len(compiled.blocks[step.block]) for step in islice(steps, count)),
                stop=tuple(s.id for block in staying for s in compiled.blocks[block] if not rules.stays_stopped(s)),
            )

    def steps(self, outcome: GoalOutcome) -> Sequence[Step]:
        return outcome.found.route.steps

    def finished(self, plan: Plan, outcome: GoalOutcome) -> Plan:
        if not isinstance(outcome, _Outcome):
            return plan
        plan = replace(
            plan,
            moves=tuple(_with_reasons(plan.moves, outcome.waves)),
            waves=outcome.waves,
            lower_bounds=plan.lower_bounds and replace(plan.lower_bounds, wave_moves=outcome.least_moves),
            unresolved=(*outcome.unresolved, *plan.unresolved),
            warnings=(*plan.warnings, *self._warnings(plan.moves)),
        )
        if problem := next(wave_problems(self.context.shared(Replay), plan), None):
            raise EvenkeelError(f"The search gave an unsafe plan, which is a bug: {problem.reason}. Try another seed.")
        return plan

    def _warnings(self, moves: Sequence[Move]) -> Iterator[str]:
        twice = (self.context.servers[each] for each, count in Counter(m.server_id for m in moves).items() if count > 1)
        if paused := [server.name for server in twice if server.status == "PAUSED"]:
            yield f"{abridge(paused)} must move twice while paused, which can crash QEMU. Unpause or stop it first."

    def why_met(self, plan: Plan) -> Refusal | None:
        return Refusal("nothing_to_empty", "no host that is left to service holds a server that must move")


def _with_reasons(moves: Sequence[Move], waves: Sequence[Wave]) -> Iterator[Move]:
    wave_of, rest = {host: number for number, wave in enumerate(waves, 1) for host in wave.hosts}, iter(moves)
    for number, wave in enumerate(waves, 1):
        for move in islice(rest, wave.moves):
            reason = f"empties {move.source} for wave {number}"
            again = f", and moves again in wave {later}" if (later := wave_of.get(move.target, 0)) > number else ""
            yield replace(move, code="maintenance", reason=reason + again)
    for move in rest:
        yield replace(move, code="balance", reason="evens the cloud out after the last wave")
