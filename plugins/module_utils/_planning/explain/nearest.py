"""For a server with no target: the host that comes closest, and the smallest change that would open it."""

from __future__ import annotations

from typing import NamedTuple

from ..._checking.replay import Replay
from ..._model.errors import abridge
from ..._model.snapshot import Server
from .refusals import Refusals

_LOOSEN = "give that rule a weight under rules, which makes it soft"
# The easiest first. A refusal that is not listed is one of Nova's, and the hardest to lift.
_CHANGES = {
    "failed_target": "lower failed_target_hours",
    "target_out_of_scope": "add {host} to scope",
    "target_disabled": "enable {host}",
    "target_drained": "take {host} out of drain",
    **dict.fromkeys(("ceiling", "cpu_steal"), "raise that limit under thresholds"),
    "same_hypervisor_version": "take same_hypervisor_version out of filters",
    "no_room_memory": "make room for {memory_mb} MB more on {host}",
    "no_room_vcpus": "make room for {vcpus} more vCPUs on {host}",
    **dict.fromkeys(("no_room_resource", "no_room_small_pages", "no_room_numa"), "move a server off {host}"),
    "instance_count": "move a server off {host}",
    **dict.fromkeys(("never_with", "spread", "host_rule", "no_domain"), _LOOSEN),
    "plugin": "change that entry of plugins",
    **dict.fromkeys(("anti_affinity", "different_host"), "move the other server off {host}, or add a host"),
    "numa_unknown": "set evenkeel_inventory_groups, so that {host} is read",
    "huge_page_host": "take {host} out of huge_page_hosts",
    "target_down": "bring {host} up",
    "hypervisor_version": "upgrade the hypervisor of {host}",
    "cpu_compatibility": "set nova.one_cpu_baseline if all guests have one CPU model, or else move it cold",
    "zone": "set cross_zones, if it is tied to no zone",
}
_EASE = {code: len(_CHANGES) - place for place, code in enumerate(_CHANGES)}


class Nearest(NamedTuple):
    host: str
    reason: str
    remedy: str


def nearest_host(refusals: Refusals, server: Server) -> Nearest | None:
    cloud, ceilings = refusals.cloud, {each.code for each in refusals.cloud.ceilings}
    host = refusals.nearest(server, lambda code: _EASE.get("ceiling" if code in ceilings else code, 0))
    if not host or not (found := list(cloud.refusals(server, host))):
        return None
    changes = dict.fromkeys(_change(cloud, server, host, "ceiling" if r.code in ceilings else r.code) for r in found)
    remedy = " and ".join(filter(None, changes)) if all(changes) else "add a host that Nova's rules allow for it"
    return Nearest(host, abridge((each.reason for each in found), 3, ", and "), f"To free it, {remedy}.")


def _change(cloud: Replay, server: Server, host: str, code: str) -> str | None:
    memory_mb, headroom_mb = server.memory_mb - cloud.free_memory_mb(host), cloud.context.policy.headroom_mb
    if code == "no_room_memory" and memory_mb <= headroom_mb:
        return f"lower headroom_mb to {headroom_mb - memory_mb}"
    if code == "zone" and cloud.context.policy.cross_zones:
        return None
    change = _CHANGES.get(code)
    return change and change.format(host=host, memory_mb=memory_mb, vcpus=server.vcpus - cloud.free_vcpus(host))
