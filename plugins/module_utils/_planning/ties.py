"""The search's view of the rules between servers: never_with, always_with and server groups."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .._policy.relations import Relations


class Kin(NamedTuple):
    """All that rules know of a block."""

    profiles: tuple[tuple[int, int], ...]  # (profile, how many servers have it)
    groups: frozenset[int] = frozenset()  # that allow one member on a host
    spread: frozenset[int] = frozenset()  # soft anti-affinity groups
    gathered: frozenset[int] = frozenset()  # soft affinity groups
    home: str | None = None  # only for members of soft groups


class RuleTies:
    def __init__(self, relations: Relations) -> None:
        self._relations = relations
        self._numbers = {Kin(()): 0}
        self._kins = list(self._numbers)
        # Bounded, because a large cloud has too many pairs of kins to remember.
        self.between = lru_cache(maxsize=1 << 18)(self._between)

    def kin_of(
        self, profiles: Iterable[int], groups: Iterable[int], *, spread: list[int], gathered: list[int], home: str
    ) -> int:
        bound = Counter(profile for profile in profiles if any(self._relations.profiles[profile]))
        kin = Kin(
            tuple(sorted(bound.items())),
            frozenset(groups),
            frozenset(spread),
            frozenset(gathered),
            home if spread or gathered else None,
        )
        if kin not in self._numbers:
            self._numbers[kin] = len(self._kins)
            self._kins.append(kin)
        return self._numbers[kin]

    def _between(self, one: int, other: int) -> tuple[int, int, int]:
        a, b, relate = self._kins[one], self._kins[other], self._relations.between
        apart, together = len(a.groups & b.groups), 0
        for profile, count in a.profiles:
            for other_profile, other_count in b.profiles:
                apart += count * other_count * bool(relate(profile, other_profile, "never_with"))
                together += count * other_count * bool(relate(profile, other_profile, "always_with"))
        # Only what a soft group has achieved is protected, so that it is never a reason to move.
        soft = -len(a.gathered & b.gathered) if a.home == b.home else len(a.spread & b.spread)
        return apart, together, soft

    def marks(self, kin: int) -> frozenset[int]:
        """Even and odd numbers for the two sides of a rule's key; a group is both sides, below zero."""
        known = self._kins[kin]
        marks = {-2 * group - side for group in known.groups | known.spread | known.gathered for side in (1, 2)}
        for profile, _ in known.profiles:
            for side, keys in enumerate(self._relations.profiles[profile]):
                marks.update(2 * key + side for key in keys)
        return frozenset(marks)

    def related(self, kins: Sequence[int]) -> set[tuple[int, int]]:
        marked: dict[int, list[int]] = defaultdict(list)
        for position, kin in enumerate(kins):
            for mark in self.marks(kin):
                marked[mark].append(position)
        return {(a, b) for mark, each in marked.items() for b in marked.get(mark ^ 1, ()) for a in each}
