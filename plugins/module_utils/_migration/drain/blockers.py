"""What keeps hosts from being empty, each with its remedy."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..._model.plan import Plan
from ..._policy.remedies import BY_STATUS, FOR_FAILOVER, WAIT_AND_DRAIN, Stays, failover_lost
from .occupants import Occupant


@dataclass(frozen=True, slots=True, kw_only=True)
class Blocker:
    code: str
    reason: str
    remedy: str
    host: str | None = None
    server_id: str | None = None
    server_name: str | None = None


def blockers_now(occupants: Iterable[Occupant], plan: Plan | None) -> list[Blocker]:
    """`plan` is the one that has been carried out, if any, and knows why a server stayed."""
    stays = Stays(plan)
    return [_blocker(stays, each) for each in occupants]


def blockers_after(occupants: Iterable[Occupant], plan: Plan) -> list[Blocker]:
    """What would be left if the plan were carried out."""
    stays = Stays(plan)
    return [_blocker(stays, each) for each in occupants if not _would_go(stays, each)] + [
        Blocker(code="failover", reason=each.reason.rstrip("."), remedy=FOR_FAILOVER, host=each.host)
        for each in failover_lost(plan)
    ]


def _would_go(stays: Stays, occupant: Occupant) -> bool:
    if occupant.relation != "resident":
        return occupant.in_transit or (occupant.awaits_confirmation and stays.policy.drain_stopped)
    if occupant.server_id in stays.stuck:
        return False
    # One that came after the facts were gathered is left to the plan that is made once the host is disabled.
    movable = occupant.status in ("ACTIVE", "PAUSED") or occupant.in_transit
    return movable or (occupant.server_id, occupant.host) in stays.leaving


def _blocker(stays: Stays, occupant: Occupant) -> Blocker:
    if occupant.relation == "resident":
        code, reason, remedy = stays.of(occupant.server_id, occupant.host, occupant.status, occupant.locked)
    else:
        code, reason, remedy = _absent(occupant)
    who = {"host": occupant.host, "server_id": occupant.server_id, "server_name": occupant.server_name}
    return Blocker(code=code, reason=reason, remedy=remedy, **who)


def _absent(occupant: Occupant) -> tuple[str, str, str]:
    if occupant.in_transit and occupant.relation == "allocation":
        return "inbound", f"it is on its way to the host ({occupant.status})", WAIT_AND_DRAIN
    if occupant.in_transit:
        return "outbound", f"it has not finished leaving the host ({occupant.status})", WAIT_AND_DRAIN
    if occupant.status == "VERIFY_RESIZE":
        remedy = (
            "Confirm its resize, or drain with drain_stopped."
            if occupant.awaits_confirmation
            else BY_STATUS["VERIFY_RESIZE"]
        )
        return "unconfirmed", "the host keeps its old copy until its move is confirmed", remedy
    reason = f"it is {occupant.status} elsewhere, but Placement still charges this host for it"
    return "allocation_left", reason, "Check that no guest is left, then run nova-manage placement audit."
