"""Polling with a deadline that is generous enough for a busy machine."""

import time
from collections.abc import Callable
from typing import TypeVar

from .settings import LabError

T = TypeVar("T")


def wait_for(probe: Callable[[], T | None], what: str, timeout: float = 180) -> T:
    """Return the first true value that `probe` gives."""
    deadline = time.monotonic() + timeout
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise LabError(f"Waited {timeout:g} s for {what}.")
        time.sleep(0.2)
    return found
