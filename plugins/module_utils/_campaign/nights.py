"""What is left of a campaign on fresh facts: the earlier plan if it still holds, or else a new one like it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from .._checking.plan_check import check_plan
from .._model.plan import Plan
from .._model.policy import Policy
from .._model.snapshot import Snapshot
from .._policy.context import Context
from .._policy.kubernetes import clusters_for
from .state import settings_of

_DISABLED = "COMPUTE_STATUS_DISABLED"


def back_in_service(snapshot: Snapshot, disabled: Collection[str], rebooting: Collection[str]) -> Snapshot:
    """Later waves count on the hosts that the campaign itself has taken out."""
    hosts = (
        replace(host, enabled=True, traits=tuple(each for each in host.traits if each != _DISABLED))
        if host.name in disabled
        else host
        for host in snapshot.hosts
    )
    return replace(snapshot, hosts=tuple(replace(h, up=True) if h.name in rebooting else h for h in hosts))


def rest_of_night(
    snapshot: Snapshot,
    policy: Policy,
    earlier: Plan | None,
    done: Collection[str],
    out: Collection[str],
    effort: float = 1.0,
    progress: Callable[[str], None] = lambda line: None,
) -> Plan:
    """The hosts in `out` are out of service already, and go first."""
    # Late, since most steps of a wave do not plan, and a module compiles all that it imports.
    from .._planning.planner import hypervisors_for, make_plan
    from .._search.model.effort import Effort, Timer

    if earlier and not snapshot.kubernetes:  # as for `apply`, the approved plan's clusters stand in
        snapshot = snapshot.with_clusters(earlier.kubernetes)
    settings = settings_of(policy)
    finished = {*settings.done, *done}
    approved = [wave.hosts for wave in earlier.waves] if earlier else settings.waves
    waves = [left for hosts in approved if (left := tuple(host for host in hosts if host not in finished))]
    if out and not (waves and set(out) <= set(waves[0])):
        waves.insert(0, tuple(out))
    policy = replace(policy, maintenance=replace(settings, done=tuple(sorted(finished)), waves=tuple(waves)))
    if earlier and (kept := _still_good(snapshot, policy, earlier, finished)):
        context = Context(snapshot, policy)
        return replace(kept, hypervisors=hypervisors_for(context, kept.moves), kubernetes=clusters_for(context))
    return make_plan(snapshot, policy, effort=Effort(effort, timer=Timer(progress=progress)))


def first_wave(plan: Plan, snapshot: Snapshot) -> Plan:
    """Its moves as a plan of their own. With no wave left, they are those that even the cloud out."""
    moves = plan.moves[: plan.waves[0].moves] if plan.waves else plan.moves
    alone = Plan(
        created_at=snapshot.taken_at, cloud=snapshot.cloud, policy=plan.policy, moves=moves, kubernetes=plan.kubernetes
    )
    check = check_plan(snapshot, alone)
    return replace(
        alone, before=check.before, after=check.after, unchecked=plan.unchecked, hypervisors=plan.hypervisors
    )


def _still_good(snapshot: Snapshot, policy: Policy, earlier: Plan, finished: set[str]) -> Plan | None:
    """A host that the earlier plan left out may be possible by now, so such a plan is never kept."""
    over = [wave for wave in earlier.waves if finished.issuperset(wave.hosts)]
    waves, moves = earlier.waves[len(over) :], earlier.moves[sum(wave.moves for wave in over) :]
    if not waves or tuple(wave.hosts for wave in waves) != settings_of(policy).waves:
        return None
    context = Context(snapshot, policy)
    if {host for wave in waves for host in wave.hosts} != context.to_service:
        return None
    if not all(context.hosts[host].up for host in context.to_service):
        return None
    if any(move.server_id in policy.failed_targets.get(move.target, ()) for move in moves):
        return None
    verdicts = earlier.policy.verdicts if earlier.policy else None
    kept = replace(earlier, policy=replace(policy, verdicts=verdicts), waves=waves, moves=moves)
    check = check_plan(snapshot, kept)
    if check.problems:
        return None
    bounds = None if over else earlier.lower_bounds
    return replace(kept, created_at=snapshot.taken_at, before=check.before, after=check.after, lower_bounds=bounds)
