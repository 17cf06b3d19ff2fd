"""The rules by which servers are coloured."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..._policy.context import Context

_HUES = 8  # as many as the styles define


class Key(NamedTuple):
    letter: str  # tells rules apart where colours repeat or cannot be seen
    hue: int
    label: str
    servers: frozenset[str]


def legend(context: Context) -> list[Key]:
    return [Key(_letters(place), place % _HUES, *rule) for place, rule in enumerate(_rules(context))]


def _rules(context: Context) -> Iterator[tuple[str, frozenset[str]]]:
    for rule, servers, others in context.rulebook.selections:
        members = frozenset(context.everyone[place].id for place, _ in (*servers, *others))
        yield rule.label + " (soft)" * bool(rule.weight), members
    if nodes := [node for cluster in context.snapshot.kubernetes for node in cluster.nodes]:
        for label, is_control_plane in ("Kubernetes control planes", True), ("Kubernetes workers", False):
            ids = (node.server_id for node in nodes if node.control_plane == is_control_plane)
            yield label, frozenset(ids).intersection(context.servers)
    # A cloud has thousands of server groups, so those of one policy share a key.
    by_policy: dict[str, set[str]] = defaultdict(set)
    for group in context.snapshot.server_groups:
        by_policy[group.policy].update(each for each in group.members if each in context.servers)
    yield from ((f"{policy} groups", frozenset(ids)) for policy, ids in sorted(by_policy.items()))


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
