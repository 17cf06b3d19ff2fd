"""What the operator should know of a policy that does less than it seems to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.errors import abridge, counted
from ..._model.plan import Move
from ..._policy.balancers import ceilings_of
from ..._policy.budgets import project_limits
from ..._policy.ceilings import Ceiling
from ..._policy.context import Context
from ..._policy.costs.definition import CostFunction
from ..._policy.costs.registry import COSTS
from ..._policy.filters.definition import Filter
from ..._policy.filters.masks import FilterMasks
from ..._policy.host_config import contradictions
from ..._policy.kubernetes import unheeded, unmet_budgets
from ..._policy.scope import idle_exclusions
from ..._policy.unchecked import undeclared_storage
from ..goals.goal import Goal


def load_coverage(context: Context) -> dict[str, float]:
    """For each measured figure that the policy uses, the share of the running servers in scope that have it."""
    readers: list[CostFunction | Ceiling | Filter] = [each for each in COSTS if context.policy.factor(each.name)]
    readers += [*context.shared(ceilings_of), *context.shared(FilterMasks).filters]
    used = {each.measures for each in readers if each.measures}
    coverage = context.use.coverage([s for s in context.snapshot.servers if s.host in context.in_scope]) if used else {}
    return {figure: int(share * 1000) / 1000 for figure, share in coverage.items() if figure in used}


def policy_warnings(context: Context, goal: Goal, moves: Sequence[Move]) -> Iterator[str]:
    # The one thing unchecked that can do harm. A snapshot that was written by hand has no disks to lose.
    if context.snapshot.compute_api_version and (note := undeclared_storage(context, moves)):
        yield note.reason
    yield from filter(None, [hosts_down(context)])
    yield from contradictions(context.snapshot, context.policy.nova, context.storage_of)
    yield from _of_rules(context)
    yield from (*unheeded(context), *unmet_budgets(context))
    yield from idle_exclusions(context.snapshot, context.policy.exclude)
    if context.policy.project_max_moves:
        owners = {server.project_id for server in context.snapshot.servers}
        if idle := [str(project) for project in project_limits(context) if project not in owners]:
            yield f"project_max_moves: no server belongs to {abridge(idle)}."
    if context.policy.spare_hosts and not goal.empties_hosts:
        yield "spare_hosts does nothing, since the policy empties no hosts. It is for consolidate and power_saving."
    if context.policy.nova.skip_cpu_compare_on_dest and not context.policy.nova.one_cpu_baseline:
        yield (
            "nova.skip_cpu_compare_on_dest lets the plan move a server to a CPU that lacks features of its present "
            "one. In nova.conf that option only leaves the check to libvirt, which can still fail the move. Take the "
            "key out. If every guest has one CPU model from cpu_models, set nova.one_cpu_baseline instead."
        )
    if context.policy.factor("disk_balance") and not any("DISK_GB" in h.resources for h in context.snapshot.hosts):
        yield "The cost disk_balance does nothing: no host has a DISK_GB inventory of its own."
    yield from _of_load(context)


def hosts_down(context: Context) -> str | None:
    down = {name for name in context.in_scope if not context.hosts[name].up}
    if not (held := [server.host for server in context.snapshot.servers if server.host in down] if down else []):
        return None
    return (
        f"No plan can move the {counted(len(held), 'server')} on hosts that are down: {abridge(sorted(set(held)))}. "
        "The playbook audit says whether they could restart."
    )


def _of_rules(context: Context) -> Iterator[str]:
    for rule, servers, others in context.rulebook.selections:
        if not servers or not (others or rule.others is None):
            side = rule.others if servers else rule.servers
            fault = "matches the whole name of no server" if isinstance(side, str) else "selects no server"
            yield f"The rule '{rule.label}' does nothing: '{side}' {fault}."
    for rule, earlier, places in context.relations.overrides():
        names = " and ".join(context.everyone[place].name for place in places)
        yield (
            f"The rule '{rule.label}' does not hold for some servers, such as {names}, because the earlier rule "
            f"'{earlier.label}' decides for them. If you did not mean that, narrow one rule, or change their order."
        )
    for label, domain_of in {g.rule.label: g.domain_of for g in context.rulebook.spreads if not g.cluster}.items():
        if outside := sorted(context.in_scope - domain_of.keys()):
            yield f"The rule '{label}' does not count the servers on {abridge(outside)}, which it puts in no domain."


def _of_load(context: Context) -> Iterator[str]:
    load, coverage = context.snapshot.load, load_coverage(context)
    for figure, share in coverage.items():
        if share < 1:
            instead = "is not known" if figure == "cpu_steal" else "is taken from their allocation"
            yield f"{share:.0%} of the servers have a measured figure for {figure}. That of the others {instead}."
    if context.policy.factor("traffic") and not (load and load.traffic):
        yield "The cost traffic does nothing: the snapshot holds no traffic between servers."
    limits = context.policy.thresholds.pressure_limits
    hosts = list(filter(context.takes_servers, context.snapshot.hosts))
    for figure in limits:
        if unknown := [host.name for host in hosts if context.use.pressure(host, figure) is None]:
            yield f"max_{figure} does nothing on {abridge(unknown)}: the snapshot holds no {figure} for them."
    if load and not (coverage or limits or context.policy.factor("traffic") or context.policy.plugins):
        yield "The snapshot holds measured load, which the policy does not use. Add a preset, or cpu_load_balance."
