"""Making many reads at once, without flooding the cloud."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

MAX_CONCURRENT_READS = 8  # within the 10 connections that requests keeps open to a server


def read_each(read: Callable[[str], Result], keys: Iterable[str]) -> dict[str, Result]:
    """A failure cancels the reads that have not begun."""
    distinct = list(dict.fromkeys(keys))
    with ThreadPoolExecutor(MAX_CONCURRENT_READS) as pool:
        return dict(zip(distinct, pool.map(read, distinct), strict=True))
