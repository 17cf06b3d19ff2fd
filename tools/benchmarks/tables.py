"""The report's Markdown, a row at a time, since a row can take minutes."""

import math
import os
import platform
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from statistics import fmean

from .measuring import Run, Start

_FIGURES = ("violations", "deviation", "moves", "cost", "CPU s", "peak MB")


def machine() -> str:
    versions = ", ".join(f"{name} {_version(name)}" for name in ("numpy", "pygad", "ortools"))
    return f"{_cpu_model()}, {os.cpu_count()} cores. Python {platform.python_version()}, {versions}."


def comparison_heading(name: str, start: Start) -> str:
    quality = start.quality
    return "\n".join(
        (
            f"\n### {name}: {start.hosts:,} hosts, {start.servers:,} servers\n",
            _heading("contender", "seeds", *_FIGURES, "notes"),
            _row("No plan", "", quality.violations, f"{quality.deviation:.3f}", 0, f"{quality.cost:,.1f}", "", "", ""),
        )
    )


def comparison_row(label: str, runs: Sequence[Run]) -> str:
    return _row(label, len(runs), *_figures(runs), _notes(runs))


def skipped_row(label: str, reason: str) -> str:
    return _row(label, 0, *("" for _ in _FIGURES), reason)


def bound_row(cost: float) -> str:
    cells = {"cost": f"{math.floor(cost):,}"}
    return _row("Proven bound", "", *(cells.get(each, "") for each in _FIGURES), "")


def scaling_heading() -> str:
    return "\n### Scaling\n\n" + _heading("hosts", "servers", "violations at start", *_FIGURES, "time ratio")


def scaling_row(start: Start, run: Run, smaller: Run | None) -> str:
    ratio = f"{run.cpu_seconds / smaller.cpu_seconds:.1f}" if smaller else ""
    sizes = (f"{each:,}" for each in (start.hosts, start.servers, start.quality.violations))
    return _row(*sizes, *_figures([run]), ratio)


def _figures(runs: Sequence[Run]) -> list[str]:
    return [
        _mean_and_worst([run.quality.violations for run in runs], 0),
        _mean_and_worst([run.quality.deviation for run in runs], 3),
        _mean_and_worst([run.quality.moves for run in runs], 0),
        _mean_and_worst([run.quality.cost for run in runs], 1),
        _mean_and_worst([run.cpu_seconds for run in runs], 2),
        f"{max(run.peak_mb for run in runs):,.0f}",
    ]


def _mean_and_worst(values: Sequence[float], digits: int) -> str:
    worst = f"{max(values):,.{digits}f}"
    return worst if min(values) == max(values) else f"{fmean(values):,.{max(digits, 1)}f} ({worst})"


def _notes(runs: Sequence[Run]) -> str:
    unsafe = sum(run.quality.objections > 0 for run in runs)
    soft_sharing = max(run.quality.soft_sharing for run in runs)
    notes = [
        f"**{unsafe} unsafe**" if unsafe else "",
        f"up to {soft_sharing} servers share a host against soft anti-affinity" if soft_sharing else "",
        *dict.fromkeys(run.note for run in runs),
    ]
    return " / ".join(filter(None, notes))


def _heading(*columns: str) -> str:
    return _row(*columns) + "\n" + _row(*("---" for _ in columns))


def _row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def _cpu_model() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(models, None) or platform.processor() or platform.machine()


def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "absent"
