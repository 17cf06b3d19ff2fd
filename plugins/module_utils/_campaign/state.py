"""What one run of a campaign hands from each step to the next. A later run needs none of it: see `record`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from .._migration.settings.limits import Limits
from .._model.errors import InputError
from .._model.maintenance import Maintenance
from .._model.plan import Plan
from .._model.policy import Policy
from .._model.reading.records import Amount, Factor
from .._model.result import MoveResult


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """Each field is an option of `maintenance_campaign`. Times are in seconds."""

    campaign: str | None = None
    when_blocked: Literal["stop", "skip"] = "stop"
    max_setbacks: Amount = 2
    settle_timeout: Amount = 900
    up_timeout: Amount = 1800
    new_report: bool = True
    effort: Factor = 1.0
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """The wave in hand. With no hosts, its moves even the cloud out."""

    number: Amount = 0
    hosts: tuple[str, ...] = ()
    moves: Amount = 0
    stop: tuple[str, ...] = ()
    may_stay: tuple[str, ...] = ()  # the servers that need not leave, if they are stopped
    faults: Mapping[str, str] = field(default_factory=dict)  # by host


@dataclass(frozen=True, slots=True, kw_only=True)
class RunState:
    settings: Settings
    policy: Policy
    plan: Plan
    runner: str = ""  # see `lock`
    inventory: Mapping[str, str] = field(default_factory=dict)  # by Nova's host
    turn: Turn = field(default_factory=Turn)
    moves: tuple[MoveResult, ...] = ()  # of all waves so far
    setbacks: Amount = 0  # since the last host was done
    ended_by: str | None = None


def settings_of(policy: Policy | None) -> Maintenance:
    if not (policy and policy.maintenance):
        raise InputError("plan: it was not made for the goal maintenance. Make one with maintenance_action=preview.")
    if policy.drain:
        raise InputError("policy: drain: a campaign returns every host to service. Drain these hosts first instead.")
    return policy.maintenance
