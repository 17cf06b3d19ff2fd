"""A plan as a few lines for a job log."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ..._model.errors import abridge, counted
from ..._model.plan import Figures, HostChange, HostLoad, LowerBounds, Marks, Move, Plan
from ..._model.result import MoveResult
from ..formatting import ONE_WAY, Rows, deviation, figure_rows, gib, printable, table
from ..gist import expected_duration, fullest_host
from ..night import about, night_sentences, slots

MOVE_HEADINGS = ("Server", "project", "size", "from", "to")
_ROWS = 12
_WAVE_ROWS = 40
_SHOWN_ABOVE = ("vcpu_balance", "memory_balance", "moves", "moved_memory", "moved_disk")


def plan_summary(plan: Plan) -> list[str]:
    lines = [plan_headline(plan)]
    if plan.waves:
        lines += ["", *night_sentences(plan), "", *table(_wave_rows(plan), _WAVE_ROWS)]
    if plan.before and plan.after:
        bounds = plan.lower_bounds or LowerBounds(repair_moves=0)
        least = ("lower bound", "", deviation(bounds.vcpu_deviation), deviation(bounds.memory_deviation_gib), "")
        figures = figure_rows({"before": plan.before, "after": plan.after})
        lines += ["", *table([(*row, bound) for row, bound in zip(figures, least, strict=True)])]
        if (now := plan.after.soft_anti_affinity) or plan.before.soft_anti_affinity:
            counts = f"{plan.before.soft_anti_affinity} before, {now} after"
            lines += ["", f"Servers that share a host against soft anti-affinity: {counts}."]
    if any(cost.name not in _SHOWN_ABOVE for cost in plan.costs):
        costs = [(each.name, f"{each.factor:g}", f"{each.before:g}", f"{each.after:g}") for each in plan.costs]
        lines += ["", *table([("Cost", "factor", "before", "after"), *costs], _ROWS)]
    if notes := list(_notes(plan)):
        lines += ["", *map(printable, notes)]
    if plan.hosts:
        lines += ["", *table(host_change_rows(plan, "->"), _ROWS)]
    if plan.moves:
        rows = [(n, *move_cells(move), move.code or "") for n, move in enumerate(plan.moves, 1)]
        lines += ["", *table([("#", *MOVE_HEADINGS, "why"), *rows], _ROWS)]
    if plan.unresolved:
        lines += ["", *table([("Unresolved",), *((each.reason,) for each in plan.unresolved)], _ROWS)]
    if held := left_in_place(plan):
        lines += ["", *(printable(f"Left in place: {each}") for each in held)]
    if one_way := sum(move.one_way for move in plan.moves):
        lines += ["", f"The plan has {counted(one_way, 'one-way move')}. {ONE_WAY}"]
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


def _wave_rows(plan: Plan) -> Rows:
    rows: Rows = [("Wave", "moves", "stops", "ends after", "hosts")]
    for number, (wave, _, _, ends) in enumerate(slots(plan), 1):
        rows.append((number, wave.moves, len(wave.stop), about(ends), abridge(wave.hosts, _ROWS)))
    return rows


def _notes(plan: Plan) -> Iterator[str]:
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


def plan_headline(plan: Plan) -> str:
    left = f" {len(plan.unresolved)} unresolved." if plan.unresolved else ""
    if not plan.moves:
        return printable(f"No moves. {plan.why_empty.reason}{left}") if plan.why_empty else f"No moves.{left}"
    memory = gib(sum(move.memory_mb or 0 for move in plan.moves))
    # A plan with waves has a sentence of its own for the length of the night.
    takes = f"It takes {time} for " if not plan.waves and (time := expected_duration(plan)) else ""
    work = f"{takes}{counted(len(plan.moves), 'move')}, {memory} GiB of memory to copy.{left}"
    return " ".join((*fullest_sentence(plan.before, plan.after), work))


def fullest_sentence(before: Figures | None, after: Figures | None) -> list[str]:
    return [f"{words[0].upper()}{words[1:]}."] if (words := fullest_host(before, after)) else []


def move_cells(move: Move | MoveResult) -> tuple[str, ...]:
    size = "-" if move.vcpus is None or move.memory_mb is None else f"{move.vcpus} vCPU, {gib(move.memory_mb)} GiB"
    return move.server_name or move.server_id, move.project or "-", size, move.source, move.target


def left_in_place(plan: Plan) -> list[str]:
    """For each cause, such as "db-1, db-2 (server_locked)"."""
    names = defaultdict(list)
    for each in plan.left_in_place:
        names[each.code].append(each.server_name or each.server_id)
    causes = sorted(names.items(), key=lambda each: -len(each[1]))
    return [f"{abridge(held)} ({code})" for code, held in causes]


def host_change_rows(plan: Plan, arrow: str) -> Rows:
    rows: Rows = [("Host", "servers", "vCPUs", "memory (GiB)")]
    for host in plan.hosts:
        before, after = host.before, host.after
        vcpus = f"{before.vcpus} {arrow} {after.vcpus} of {host.vcpu_capacity}"
        memory = f"{gib(before.memory_mb)} {arrow} {gib(after.memory_mb)} of {gib(host.memory_capacity_mb)}"
        rows.append((host.name, f"{before.servers} {arrow} {after.servers}", vcpus, memory))
    return rows
