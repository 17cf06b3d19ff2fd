"""A run of `apply_plan` on real Nova: in a thread that a test can steer, or in a process that it can kill."""

from __future__ import annotations

import json
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.apply import apply_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.clock import Clock
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.environment import Environment
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import read_record, to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import Result
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.migrations import NovaCompute

from tools.lab.client import Json
from tools.lab.waiting import wait_for

QUICK = {"poll_interval": 0.3, "max_poll_interval": 0.5}
_PATIENCE_SECONDS = 180


def limits_of(settings: Mapping[str, Any]) -> Limits:
    return read_record(Limits, {**QUICK, **settings}, "")


class SkippingClock(Clock):
    """Real time, plus what a test skips, so that a deadline passes when the test says and not when the load does."""

    def __init__(self, hurried: bool) -> None:
        self.skipped, self._hurried = 0.0, hurried

    def sleep(self, seconds: float) -> None:
        super().sleep(seconds)
        self.skipped += 4 * seconds * self._hurried

    def seconds(self) -> float:
        return super().seconds() + self.skipped


class Run:
    """Begins at once. For a `hurried` one, each wait counts fivefold."""

    def __init__(
        self, plan: Json, settings: Json, options: Json, check_only: bool = False, hurried: bool = False
    ) -> None:
        self.limits, self.clock = limits_of(settings), SkippingClock(hurried)
        self.lines: list[str] = []
        self.saved: list[Result] = []
        self._cancelled = threading.Event()
        self._thread = ThreadPoolExecutor(1)
        self._future = self._thread.submit(self._apply, plan, options, check_only)

    def _apply(self, plan: Json, options: Json, check_only: bool) -> Result:
        environment = Environment(
            compute=NovaCompute(connect(options)),
            clock=self.clock,
            progress=self.lines.append,
            save=self.saved.append,
            cancelled=self._cancelled.is_set,
        )
        return apply_plan(read_plan(plan), self.limits, environment, check_only=check_only).result

    def until(self, condition: Callable[[], object], what: str) -> None:
        """Fails as soon as the run ends without it."""
        wait_for(lambda: self._future.done() or condition(), what, _PATIENCE_SECONDS)
        assert condition(), f"The run ended before {what}: {self.result()}"

    def until_it_says(self, words: str) -> None:
        self.until(lambda: any(words in line for line in self.lines), f"the words '{words}'")

    def result(self) -> Result:
        return self._future.result(_PATIENCE_SECONDS)

    def close(self) -> None:
        self._cancelled.set()
        self._thread.shutdown()


def main() -> None:
    """The argument is the result file. The job comes on standard input, since it holds a password."""
    job = json.load(sys.stdin)
    environment = Environment(
        compute=NovaCompute(connect(job["options"])),
        progress=print,
        save=lambda result: Path(sys.argv[1]).write_text(json.dumps(to_data(result))),
    )
    apply_plan(read_plan(job["plan"]), limits_of(job["settings"]), environment)


if __name__ == "__main__":
    main()
