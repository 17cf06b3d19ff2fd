"""Reads a policy for planning on one snapshot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from .policy import Policy, read_policy
from .records import folded
from .snapshot import Snapshot


def read_policy_for(snapshot: Snapshot, data: object, origin: str = "policy") -> Policy:
    """The policy also drains the hosts that a what-if has removed."""
    removed = [host.name for host in snapshot.hosts if host.removed]
    if isinstance(data, Mapping):
        written = {folded(str(key)): value for key, value in data.items()}
        if removed and not written.get("drain"):  # before it is read, or `goal: drain` would be refused
            data = {key: value for key, value in data.items() if folded(str(key)) != "drain"} | {"drain": removed}
    policy = read_policy(data, origin)
    return replace(policy, drain=tuple(dict.fromkeys((*policy.drain, *removed))))
