"""What a plan leaves of its goal, other than broken rules."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.plan import Slots, Unresolved
from ..goals.goal import Goals
from ..stages.spares import EmptyHosts, empties_hosts
from .unresolved import UnresolvedViolations


def shortfalls(
    left: UnresolvedViolations, goals: Goals, slots: Slots | None, empty: EmptyHosts
) -> Iterator[Unresolved]:
    cloud, policy, marking = left.cloud, left.context.policy, goals.marking
    cause, why = left.spent_limit or ("no_safe_move", "No safe way was found.")
    if gap := next((each for each in goals.resting.values() if each.code == "min_gap"), None):
        why += f" Servers are resting, as {gap.reason}."
    ceilings = {each.code: each for each in cloud.ceilings}
    for host, code in sorted(marking.relieved):
        if cloud.under_ceiling(ceilings[code], host) < 0:
            no_target = "No host is under-used." if not marking.targets else why
            reason = f"{host} stays over {ceilings[code].name}. {no_target}"
            yield Unresolved(code="over_used", cause=cause, reason=reason, host=host)
    if slots and slots.after < slots.wanted:
        reason = f"There is room for {slots.after} of the {slots.wanted} servers that make_space asks for."
        if goals.space and not goals.space.hosts:
            reason += f" No host could take one even if it were empty{goals.space.example_refusal()}."
            yield Unresolved(code="make_space", cause="no_safe_move", reason=reason)
        else:
            yield Unresolved(code="make_space", cause=cause, reason=f"{reason} {why}")
    if empties_hosts(left.context) and len(empty.spare) < policy.spare_hosts:
        reason = f"{len(empty.spare)} hosts are spare, and spare_hosts asks for {policy.spare_hosts}. Power more on."
        yield Unresolved(code="spare_hosts", cause=cause, reason=reason)
