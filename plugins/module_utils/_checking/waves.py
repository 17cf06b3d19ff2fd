"""Whether each wave of a plan finds its hosts empty."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from .._model.errors import abridge
from .._model.maintenance import Wave
from .._model.plan import Plan
from .._model.result import FailedCheck
from .._policy.maintenance import WaveRules
from .replay import Replay


def wave_problems(start: Replay, plan: Plan) -> Iterator[FailedCheck]:
    """Whether the moves themselves are safe is for `run_moves` to say."""
    cloud, moves, serviced = start.copy(), enumerate(plan.moves, 1), set[str]()
    for number, wave in enumerate(plan.waves, 1):
        for step, move in islice(moves, wave.moves):
            if move.target in wave.hosts:
                reason = f"move {step}: {move.target} is in wave {number}, which the move belongs to"
                yield FailedCheck(code="target_in_wave", reason=reason, step=step, server_id=move.server_id)
            cloud.apply(move)
        for code, why in _faults(cloud, wave, serviced):
            yield FailedCheck(code=code, reason=f"wave {number} {why}")
        serviced.update(wave.hosts)


def _faults(cloud: Replay, wave: Wave, serviced: set[str]) -> Iterator[tuple[str, str]]:
    if unknown := [host for host in wave.hosts if host not in cloud.servers_on]:
        yield "wave_hosts", f"has {abridge(unknown)}, which the cloud does not have"
        return
    rules = cloud.context.shared(WaveRules)
    if again := sorted(serviced.intersection(wave.hosts)):
        yield "wave_hosts", f"has {abridge(again)}, which an earlier wave has too"
    if cloud.context.policy.maintenance and (why := rules.objection(wave.hosts)):
        yield "wave_hosts", why
    for host in wave.hosts:
        staying = (each for each in cloud.servers_on[host].values() if not rules.stays_stopped(each))
        if left := [each.name for each in staying if not (each.id in wave.stop and rules.may_stop(each))]:
            yield "not_empty", f"leaves {abridge(left)} on {host}"
