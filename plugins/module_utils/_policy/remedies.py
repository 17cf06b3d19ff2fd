"""What an operator can do about a server that cannot leave its host."""

from __future__ import annotations

from typing import NamedTuple

from .._model.plan import Figures, Plan, Unresolved
from .._model.policy import Policy

FOR_FAILOVER = "Set drain_allow_partial, or leave failover out of the policy."
WAIT_AND_DRAIN = "Wait for that to end, and run the drain again."
BY_HAND = "Migrate it cold by hand, or shelve it."
_WAIT = "Wait for that to end, and try again."
BY_STATUS = {
    "SHUTOFF": "Start it, or set drain_stopped to move it by cold migration.",
    "SUSPENDED": "Resume it.",
    "RESCUE": "Unrescue it.",
    "SHELVED": "Offload it: openstack server shelve --offload.",
    "VERIFY_RESIZE": "Confirm or revert its resize.",
    "ERROR": "Find where its guest runs, then fix or delete it.",
    "SOFT_DELETED": "Restore it, or delete it permanently: openstack server delete --force.",
}
BY_CODE = {
    "server_busy": _WAIT,
    "server_locked": "Unlock it, or set drain_locked.",
    "power_state": "Reboot it, or stop it and set drain_stopped.",
    "excluded": "Set drain_excluded, or move it by hand. A server that is excluded by its id stays even with that.",
    "cluster_unread": "Make that cluster readable, or take it out of evenkeel_kubernetes.",
    "out_of_scope": "Add its host to scope.",
    "blazar_lease": "Wait for its lease to end, or have Blazar give the lease another host.",
    "source_down": "Bring the host's service up, or evacuate the server.",
    "source_units": "Correct the host's inventory in Placement.",
    "affinity_group": "Shelve all the members of its group, and unshelve them once the host is disabled.",
    "group_filter_off": "Enable ServerGroupAntiAffinityFilter in Nova, and list it in the policy.",
    "hint_anchor": "Move it by hand, together with the server that follows it.",
    **dict.fromkeys(("numa", "huge_pages"), "Set evenkeel_inventory_groups, so that the hosts' NUMA nodes are read."),
}
_BY_CAUSE = {
    "contradiction": "Change one of the two rules.",
    "project_limit": "Raise max_moves_per_project or project_max_moves, or run the drain again.",
    "no_safe_move": "Free or add room on a host that suits it, or loosen the rule.",
}


def remedy_for(status: str, code: str) -> str:
    """`code` is that of `pins`."""
    return BY_STATUS.get(status, _WAIT) if code == "server_state" else BY_CODE.get(code, BY_HAND)


class Stay(NamedTuple):
    code: str
    reason: str
    remedy: str


class Stays:
    """Why a server is on a host that is to be emptied, as far as the plan knows."""

    def __init__(self, plan: Plan | None) -> None:
        self._has_plan, plan = plan is not None, plan or Plan(moves=())
        self.policy = plan.policy or Policy()
        self.leaving = {(move.server_id, move.source) for move in plan.moves}
        self.stuck = {each.server_id: each for each in plan.unresolved if each.code == "drain"}
        self._held = {each.server_id: each for each in plan.left_in_place}

    def of(self, server_id: str, host: str, status: str, locked: bool) -> Stay:
        stay = self._first(server_id, host, status)
        if locked and not self.policy.drain_locked and stay.code != "server_locked":
            return stay._replace(remedy=f"{stay.remedy} {BY_CODE['server_locked']}")
        return stay

    def _first(self, server_id: str, host: str, status: str) -> Stay:
        stuck, held = self.stuck.get(server_id), self._held.get(server_id)
        if stuck and held and held.code != "server_state":
            return Stay(held.code, held.reason, remedy_for(status, held.code))
        if stuck and not held:
            cause = stuck.cause or "no_safe_move"
            remedy = stuck.remedy or _BY_CAUSE.get(cause, f"Raise {cause}, or run the drain again.")
            return Stay(cause, (stuck.obstacle or stuck.reason).rstrip("."), remedy)
        movable = ("ACTIVE", "PAUSED", "SHUTOFF") if self.policy.drain_stopped else ("ACTIVE", "PAUSED")
        if status not in movable:
            return Stay("server_state", f"it is {status}", BY_STATUS.get(status, WAIT_AND_DRAIN))
        if (server_id, host) in self.leaving:
            return Stay("not_moved", "its planned move was not made", "See why in the result, and run the drain again.")
        if self._has_plan:
            return Stay("not_planned", "it came, or changed its state, after the plan was made", "Run the drain again.")
        return Stay("on_host", f"it is {status} on the host", "Drain the host.")


def failover_lost(plan: Plan) -> list[Unresolved]:
    """The failures that could not be absorbed after the plan, if there are more than before it."""

    def count(figures: Figures | None) -> int:
        return figures.violations_by_kind.get("failover", 0) if figures else 0

    is_worse = count(plan.after) > count(plan.before)
    return [each for each in plan.unresolved if is_worse and each.code == "failover"]
