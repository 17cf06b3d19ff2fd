"""Refuses a policy that names a filter or a cost that does not exist."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .._model.errors import InputError, suggest
from .._model.policy import Policy
from .ceilings import CPU_CEILING
from .costs.registry import COSTS
from .filters.registry import FILTERS

FILTER_NAMES = (CPU_CEILING, *(each.code for each in FILTERS if each.optional))
COST_NAMES = tuple(each.name for each in COSTS)


def check_filter_names(policy: Policy, origin: str) -> None:
    _check(policy.filters or (), FILTER_NAMES, f"{origin}: filters")


def check_cost_names(policy: Policy, origin: str) -> None:
    _check(policy.costs or (), COST_NAMES, f"{origin}: costs")


def _check(names: Iterable[str], known: Collection[str], key: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{key}: {name[:60]!r} is not supported. {suggest(name, known)}")
