"""What the goal `maintenance` is asked for, and the waves that it gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from .reading.patterns import Pattern
from .reading.records import Amount, Between, Invalid
from .rules import Domains, Selector
from .snapshot import MAX_HOSTS


@dataclass(frozen=True, slots=True, kw_only=True)
class Maintenance:
    hosts: tuple[Pattern, ...] | None = None  # by default, every host in scope
    at_once: Annotated[int, Between(1, MAX_HOSTS)] = 1
    max_per_zone: Annotated[int, Between(1, MAX_HOSTS)] | None = None
    within: str | Domains | None = None  # the hosts of a wave share one such domain
    leave_stopped: bool = False  # stopped servers stay on their host
    stop: str | Selector | None = None  # if one of these cannot move, it is stopped while its host is serviced
    even_out: bool = False
    service_minutes: Amount = 15  # what the operator's tasks are expected to take in each wave
    done: tuple[str, ...] = ()  # serviced already
    waves: tuple[tuple[str, ...], ...] = ()  # approved earlier, and kept where they can be

    @staticmethod
    def check_written(written: dict[str, object]) -> None:
        """A variable that came out empty must not widen a campaign. Plans write every key, and null for all hosts."""
        hosts = written.get("hosts", "all")
        if (hosts is None and "waves" not in written) or hosts == [] or not str(hosts).strip():
            raise Invalid("is empty, which would mean every host. Give it a value, or leave it out.", "hosts")

    @property
    def domains(self) -> Domains | None:
        return Domains(key=self.within) if isinstance(self.within, str) else self.within


@dataclass(frozen=True, slots=True, kw_only=True)
class Wave:
    """It takes the next `moves` of the plan's list. Its hosts are then empty, and are serviced together."""

    hosts: tuple[str, ...]
    moves: Amount
    stop: tuple[str, ...] = ()  # the ids of the servers that stay, and are stopped meanwhile
    move_seconds: Amount | None = None  # an estimate
