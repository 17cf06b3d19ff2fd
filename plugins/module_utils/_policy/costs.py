"""The cost functions that a policy can weigh."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from .._model.presets import CostName
from .._model.snapshot import Host, Server


class Spread(NamedTuple):
    """The standard deviation of each host's used share of its capacity, times the mean capacity."""

    of_server: Callable[[Server], int]
    unlisted: Callable[[Host], int]
    capacity: Callable[[Host], int]
    unit: int  # how many of the amounts above make one unit of the cost


SPREADS: Mapping[CostName, Spread] = {
    "vcpu_balance": Spread(lambda s: s.vcpus, lambda h: h.unlisted_vcpus, lambda h: h.vcpu_capacity, 1),
    "memory_balance": Spread(
        lambda s: s.memory_mb, lambda h: h.unlisted_memory_mb, lambda h: h.memory_capacity_mb, 1024
    ),
}

# What one migration of a server costs.
PRICES: Mapping[CostName, Callable[[Server], float]] = {
    "moves": lambda server: 1.0,
    "moved_memory": lambda server: server.memory_mb / 1024,
}
