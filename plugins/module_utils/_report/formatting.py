"""How every report writes names, numbers, times and plain-text tables."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial

from .._model.audit import SEVERITIES, Audit, Finding
from .._model.errors import counted
from .._model.plan import Figures

Rows = list[tuple[object, ...]]

FIGURE_LABELS = {
    "violations": "Rule violations",
    "vcpu_deviation": "vCPU deviation",
    "memory_deviation_gib": "Memory deviation (GiB)",
    "hosts_in_use": "Hosts in use",
}
ONE_WAY = "A server that goes to a newer hypervisor or a CPU with more features may not be able to move back."
_PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))


def printable(text: str) -> str:
    """Tenants choose names, so no character of theirs may start a line or steer a terminal. Any space may stay."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or unicodedata.category(each) == "Zs" else "?" for each in text)


def gib(megabytes: int, thousands: str = "") -> str:
    return f"{megabytes / 1024:{thousands}.1f}".removesuffix(".0")


def tally(counts: Iterable[tuple[str, int]], thousands: str = "") -> str:
    """Such as "3 locked, 1 stopped"."""
    return ", ".join(f"{count:{thousands}} {name}" for name, count in counts)


# The page and the verdict write 1,234. Logs write 1234, which is easier to search for.
page_counted = partial(counted, thousands=",")
page_gib = partial(gib, thousands=",")
page_tally = partial(tally, thousands=",")


def number(value: float) -> str:
    places = 0 if abs(value) >= 1000 else 2 if abs(value) >= 1 else 3
    text = f"{round(value, places) + 0.0:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def signed(value: float) -> str:
    return "+" * (value > 0) + number(value)


def axis_label(value: float, step: float) -> str:
    """Such as 1.5M, unless that would make two ticks `step` apart look alike."""
    for size, prefix in _PREFIXES:
        if abs(value) >= size and step >= size / 100:
            return number(value / size) + prefix
    return number(value)


def rate(bytes_per_second: float) -> str:
    for size, prefix in _PREFIXES:
        if bytes_per_second >= size:
            return f"{bytes_per_second / size:.1f} {prefix}B/s"
    return f"{bytes_per_second:.0f} B/s"


def deviation(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = ((hours, "h"), (minutes, "min"), (0 if hours else rest, "s"))
    return " ".join(f"{amount} {unit}" for amount, unit in parts if amount) or "0 s"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def figure_rows(stages: Mapping[str, Figures | None], corner: str = "") -> Rows:
    """A heading, then a row for each figure. Each stage that has figures gets a column."""
    columns = [
        (name, each.violations, deviation(each.vcpu_deviation), deviation(each.memory_deviation_gib), each.hosts_in_use)
        for name, each in stages.items()
        if each
    ]
    return list(zip((corner, *FIGURE_LABELS.values()), *columns, strict=True))


def audit_headline(audit: Audit) -> str:
    nouns = {"critical": "critical finding", "warning": "warning", "note": "note"}
    counts = ", ".join(counted(audit.count(each), nouns[each]) for each in SEVERITIES if audit.count(each))
    return f"{counts or 'No finding'}."


def findings_by_kind(audit: Audit) -> dict[tuple[str, str], list[Finding]]:
    """By severity and code, the gravest first."""
    kinds: dict[tuple[str, str], list[Finding]] = {}
    for each in audit.findings:
        kinds.setdefault((each.severity, each.code), []).append(each)
    return kinds


def capacity_rows(audit: Audit) -> Rows:
    words = {
        "VCPU": "vCPUs",
        "PCPU": "pinned CPUs",
        "MEMORY_MB": "memory",
        "DISK_GB": "disk",
        "numa_nodes": "NUMA nodes",
    }
    words |= {"servers": "max_instances_per_host", "small_pages": "memory outside huge pages"}
    return [
        ("Zone", "Flavor", "Servers", "More that fit", "Runs out first"),
        *(
            (row.zone or "", row.flavor, row.servers, row.more, words.get(first, first))
            for row in audit.capacity
            for first in [row.runs_out or "no host may take it"]
        ),
    ]


def table(rows: Sequence[Sequence[object]], limit: int = 20) -> list[str]:
    """Aligned lines for a heading and at most `limit` rows."""
    cells = [[printable(str(cell)) for cell in row] for row in rows[: limit + 1]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return [*lines, f"... and {len(rows) - len(cells)} more"] if len(rows) > len(cells) else lines
