"""Placement's providers: their inventories, traits and usage, in about one call for each."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .._model.scheduling import ChildProvider
from .connection import Api, ApiError
from .paging import Json
from .parallel import read_each

Amounts = Mapping[str, int]
Allocations = dict[str, Amounts]  # by consumer

MAX_AMOUNT = 10**9  # the most that a snapshot holds. Placement allows more, which operators use to mean "no limit"


def capacity(inventory: Json) -> int:
    return int((inventory["total"] - inventory["reserved"]) * inventory["allocation_ratio"])


@dataclass(frozen=True, slots=True)
class Pool:
    """A sharing provider."""

    id: str
    name: str
    inventories: Json
    roots: frozenset[str]  # of the trees that it shares with


class Providers:
    """Inventories and traits are read once. Usage can be read again and again."""

    def __init__(self, placement: Api, roots: Iterable[str]) -> None:
        self._placement = placement
        records = self._list()
        self.names = {record["uuid"]: record["name"] for record in records}
        self._trees = defaultdict(list)
        for record in records:
            self._trees[record["root_provider_uuid"] or record["uuid"]].append(record["uuid"])
        self._roots = [root for root in roots if root in self._trees]
        members = [member for root in self._roots for member in self._trees[root]]
        self._inventories = read_each(lambda member: self._part(member, "inventories"), members)
        self.pools = [self._pool(record) for record in self._list(required="MISC_SHARES_VIA_AGGREGATE")]
        self.traits: dict[str, tuple[str, ...]] = {}
        self._used: dict[str, Amounts] = {}

    def all_roots(self) -> set[str]:
        return set(self._trees)

    def inventories(self, root: str) -> dict[str, list[Json]]:
        """Those of the whole tree, by class."""
        by_class = defaultdict(list)
        for member in sorted(self._trees.get(root, ())):
            for name, inventory in self._inventories[member].items():
                by_class[name].append(inventory)
        return dict(sorted(by_class.items()))

    def used(self, root: str) -> Counter[str]:
        total: Counter[str] = Counter()
        for member in self._trees[root]:
            total.update(self._used.get(member, {}))
        return total

    def children(self, root: str) -> list[ChildProvider]:
        return [
            ChildProvider(
                capacity={name: min(capacity(each), MAX_AMOUNT) for name, each in sorted(inventories.items())},
                used={name: min(amount, MAX_AMOUNT) for name, amount in sorted(self._used[member].items()) if amount},
                traits=self.traits[member],
            )
            for member in sorted(self._trees[root])
            if member != root and (inventories := self._inventories[member])
        ]

    def read_usage(self) -> None:
        # One call covers every tree that has a megabyte free. Only the rest are asked one by one.
        found = self._placement.get("/allocation_candidates", params={"resources": "MEMORY_MB:1"})["provider_summaries"]
        self._used = {key: {n: each["used"] for n, each in entry["resources"].items()} for key, entry in found.items()}
        self.traits |= {key: tuple(sorted(entry["traits"])) for key, entry in found.items()}
        missed = [member for member, inventories in self._inventories.items() if inventories and member not in found]
        self._used |= read_each(lambda member: self._part(member, "usages"), missed)
        without_traits = [member for member in (*self._roots, *missed) if member not in self.traits]
        self.traits |= read_each(lambda member: tuple(sorted(self._part(member, "traits"))), without_traits)

    def allocations(self, provider: str) -> Allocations:
        return {consumer: held["resources"] for consumer, held in self._part(provider, "allocations").items()}

    def _pool(self, record: Json) -> Pool:
        aggregates = self._part(record["uuid"], "aggregates")
        members = self._list(member_of="in:" + ",".join(aggregates)) if aggregates else []
        roots = frozenset(member["root_provider_uuid"] or member["uuid"] for member in members)
        return Pool(record["uuid"], record["name"], self._part(record["uuid"], "inventories"), roots)

    def _list(self, **filters: str) -> list[Json]:
        return list(self._placement.get("/resource_providers", params=filters)["resource_providers"])

    def _part(self, provider: str, part: str) -> Json:
        try:
            found: Json = self._placement.get(f"/resource_providers/{provider}/{part}")[part]
        except ApiError as error:
            if error.status != 404:
                raise
            return {}  # deleted since it was listed
        return found
