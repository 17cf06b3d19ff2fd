"""A plan as a few lines for a job log."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..._model.errors import abridge
from ..._model.plan import Figures, HostChange, HostLoad, LowerBounds, Marks, Plan
from ..formatting import printable, table

_ROWS = 12
_SHOWN_ABOVE = ("vcpu_balance", "memory_balance", "moves", "moved_memory")


def plan_summary(plan: Plan) -> list[str]:
    lines = [_verdict(plan)]
    if plan.before and plan.after:
        names = ("Rule violations", "vCPU deviation", "Memory deviation (GiB)", "Hosts in use")
        bounds = plan.lower_bounds or LowerBounds(repair_moves=0)
        least = ("", _deviation(bounds.vcpu_deviation), _deviation(bounds.memory_deviation_gib), "")
        columns = zip(names, _row(plan.before), _row(plan.after), least, strict=True)
        lines += ["", *table([("", "before", "after", "lower bound"), *columns])]
    if any(cost.name not in _SHOWN_ABOVE for cost in plan.costs):
        costs = [(each.name, f"{each.factor:g}", f"{each.before:g}", f"{each.after:g}") for each in plan.costs]
        lines += ["", *table([("Cost", "factor", "before", "after"), *costs], _ROWS)]
    if goal := list(_goal_lines(plan)):
        lines += ["", *map(printable, goal)]
    if plan.hosts:
        lines += ["", *table([("Host", "servers", "vCPUs", "memory (GiB)"), *map(_host_row, plan.hosts)], _ROWS)]
    if plan.moves:
        rows = [
            (n, m.server_name or m.server_id, m.source, m.target, m.code or "") for n, m in enumerate(plan.moves, 1)
        ]
        lines += ["", *table([("#", "Server", "from", "to", "why"), *rows], _ROWS)]
    if plan.unresolved:
        lines += ["", *table([("Unresolved",), *((each.reason,) for each in plan.unresolved)], _ROWS)]
    if held := Counter(each.code for each in plan.left_in_place):
        lines += ["", f"Left in place: {', '.join(f'{count} {code}' for code, count in held.most_common())}"]
    if one_way := sum(move.one_way for move in plan.moves):
        lines += ["", f"One-way, to a newer hypervisor or a richer CPU: {one_way} of the moves"]
    if plan.moves and plan.unchecked:
        lines += ["", f"Not checked: {', '.join(each.code for each in plan.unchecked)}"]
    return lines


def plan_diff(plan: Plan) -> dict[str, str]:
    """For Ansible's --diff: a line for each host that a move touches."""

    def line(host: HostChange, load: HostLoad) -> str:
        return (
            f"{printable(host.name)}\n  {load.servers} servers, {load.vcpus}/{host.vcpu_capacity} vCPUs, "
            f"{gib(load.memory_mb)}/{gib(host.memory_capacity_mb)} GiB\n"
        )

    leaving: dict[str, list[str]] = {host.name: [] for host in plan.hosts}
    arriving: dict[str, list[str]] = {host.name: [] for host in plan.hosts}
    origins = {move.server_id: move.source for move in reversed(plan.moves)}
    for move in {move.server_id: move for move in plan.moves}.values():
        if origins[move.server_id] != move.target:
            leaving[origins[move.server_id]].append(f"  {printable(move.server_name)} (to {printable(move.target)})\n")
            arriving[move.target].append(
                f"  {printable(move.server_name)} (from {printable(origins[move.server_id])})\n"
            )
    return {
        "before_header": "hosts now",
        "after_header": "hosts after the plan",
        "before": "".join(line(h, h.before) + "".join(leaving[h.name]) for h in plan.hosts),
        "after": "".join(line(h, h.after) + "".join(arriving[h.name]) for h in plan.hosts),
    }


def _goal_lines(plan: Plan) -> Iterator[str]:
    marks = plan.balancer or Marks()
    for title, hosts in (
        ("Over-used", marks.over_used),
        ("Under-used", marks.under_used),
        ("Empty afterwards", plan.emptied_hosts),
        ("Kept as spares", plan.spare_hosts),
    ):
        if hosts:
            yield f"{title}: {abridge(hosts, _ROWS)}"
    if plan.slots:
        yield f"Room for new servers: {plan.slots.before} -> {plan.slots.after}, of {plan.slots.wanted} wanted"
    if plan.load_coverage:
        yield f"Servers measured: {', '.join(f'{share:.0%} for {name}' for name, share in plan.load_coverage.items())}"


def _verdict(plan: Plan) -> str:
    left = f" {len(plan.unresolved)} unresolved." if plan.unresolved else ""
    if not plan.moves:
        return printable(f"No moves. {plan.why_empty.reason}{left}") if plan.why_empty else f"No moves.{left}"
    memory = gib(sum(move.memory_mb or 0 for move in plan.moves))
    return f"{len(plan.moves)} move{'s' * (len(plan.moves) > 1)}, {memory} GiB of memory to copy.{left}"


def _row(figures: Figures) -> tuple[object, ...]:
    deviations = map(_deviation, (figures.vcpu_deviation, figures.memory_deviation_gib))
    return figures.violations, *deviations, figures.hosts_in_use


def _deviation(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _host_row(host: HostChange) -> tuple[str, ...]:
    before, after = host.before, host.after
    return (
        host.name,
        f"{before.servers} -> {after.servers}",
        f"{before.vcpus} -> {after.vcpus} of {host.vcpu_capacity}",
        f"{gib(before.memory_mb)} -> {gib(after.memory_mb)} of {gib(host.memory_capacity_mb)}",
    )


def gib(megabytes: int) -> str:
    return f"{megabytes / 1024:.1f}".removesuffix(".0")
