"""The search's view of the rules between servers: never_with, always_with and server groups."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ..._policy.rules.relations import Relations


class AffinityClass(NamedTuple):
    """All that rules know of a block."""

    profiles: tuple[tuple[int, int], ...]  # (profile, how many servers have it)
    groups: frozenset[int] = frozenset()  # that allow one member on a host
    spread: frozenset[int] = frozenset()  # soft anti-affinity groups
    gathered: frozenset[int] = frozenset()  # soft affinity groups
    home: str | None = None  # only for members of soft groups


class RuleAffinity:
    def __init__(self, relations: Relations, *, parts: bool) -> None:
        self._relations, self._parts = relations, parts
        self._numbers = {AffinityClass(()): 0}
        self._classes = list(self._numbers)
        # Bounded, because a large cloud has too many pairs of classes to remember.
        self.between = lru_cache(maxsize=1 << 18)(self._between)
        self.marks = cache(self._marks)
        self._faces = cache(lambda each: frozenset(mark ^ 1 for mark in self.marks(each)))

    def parting(self, on: bool) -> RuleAffinity:
        if on == self._parts or not any(each.spread for each in self._classes):
            return self
        other = RuleAffinity(self._relations, parts=on)
        other._classes = self._classes
        return other

    def class_of(
        self, profiles: Iterable[int], groups: Iterable[int], *, spread: list[int], gathered: list[int], home: str
    ) -> int:
        bound = Counter(profile for profile in profiles if any(self._relations.profiles[profile]))
        affinity_class = AffinityClass(
            tuple(sorted(bound.items())),
            frozenset(groups),
            frozenset(spread),
            frozenset(gathered),
            home if spread or gathered else None,
        )
        if affinity_class not in self._numbers:
            self._numbers[affinity_class] = len(self._classes)
            self._classes.append(affinity_class)
        return self._numbers[affinity_class]

    def _between(self, one: int, other: int) -> tuple[int, int, int]:
        if self._faces(one).isdisjoint(self.marks(other)):
            return 0, 0, 0
        a, b, relate = self._classes[one], self._classes[other], self._relations.between
        apart, together = len(a.groups & b.groups), 0
        for profile, count in a.profiles:
            for other_profile, other_count in b.profiles:
                apart += count * other_count * bool(relate(profile, other_profile, "never_with"))
                together += count * other_count * bool(relate(profile, other_profile, "always_with"))
        # Unless groups are to be parted, only what one has achieved is protected, so that it is no reason to move.
        soft = len(a.spread & b.spread) if self._parts or a.home != b.home else 0
        soft -= len(a.gathered & b.gathered) if a.home == b.home else 0
        return apart, together, soft

    def _marks(self, affinity_class: int) -> frozenset[int]:
        """Even and odd numbers for the two sides of a rule's key; a group is both sides, below zero."""
        known = self._classes[affinity_class]
        marks = {-2 * group - side for group in known.groups | known.spread | known.gathered for side in (1, 2)}
        for profile, _ in known.profiles:
            for side, keys in enumerate(self._relations.profiles[profile]):
                marks.update(2 * key + side for key in keys)
        return frozenset(marks)

    def shunned(self, affinity_class: int) -> frozenset[int]:
        groups, rule_of = self._classes[affinity_class].groups, self._relations.rule_of
        faced = self._faces(affinity_class)
        return frozenset(
            m for m in faced if ((-1 - m) // 2 in groups if m < 0 else rule_of(m // 2).kind == "never_with")
        )

    def related(self, classes: Sequence[int]) -> set[tuple[int, int]]:
        marked: dict[int, list[int]] = defaultdict(list)
        for position, affinity_class in enumerate(classes):
            for mark in self.marks(affinity_class):
                marked[mark].append(position)
        return {(a, b) for mark, each in marked.items() for b in marked.get(mark ^ 1, ()) for a in each}
