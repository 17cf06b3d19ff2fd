"""All that a run reaches outside itself, so that tests can simulate it."""

from __future__ import annotations

import socket
from collections.abc import Callable
from dataclasses import dataclass, field

from .._model.result import Result
from .clock import Clock
from .compute import Compute

_CONNECT_SECONDS = 2.0


def tcp_port_answers(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), _CONNECT_SECONDS).close()
    except OSError:
        return False
    return True


@dataclass(frozen=True, kw_only=True)
class Environment:
    compute: Compute
    clock: Clock = field(default_factory=Clock)
    progress: Callable[[str], None]
    save: Callable[[Result], object]
    cancelled: Callable[[], bool] = lambda: False
    port_answers: Callable[[str, int], bool] = tcp_port_answers
