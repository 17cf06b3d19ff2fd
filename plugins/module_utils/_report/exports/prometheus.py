"""Gauges for node_exporter's textfile collector. Servers get no series: they are many, and tenants name them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple, get_args

from ..._model.audit import SEVERITIES, Audit
from ..._model.plan import Plan
from ..._model.result import Outcome, Result, Status
from ..._model.snapshot import CloudIdentity
from ..formatting import printable
from ..subject import Subject

_MB = 1 << 20
_GIB = 1 << 30

Values = Mapping[Any, float | None]  # by the label's value, or by a tuple for several labels; None is no sample


class Gauge(NamedTuple):
    name: str
    help: str
    values: Values
    labels: str = ""  # with spaces between them


def metric_lines(subject: Subject) -> list[str]:
    gauges = [*_cloud(subject), *_hosts(subject)]
    if subject.plan:
        gauges += _plan(subject.plan, safe=not subject.check.problems)
    if subject.result:
        gauges += _result(subject.result)
    return _written(gauges, subject.snapshot.cloud)


def audit_metric_lines(audit: Audit) -> list[str]:
    counts: Counter[tuple[str, str]] = Counter()
    for each in audit.findings:
        counts[each.severity, each.code] += each.count
    room: Values = {(row.zone or "", row.flavor): row.more for row in audit.capacity}
    gauges = [
        _single("audit_timestamp_seconds", "When the facts were read.", _seconds(audit.created_at)),
        Gauge("audit_findings", "Findings of the audit.", {each: audit.count(each) for each in SEVERITIES}, "severity"),
        Gauge("audit_findings_by_code", "Findings of each kind.", counts, "severity code"),
        Gauge("audit_free_slots", "How many more servers of the flavor fit.", room, "zone flavor"),
    ]
    return _written(gauges, audit.cloud)


def _written(gauges: Iterable[Gauge], cloud: CloudIdentity | None) -> list[str]:
    # The collector refuses a series that two files hold, as those of two regions would without these.
    shared = {"cloud": cloud.name or cloud.id, "region": cloud.region or ""} if cloud else {}
    return [line for gauge in gauges for line in _lines(gauge, shared)]


def _cloud(subject: Subject) -> Iterator[Gauge]:
    yield _single("snapshot_timestamp_seconds", "When the facts were read.", _seconds(subject.snapshot.taken_at))
    stages = subject.stages.items()
    for name, about, values in (
        ("violations", "Broken hard rules.", {stage: each.violations for stage, each in stages}),
        ("vcpu_deviation", "Deviation of allocated vCPUs.", {stage: each.vcpu_deviation for stage, each in stages}),
        (
            "memory_deviation_bytes",
            "Deviation of allocated memory.",
            {stage: round(each.memory_deviation_gib * _GIB) for stage, each in stages},
        ),
        ("hosts_in_use", "Hosts that hold a server.", {stage: each.hosts_in_use for stage, each in stages}),
    ):
        yield Gauge(name, about, values, "stage")


def _hosts(subject: Subject) -> Iterator[Gauge]:
    abouts = {
        "host_up": "Whether the compute service is up.",
        "host_enabled": "Whether the compute service is enabled.",
        "host_servers": "Servers on the host.",
        "host_allocated_vcpus": "Allocated vCPUs.",
        "host_capacity_vcpus": "vCPUs that can be allocated.",
        "host_allocated_memory_bytes": "Allocated memory.",
        "host_capacity_memory_bytes": "Memory that can be allocated.",
        "host_busy_cores": "Measured CPU load.",
    }
    rows = {
        each.host.name: (
            *(each.host.up, each.host.enabled, each.allocated.servers, each.allocated.vcpus, each.host.vcpu_capacity),
            *(each.allocated.memory_mb * _MB, each.host.memory_capacity_mb * _MB, each.use.cpu),
        )
        for each in subject.hosts
    }
    for column, (name, about) in enumerate(abouts.items()):
        yield Gauge(name, about, {host: row[column] for host, row in rows.items()}, "host")


def _plan(plan: Plan, safe: bool) -> Iterator[Gauge]:
    yield _single("plan_safe", "Whether every step of the plan is safe on the snapshot.", safe)
    yield _single("plan_moves", "Moves in the plan.", len(plan.moves))
    yield _single("plan_memory_bytes", "Memory to copy.", sum(move.memory_mb or 0 for move in plan.moves) * _MB)
    yield _single("plan_unresolved", "What the plan could not fix or reach.", len(plan.unresolved))


def _result(result: Result) -> Iterator[Gauge]:
    statuses = {status: status == result.status for status in get_args(Status)}
    yield Gauge("run_status", "1 for the status of the run.", statuses, "status")
    counts = Counter(move.outcome for move in result.moves)
    yield Gauge("run_moves", "Moves of the run.", {each: counts[each] for each in get_args(Outcome)}, "outcome")
    yield _single("run_problems", "Failed checks of the run.", len(result.problems))
    yield _single("run_start_timestamp_seconds", "When the run began.", _seconds(result.started_at))
    yield _single("run_end_timestamp_seconds", "When the run ended.", _seconds(result.ended_at))


def _single(name: str, about: str, value: float | None) -> Gauge:
    return Gauge(name, about, {"": value})


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


def _lines(gauge: Gauge, shared: Mapping[str, str]) -> list[str]:
    name, samples = f"evenkeel_{gauge.name}", []
    for key, value in gauge.values.items():
        if value is not None:
            own = dict(zip(gauge.labels.split(), key if isinstance(key, tuple) else [key], strict=False))
            labels = ",".join(f'{label}="{_escaped(text)}"' for label, text in {**shared, **own}.items() if text)
            samples.append(f"{name}{f'{{{labels}}}' if labels else ''} {value:.16g}")
    return [f"# HELP {name} {gauge.help}", f"# TYPE {name} gauge", *samples] if samples else []


def _escaped(text: str) -> str:
    return r"\n".join(map(printable, text.replace("\\", r"\\").replace('"', r"\"").split("\n")))
