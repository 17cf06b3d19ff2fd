"""Reads a policy."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from .._model.policy import Policy
from .._model.reading.records import folded, read_record
from .._model.snapshot import Snapshot
from .host_names import Groups, HostNames
from .names import check_cost_names, check_filter_names


def read_policy(data: object, origin: str = "policy") -> Policy:
    policy = read_record(Policy, {} if data is None else data, origin)
    check_filter_names(policy, origin)
    check_cost_names(policy, origin)
    return policy


def read_policy_for(snapshot: Snapshot, data: object, origin: str = "policy", groups: Groups | None = None) -> Policy:
    """With the hosts to drain by their own names. They include those that a what-if has removed."""
    removed = [host.name for host in snapshot.hosts if host.removed]
    if isinstance(data, Mapping):
        written = {folded(str(key)): value for key, value in data.items()}
        if removed and not written.get("drain"):  # before it is read, or `goal: drain` would be refused
            data = {key: value for key, value in data.items() if folded(str(key)) != "drain"} | {"drain": removed}
    policy = read_policy(data, origin)
    drained = HostNames.of(snapshot, groups or {}).resolve((*policy.drain, *removed), f"{origin}: drain")
    return replace(policy, drain=tuple(drained))
