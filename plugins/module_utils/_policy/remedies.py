"""What an operator can do about a server that cannot leave its host."""

from __future__ import annotations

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
    "out_of_scope": "Add its host to scope.",
    "blazar_lease": "Wait for its lease to end, or have Blazar give the lease another host.",
    "source_down": "Bring the host's service up, or evacuate the server.",
    "source_units": "Correct the host's inventory in Placement.",
    "affinity_group": "Shelve all the members of its group, and unshelve them once the host is disabled.",
    "group_filter_off": "Enable ServerGroupAntiAffinityFilter in Nova, and list it in the policy.",
    "hint_anchor": "Move it by hand, together with the server that follows it.",
    **dict.fromkeys(("numa", "huge_pages"), "Set evenkeel_inventory_groups, so that the hosts' NUMA nodes are read."),
}


def remedy_for(status: str, code: str) -> str:
    """`code` is that of `pins`."""
    return BY_STATUS.get(status, _WAIT) if code == "server_state" else BY_CODE.get(code, BY_HAND)
