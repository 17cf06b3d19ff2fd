"""Why a server cannot leave its host."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .._model.policy import HiddenFit
from .._model.snapshot import Hazard, Server
from .context import Context, Refusal, moves_cold
from .filters.placement import unfit_for_source
from .numa.guests import NUMA_KINDS, guest_of

# The code that lets such a server move, and why it otherwise stays.
_HAZARDS: Mapping[Hazard, tuple[HiddenFit, str]] = {
    "direct_port": ("sriov_port", "it has an SR-IOV or vDPA port, which Nova unplugs for the whole of a move"),
    "indirect_port": ("sriov_port", "it has an SR-IOV port, and no API shows where a virtual function is free"),
    "accelerator_port": ("accelerator", "it has an accelerator's port, which Nova does not move"),
    "ports_unknown": ("sriov_port", "Neutron did not answer, so it may have an SR-IOV port"),
    "encrypted_volume": (
        "encrypted_volume",
        "it has an encrypted volume, whose key Nova fetches as the caller. If that is refused, a live move fails "
        "and a cold move ends in ERROR",
    ),
    "volumes_unknown": ("encrypted_volume", "Cinder did not answer, so it may have an encrypted volume"),
    "numa": ("numa", "it has a NUMA topology, and no API shows where that fits"),
    "huge_pages": ("huge_pages", "it has huge pages, and no API shows where they fit"),
}


def pins(context: Context, server: Server) -> list[Refusal]:
    """Empty if the server can move."""
    return [
        *_by_choice(context, server),
        *_by_state(context, server),
        *_by_hidden_fit(context, server),
        *_by_hazard(context, server),
        *(_by_nodes(context, server) if server.numa_nodes else ()),
    ]


def pinned_servers(context: Context) -> dict[str, Refusal]:
    """By id, with the first reason. Take it from `Context.shared`."""
    return {server.id: found[0] for server in context.snapshot.servers if (found := pins(context, server))}


def moves_only_for_drain(context: Context, server: Server) -> bool:
    """Once off its host such a server is pinned again, so it must go straight to its place."""
    return moves_cold(context, server) or _moves_locked(context, server) or _moves_excluded(context, server)


def _moves_locked(context: Context, server: Server) -> bool:
    return context.policy.drain_locked and server.locked and server.host in context.to_empty


def _moves_excluded(context: Context, server: Server) -> bool:
    """Planning again excludes by id each server whose move has failed, and that must hold in a drain too."""
    asked = context.policy.drain_excluded and server.host in context.to_empty
    return asked and server.id in context.excluded and server.id not in context.excluded_by_id


def _by_choice(context: Context, server: Server) -> Iterator[Refusal]:
    if server.host not in context.in_scope:
        yield Refusal("out_of_scope", f"its host {server.host} is out of scope")
    if (entry := context.excluded.get(server.id)) and not _moves_excluded(context, server):
        yield Refusal("excluded", f"the policy's {context.excluded_by_id.get(server.id, entry)}")
    if cluster := context.in_unread_cluster.get(server.id):
        yield Refusal(
            "cluster_unread", f"it may be a node of the Kubernetes cluster {cluster}, which could not be read"
        )
    if why := context.blazar.why_held(server):
        yield Refusal("blazar_lease", why)


def _by_state(context: Context, server: Server) -> Iterator[Refusal]:
    cold = moves_cold(context, server)
    if server.status not in ("ACTIVE", "PAUSED") and not cold:
        yield Refusal("server_state", f"it is {server.status}, and only ACTIVE and PAUSED servers move")
    elif server.task_state:
        yield Refusal("server_busy", f"it is busy ({server.task_state})")
    elif server.power_state and not cold:
        yield Refusal("power_state", f"its guest is neither running nor paused ({server.power_state})")
    if server.locked and not _moves_locked(context, server):
        yield Refusal("server_locked", "it is locked")
    if not context.hosts[server.host].up:
        yield Refusal("source_down", f"its host {server.host} is down")
    if why := unfit_for_source(context, server):
        yield Refusal("source_units", f"Placement would not renew its allocation, as its host {server.host} {why}")
    for group in context.groups_of.get(server.id, ()):
        if group.policy == "affinity":
            yield Refusal("affinity_group", f"Nova cannot move a member of the affinity group {group.name}")
        elif group.policy == "anti-affinity" and not context.policy.nova.may_use("ServerGroupAntiAffinityFilter"):
            why = "and nova.enabled_filters lacks ServerGroupAntiAffinityFilter, so Nova would put it in ERROR"
            yield Refusal("group_filter_off", f"it is in the anti-affinity group {group.name}, {why}")
    if follower := context.hint_anchors.get(server.id):
        yield Refusal("hint_anchor", f"{follower.name} was built with a same_host hint that names it")


def _by_hidden_fit(context: Context, server: Server) -> Iterator[Refusal]:
    hidden, nova = context.request(server).hidden, context.policy.nova
    if "host_state" in hidden and not nova.may_use("ComputeCapabilitiesFilter"):
        hidden = {kind: key for kind, key in hidden.items() if kind != "host_state"}
    if server.scheduler_hints.get("query") and nova.may_use("JsonFilter"):
        hidden = {**hidden, "host_state": "a query hint"}
    if server.numa_nodes:
        hidden = {kind: key for kind, key in hidden.items() if kind not in NUMA_KINDS}
    if why := _vtpm_stays(context, server):
        yield Refusal("vtpm", why)
        hidden = {kind: key for kind, key in hidden.items() if kind != "vtpm"}
    for kind, key in hidden.items():
        if kind not in context.policy.move_unchecked:
            yield Refusal(kind, f"it has {key}, and no API shows where that fits (move_unchecked: {kind} would try)")


def _by_hazard(context: Context, server: Server) -> Iterator[Refusal]:
    for kind, why in map(_HAZARDS.__getitem__, server.hazards):
        # A topology that the flavor or image accounts for goes by their code alone.
        explained = kind in ("numa", "huge_pages") and context.request(server).hidden.keys() & {
            "numa",
            "huge_pages",
            "vpmem",
        }
        if (
            kind not in context.policy.move_unchecked
            and not explained
            and not (kind in NUMA_KINDS and server.numa_nodes)
        ):
            yield Refusal(kind, f"{why} (move_unchecked: {kind} would try)")


def _by_nodes(context: Context, server: Server) -> Iterator[Refusal]:
    if not guest_of(context, server) and "numa" not in context.policy.move_unchecked:
        why = "its pinned CPUs do not agree with its PCPU in Placement, as under vcpu_pin_set"
        yield Refusal("numa", f"{why} (move_unchecked: numa would try)")


def _vtpm_stays(context: Context, server: Server) -> str | None:
    """No opt-in helps here."""
    if not (security := context.request(server).tpm_security):
        return None
    if not moves_cold(context, server):
        why = "it has a vTPM, which Nova moves live only if the flavor has hw:tpm_secret_security=host"
        return None if security == "host" else why
    why = "it has a vTPM whose secret is its owner's, and a cold move by another user can end in ERROR"
    return None if security == "deployment" else why
