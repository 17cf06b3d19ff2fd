"""What keeps hosts from being empty, each with its remedy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..._model.plan import Figures, Plan
from ..._model.policy import Policy
from ..._policy.remedies import BY_CODE, BY_STATUS, remedy_for
from .occupants import Occupant

_AGAIN = "Run the drain again."
_WAIT = "Wait for that to end, and run the drain again."
_BY_CAUSE = {
    "contradiction": "Change one of the two rules.",
    "project_limit": "Raise max_moves_per_project or project_max_moves, or run the drain again.",
    "no_safe_move": "Free or add room on a host that suits it, or loosen the rule.",
}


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
    return list(map(_Explainer(plan).blocker, occupants))


def blockers_after(occupants: Iterable[Occupant], plan: Plan) -> list[Blocker]:
    """What would be left if the plan were carried out."""
    explainer = _Explainer(plan)
    return [*(explainer.blocker(each) for each in occupants if not explainer.would_go(each)), *_failover(plan)]


class _Explainer:
    def __init__(self, plan: Plan | None) -> None:
        self._has_plan, plan = plan is not None, plan or Plan(moves=())
        self._policy = plan.policy or Policy()
        self._leaving = {(move.server_id, move.source) for move in plan.moves}
        self._stuck = {each.server_id: each for each in plan.unresolved if each.code == "drain"}
        self._held = {each.server_id: each for each in plan.left_in_place}

    def would_go(self, occupant: Occupant) -> bool:
        if occupant.relation != "resident":
            return occupant.in_transit or (occupant.awaits_confirmation and self._policy.drain_stopped)
        if occupant.server_id in self._stuck:
            return False
        # One that came after the facts were gathered is left to the plan that is made once the host is disabled.
        movable = occupant.status in ("ACTIVE", "PAUSED") or occupant.in_transit
        return movable or (occupant.server_id, occupant.host) in self._leaving

    def blocker(self, occupant: Occupant) -> Blocker:
        code, reason, remedy = self._resident(occupant) if occupant.relation == "resident" else _absent(occupant)
        held_by_lock = occupant.relation == "resident" and occupant.locked and not self._policy.drain_locked
        if held_by_lock and code != "server_locked":
            remedy = f"{remedy} {BY_CODE['server_locked']}"
        who = {"host": occupant.host, "server_id": occupant.server_id, "server_name": occupant.server_name}
        return Blocker(code=code, reason=reason, remedy=remedy, **who)

    def _resident(self, occupant: Occupant) -> tuple[str, str, str]:
        stuck, held = self._stuck.get(occupant.server_id), self._held.get(occupant.server_id)
        if stuck and held and held.code != "server_state":
            return held.code, held.reason, remedy_for(occupant.status, held.code)
        if stuck and not held:
            cause = stuck.cause or "no_safe_move"
            remedy = stuck.remedy or _BY_CAUSE.get(cause, f"Raise {cause}, or run the drain again.")
            return cause, (stuck.obstacle or stuck.reason).rstrip("."), remedy
        movable = ("ACTIVE", "PAUSED", "SHUTOFF") if self._policy.drain_stopped else ("ACTIVE", "PAUSED")
        if occupant.status not in movable:
            return "server_state", f"it is {occupant.status}", BY_STATUS.get(occupant.status, _WAIT)
        if (occupant.server_id, occupant.host) in self._leaving:
            return "not_moved", "its planned move was not made", "See why in the result, and run the drain again."
        if self._has_plan:
            return "not_planned", "it came, or changed its state, after the plan was made", _AGAIN
        return "on_host", f"it is {occupant.status} on the host", "Drain the host."


def _absent(occupant: Occupant) -> tuple[str, str, str]:
    if occupant.in_transit and occupant.relation == "allocation":
        return "inbound", f"it is on its way to the host ({occupant.status})", _WAIT
    if occupant.in_transit:
        return "outbound", f"it has not finished leaving the host ({occupant.status})", _WAIT
    if occupant.status == "VERIFY_RESIZE":
        remedy = (
            "Confirm its resize, or drain with drain_stopped."
            if occupant.awaits_confirmation
            else BY_STATUS["VERIFY_RESIZE"]
        )
        return "unconfirmed", "the host keeps its old copy until its move is confirmed", remedy
    reason = f"it is {occupant.status} elsewhere, but Placement still charges this host for it"
    return "allocation_left", reason, "Check that no guest is left, then run nova-manage placement audit."


def _failover(plan: Plan) -> Iterator[Blocker]:
    def count(figures: Figures | None) -> int:
        return figures.violations_by_kind.get("failover", 0) if figures else 0

    if count(plan.after) > count(plan.before):
        remedy = "Set drain_allow_partial, or leave failover out of the policy."
        for each in plan.unresolved:
            if each.code == "failover":
                yield Blocker(code="failover", reason=each.reason.rstrip("."), remedy=remedy, host=each.host)
