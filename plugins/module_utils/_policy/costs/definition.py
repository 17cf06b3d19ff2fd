"""What a cost is, in the few shapes that the search knows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from ..._model.snapshot import Host, Server
from ..context import Context


class BalanceCost(NamedTuple):
    """The standard deviation of each host's used share of its capacity, times the mean capacity."""

    of_server: Callable[[Server], int]
    unlisted: Callable[[Host], int] = lambda host: 0
    capacity: Callable[[Host], int] = lambda host: 1
    unit: int = 1  # how many of the amounts above make one unit of the cost


class HostCost(NamedTuple):
    """A cost for each server that depends on its host alone. `need` works as a filter's does."""

    need: Callable[[Server], Hashable]
    cost: Callable[[Any, Host], float]


class Link(NamedTuple):
    """Relates each server on the left to each other server on the right, by id."""

    left: Sequence[str]
    right: Sequence[str]
    amount: float = 1.0


class PairCost(NamedTuple):
    """A link's amount for each related pair that shares a host, or if it `attracts`, that does not."""

    links: Sequence[Link]
    attracts: bool


class MoveCost(NamedTuple):
    """What one migration of a server costs."""

    price: Callable[[Server], float]


Shape = TypeVar("Shape", BalanceCost, HostCost, PairCost, MoveCost)


class CostFunction(NamedTuple):
    """A cost that a policy can name under `costs`. It is never below zero."""

    name: str
    build: Callable[[Context], BalanceCost | HostCost | PairCost | MoveCost | None]  # None where it has no data
    move_code: str | None = "preference"  # of a move that lowers this cost most; with none, the move tells its shares
    measures: str | None = None  # the figure of measured load that it reads
    always_reported: bool = False  # a plan gives its value after each move, also at a factor of 0


@dataclass(frozen=True)
class Weighted(Generic[Shape]):
    """A cost function, soft rule or plug-in, as one policy weighs it."""

    name: str
    factor: float
    shape: Shape
    move_code: str | None = "preference"
