"""Progress while the run is blocked: one read can take minutes, with its timeout and the API's Retry-After."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

LONGEST_GAP_SECONDS = 28.0
STILL_RUNNING = "still running: waiting for the cloud, or checking it"


@contextlib.contextmanager
def with_heartbeat(progress: Callable[[str], None]) -> Iterator[Callable[[str], None]]:
    """`progress`, with a line of its own in each long gap. By real time, since that is what a watcher waits."""
    last_line, ended = time.monotonic(), threading.Event()

    def say(line: str) -> None:
        nonlocal last_line
        last_line = time.monotonic()
        progress(line)

    def due_in() -> float:
        return last_line + LONGEST_GAP_SECONDS - time.monotonic()

    def fill_gaps() -> None:
        while not ended.wait(due_in()):
            if due_in() <= 0:
                say(STILL_RUNNING)

    filler = threading.Thread(target=fill_gaps, daemon=True)
    filler.start()
    try:
        yield say
    finally:
        ended.set()
        filler.join()
