"""Reads a policy for planning on one snapshot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, replace

from .errors import InputError
from .policy import Policy, read_policy
from .records import folded
from .rules import Scope
from .snapshot import Snapshot


def read_policy_for(snapshot: Snapshot, data: object, origin: str = "policy") -> Policy:
    """The policy also drains the hosts that a what-if has removed."""
    removed = [host.name for host in snapshot.hosts if host.removed]
    if isinstance(data, Mapping):
        written = {folded(str(key)): value for key, value in data.items()}
        _check_scope(written.get("scope"), origin)
        _check_selectors(written.get("rules"), origin)
        if removed and not written.get("drain"):  # before it is read, or `goal: drain` would be refused
            data = {key: value for key, value in data.items() if folded(str(key)) != "drain"} | {"drain": removed}
    policy = read_policy(data, origin)
    return replace(policy, drain=tuple(dict.fromkeys((*policy.drain, *removed))))


def _check_scope(scope: object, origin: str) -> None:
    """A variable that came out empty must not widen the scope. Plans write the whole cloud as null in every key."""
    if not isinstance(scope, Mapping) or not scope or list(scope.values()) == [None] * len(fields(Scope)):
        return
    if all(value is None or not str(value).strip() for value in scope.values()):
        raise InputError(
            f"{origin}: scope.{next(iter(scope))}: is empty, which would mean the whole cloud. "
            "Give it a value, or leave scope out."
        )


def _check_selectors(rules: object, origin: str) -> None:
    """Likewise, a rule for one project must not become a rule for all."""
    for number, rule in enumerate(rules if isinstance(rules, list) else [rules]):
        for side, selector in rule.items() if isinstance(rule, Mapping) else ():
            is_selector = folded(str(side)) in ("servers", "always_with", "never_with") and isinstance(
                selector, Mapping
            )
            if is_selector and (empty := [key for key, value in selector.items() if value is None]):
                raise InputError(
                    f"{origin}: rules[{number}].{side}.{empty[0]}: is empty, which would select more servers. "
                    "Give it a value, or leave it out."
                )
