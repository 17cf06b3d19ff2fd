"""Measuring the load of a written-out cloud, with no Nova and no waiting."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.evenkeel.cloud.plugins.module_utils._ansible.shared.load import LOAD_OPTIONS
from ansible_collections.evenkeel.cloud.plugins.module_utils._metrics.diagnostics import ReadCounters
from ansible_collections.evenkeel.cloud.plugins.module_utils._metrics.measure import measure
from ansible_collections.evenkeel.cloud.plugins.module_utils._metrics.options import read_options
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.clock import Clock
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.load import Load
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import read_record, to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot

NOW = datetime(2026, 3, 1, 1, 40, tzinfo=UTC)  # so that a history fits one of Prometheus's blocks of two hours


def uuid(number: int) -> str:
    return f"6f1c0d6e-0000-4000-8000-{number:012}"


@dataclass
class StillClock(Clock):
    slept: list[float] = field(default_factory=list)

    def now(self) -> datetime:
        return NOW

    def seconds(self) -> float:
        return sum(self.slept)

    def sleep(self, seconds: float) -> None:
        self.slept.append(seconds)


@dataclass(frozen=True)
class Outcome:
    load: Load
    coverage: dict[str, Any]
    warnings: str

    @property
    def cpu(self) -> dict[str, float | None]:
        return {key: use.cpu for key, use in self.load.servers.items()}


def measured(
    snapshot: Snapshot, *, clock: Clock | None = None, counters: ReadCounters = lambda _: {}, **options: Any
) -> Outcome:
    """The options pass through the module's argument spec, and the load through a snapshot's reader."""
    checked = ArgumentSpecValidator(LOAD_OPTIONS).validate({"load": options})
    assert not checked.error_messages, checked.error_messages
    warnings: list[str] = []
    load_options = read_options(checked.validated_parameters["load"])
    found = measure(snapshot, load_options, counters, clock or StillClock(), warnings.append)
    return Outcome(read_record(Load, to_data(found.load), "load"), found.coverage, "\n".join(warnings))
