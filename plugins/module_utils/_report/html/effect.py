"""What a plan brings: the gain of each move, the spread over hosts, the costs, and how the search got there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.plan import Plan, Progress, SearchRecord
from ..formatting import number, page_counted, signed
from ..review import Review, Stage
from .charts import Chart, Points, step_chart
from .tables import Row, Table

_MOST_OF_THE_GAIN = 0.8
_STOPS = {
    "bound": "no plan can be better",
    "stall": "it found nothing more",
    "work": "it did all the work that it was allowed",
    "time_limit": "it ran out of time",
}


def charts(review: Review) -> Iterator[Chart]:
    plan = review.plan
    if plan and plan.moves and len(steps := [move.after for move in plan.moves if move.after]) == len(plan.moves):
        if any(each.gain for each in steps):
            yield _gain(steps)
        if plan.before and (broken := plan.before.violations - plan.before.violations_by_kind.get("failover", 0)):
            yield _violations(broken, steps)
    if plan and plan.search and plan.search.convergence:
        yield _convergence(plan.search)
    yield from _profile(review, "vCPUs allocated", "vcpus", "vcpu_capacity")
    yield from _profile(review, "Memory allocated", "memory_mb", "memory_capacity_mb")


def cost_table(plan: Plan) -> Table:
    rows = [
        Row((each.name, f"{each.factor:,g}", *map(number, (each.before, each.after)), signed(change)))
        for each in plan.costs
        for change in [each.factor * (each.after - each.before)]
    ]
    columns = {"Cost": "name", "Factor": "num", "Before": "num", "After": "num", "Weighted": "num"}
    return Table("Planned costs", columns, rows, "Lower is better. Weighted is the change times the factor.")


def _gain(steps: Sequence[Progress]) -> Chart:
    title, gains = "Planned gain by move", [0.0, *(each.gain for each in steps)]
    if (total := gains[-1]) <= 0:
        sentence = f"There is no gain: the costs {f'rise by {number(-total)}' if total else 'end as they began'}."
        return step_chart(title, sentence, "moves made", {"after": list(enumerate(gains))})
    shares = [100 * (gain / total) for gain in gains]
    enough = next(count for count, share in enumerate(shares) if share >= 100 * _MOST_OF_THE_GAIN)
    share = "all" if gains[enough] >= total else f"{int(shares[enough])}%"
    sentence = f"{page_counted(enough, 'move')} give{'s' * (enough == 1)} {share} of the gain."
    lines = {"after": list(enumerate(shares))}
    return step_chart(title, sentence, "moves made", lines, unit="%", mark=(enough, shares[enough]))


def _violations(broken: int, steps: Sequence[Progress]) -> Chart:
    counts = [broken, *(each.violations for each in steps)]
    settled = max((step + 1 for step, count in enumerate(counts) if count != counts[-1]), default=0)
    if counts[-1]:
        sentence = f"The plan starts with {broken:,} and leaves {counts[-1]:,}."
    else:
        sentence = f"It takes {page_counted(settled, 'move')} to fix {'it' if broken == 1 else 'them all'}."
    lines, mark = {"after": list(enumerate(counts))}, (settled, counts[-1])
    return step_chart("Planned rule violations by move", sentence, "moves made", lines, mark=mark)


def _convergence(search: SearchRecord) -> Chart:
    first, best = search.convergence[0], search.convergence[-1]
    found = f"Best in generation {best.number:,} of {search.generations:,}" if best.number else "Best from the start"
    if best.rules_mended > first.rules_mended:
        found += (
            f", which fixes {page_counted(best.rules_mended - first.rules_mended, 'more violation')} than the first"
        )
    sentence = f"{found}. Stopped: {_STOPS.get(search.stopped_by, search.stopped_by)}."
    points = [*((each.number, each.cost) for each in search.convergence), (max(1, search.generations), best.cost)]
    x_label, mark = f"generation (seed {search.seed})", (best.number, best.cost)
    return step_chart(
        "Convergence of the search's cost", sentence, x_label, {"after": points}, from_zero=False, mark=mark
    )


def _profile(review: Review, title: str, used: str, capacity: str) -> Iterator[Chart]:
    hosts = [host for host in review.snapshot.hosts if review.context.takes_servers(host) and getattr(host, capacity)]

    def shares(stage: Stage) -> Points:
        found = (100 * getattr(stage.cloud.load(host.name), used) / getattr(host, capacity) for host in hosts)
        fullest_first = sorted(found, reverse=True)
        return list(enumerate([*fullest_first, fullest_first[-1]]))

    def extent(points: Points) -> str:
        return f"{points[-1][1]:.0f}% to {points[0][1]:.0f}%"

    if hosts:
        lines = {"after": shares(review.after)}
        sentence = f"Hosts range from {extent(lines['after'])}."
        if review.after is not review.before:
            lines = {"before": shares(review.before), **lines}
            sentence = f"{extent(lines['before'])} before (dashed), {extent(lines['after'])} after."
        yield step_chart(title, sentence, "hosts that take servers, fullest first", lines, unit="%")
