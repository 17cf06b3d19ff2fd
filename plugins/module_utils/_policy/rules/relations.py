"""Which servers the policy's hard rules keep together or apart, without a table of all pairs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple, cast

from ..._model.rules import Rule, RuleKind
from .selectors import Match, Selection

_MOST_PAIRS_TRIED = 100  # for two keys. The first pair serves, unless a third rule relates it too


class Override(NamedTuple):
    """Two servers, by place, that a rule matches and does not relate, since an earlier one decides."""

    rule: Rule
    earlier: Rule
    servers: tuple[int, int]


class Profile(NamedTuple):
    """The rules that a server matches, as keys: one for each rule and set of captures."""

    left: frozenset[int]
    right: frozenset[int]


class Relations:
    """Servers with one profile are alike to every rule, so questions are asked about profiles, by number."""

    def __init__(self, selections: Sequence[Selection], servers: int) -> None:
        self.rules = [each.rule for each in selections]
        self._rule_of_key: list[int] = []
        sides = [self._keyed(number, each) for number, each in enumerate(selections)]
        keys: list[tuple[list[int], list[int]]] = [([], []) for _ in range(servers)]
        for both in sides:
            for side, matched in enumerate(both):
                for server, key in matched:
                    keys[server][side].append(key)
        numbers: dict[Profile, int] = {}
        self.profile_of = [numbers.setdefault(Profile(*map(frozenset, each)), len(numbers)) for each in keys]
        self.profiles = list(numbers)

    def _keyed(self, number: int, selection: Selection) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """(server, key) for each side of a rule. Keys rise with the rule's place, so the least key decides."""
        first_key = len(self._rule_of_key)
        keys: dict[tuple[str | None, ...], int] = {}

        def side(matches: list[Match]) -> list[tuple[int, int]]:
            return [(place, keys.setdefault(captures, first_key + len(keys))) for place, captures in matches]

        both = side(selection.servers), side(selection.others)
        self._rule_of_key += [number] * len(keys)
        return both

    def rule_of(self, key: int) -> Rule:
        return self.rules[self._rule_of_key[key]]

    def between(self, one: int, other: int, kind: RuleKind) -> Rule | None:
        """The rule of this kind that relates two profiles. In each direction the first rule that matches decides."""
        a, b = self.profiles[one], self.profiles[other]
        for shared in (a.left & b.right, b.left & a.right):
            if shared and (rule := self.rule_of(min(shared))).kind == kind:
                return rule
        return None

    def bonded_profiles(self) -> Iterator[tuple[int, int, Rule]]:
        """Each pair of profiles that always_with relates, once; a profile may be paired with itself."""
        with_right: dict[int, list[int]] = defaultdict(list)
        for number, profile in enumerate(self.profiles):
            for key in profile.right:
                if self.rule_of(key).kind == "always_with":
                    with_right[key].append(number)
        pairs = {
            (min(one, other), max(one, other))
            for one, profile in enumerate(self.profiles)
            for key in profile.left
            for other in with_right.get(key, ())
        }
        for one, other in sorted(pairs):
            if rule := self.between(one, other, "always_with"):
                yield one, other, rule

    def overrides(self) -> Iterator[Override]:
        """One example for each two rules."""
        if len({rule.kind for rule in self.rules}) < 2:
            return
        members: dict[int, list[int]] = defaultdict(list)
        for place, profile in enumerate(self.profile_of):
            members[profile].append(place)
        left, right = self._by_opposed_keys(0), self._by_opposed_keys(1)
        told: set[tuple[int, int]] = set()
        for keys in sorted(left.keys() & right.keys()):
            rule = self.rule_of(keys[1])
            for one, other in islice(product(left[keys], right[keys]), _MOST_PAIRS_TRIED):
                first = min(self.profiles[one].left & self.profiles[other].right)
                numbers = self._rule_of_key[first], self._rule_of_key[keys[1]]
                if numbers in told:
                    break
                servers = members[one][0], members[other][-1]
                if servers[0] != servers[1] and not self.between(one, other, cast(RuleKind, rule.kind)):
                    told.add(numbers)
                    yield Override(rule, self.rule_of(first), servers)

    def _by_opposed_keys(self, side: int) -> dict[tuple[int, int], list[int]]:
        """The profiles that have, on one side, both a key of always_with and one of never_with."""
        kinds = [rule.kind for rule in self.rules]
        found = defaultdict(list)
        for number, profile in enumerate(self.profiles):
            for first, later in combinations(sorted(profile[side]), 2):
                if kinds[self._rule_of_key[first]] != kinds[self._rule_of_key[later]]:
                    found[first, later].append(number)
        return found
