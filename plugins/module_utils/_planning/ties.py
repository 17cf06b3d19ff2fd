"""The search's view of the rules between servers: never_with, always_with and one-a-host anti-affinity."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .._policy.relations import Relations


class Kin(NamedTuple):
    """All that rules know of a block."""

    profiles: tuple[tuple[int, int], ...]  # (profile, how many servers have it)
    groups: frozenset[int]


class RuleTies:
    def __init__(self, relations: Relations) -> None:
        self._relations = relations
        self._numbers = {Kin((), frozenset()): 0}
        self._kins = list(self._numbers)
        # Bounded, because a large cloud has too many pairs of kins to remember.
        self.between = lru_cache(maxsize=1 << 18)(self._between)

    def kin_of(self, profiles: Iterable[int], groups: Iterable[int]) -> int:
        bound = Counter(profile for profile in profiles if any(self._relations.profiles[profile]))
        kin = Kin(tuple(sorted(bound.items())), frozenset(groups))
        if kin not in self._numbers:
            self._numbers[kin] = len(self._kins)
            self._kins.append(kin)
        return self._numbers[kin]

    def _between(self, one: int, other: int) -> tuple[int, int]:
        a, b, relate = self._kins[one], self._kins[other], self._relations.between
        apart, together = len(a.groups & b.groups), 0
        for profile, count in a.profiles:
            for other_profile, other_count in b.profiles:
                apart += count * other_count * bool(relate(profile, other_profile, "never_with"))
                together += count * other_count * bool(relate(profile, other_profile, "always_with"))
        return apart, together

    def marks(self, kin: int) -> frozenset[int]:
        """Even and odd numbers for the two sides of a rule's key; a group is both sides, below zero."""
        marks = {-2 * group - side for group in self._kins[kin].groups for side in (1, 2)}
        for profile, _ in self._kins[kin].profiles:
            for side, keys in enumerate(self._relations.profiles[profile]):
                marks.update(2 * key + side for key in keys)
        return frozenset(marks)

    def related(self, kins: Sequence[int]) -> set[tuple[int, int]]:
        marked: dict[int, list[int]] = defaultdict(list)
        for position, kin in enumerate(kins):
            for mark in self.marks(kin):
                marked[mark].append(position)
        return {(a, b) for mark, each in marked.items() for b in marked.get(mark ^ 1, ()) for a in each}
