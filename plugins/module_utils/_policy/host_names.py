"""The hosts that an operator means by a name: a host, a hypervisor, an inventory group, an aggregate or a pattern."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from .._model.errors import InputError, abridge, suggest
from .._model.snapshot import Snapshot
from .rules.matching import Matcher

Groups = Mapping[str, Sequence[str]]

_PLAIN_NAME = re.compile(r"[\w.-]*")
_LONE_DOT = re.compile(r"(\\.|\[[^]]*\])|\.(?![*+?{])")


class HostNames:
    def __init__(
        self, hosts: Mapping[str, Collection[str]], aggregates: Groups, groups: Groups, zones: Groups | None = None
    ) -> None:
        """`hosts` has the other names of each of Nova's service hosts. `groups` are the inventory's."""
        self._hosts, self._aggregates, self._groups, self._zones = hosts, aggregates, groups, zones or {}
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._by_short_name: dict[str, set[str]] = defaultdict(set)
        for host, others in hosts.items():
            for name in (host, *others):
                self._by_name[name].add(host)
                self._by_short_name[name.partition(".")[0]].add(host)

    @classmethod
    def of(cls, snapshot: Snapshot, groups: Groups) -> HostNames:
        hosts = {h.name: list(filter(None, [h.hypervisor_hostname, h.inventory_name])) for h in snapshot.hosts}
        zones = defaultdict(list)
        for host in snapshot.hosts:
            zones[host.zone or ""].append(host.name)
        return cls(hosts, {each.name: each.hosts for each in snapshot.aggregates}, groups, zones)

    def resolve(self, entries: Iterable[str], key: str) -> list[str]:
        """Each host once, in the order of the entries. `key` says where they were written."""
        return list(dict.fromkeys(host for entry in entries for host in self._meant_by(entry, key)))

    def behind(self, name: str, given: str | None) -> tuple[int, str] | None:
        """The one host that an inventory host can be, after a rank that is lower for better evidence."""
        if given:
            rank, found = 1, [given] if given in self._hosts else sorted(self._by_name.get(given, ()))
        else:
            rank, found = 2 if name in self._by_name else 3, sorted(self._by_name.get(name) or self._called(name))
        return (rank, found[0]) if len(found) == 1 else None

    def _meant_by(self, entry: str, key: str) -> list[str]:
        if entry in self._hosts:
            return [entry]
        kind, _, name = entry.partition(":")
        if kind == "zone" and name in self._zones:
            return sorted(self._zones[name])
        kinds, name = ([kind], name) if kind in ("group", "aggregate") and name else (["group", "aggregate"], entry)
        meanings = {}
        if "group" in kinds and name in self._groups:
            meanings[f"group:{name}"] = [self._member(each, name, key) for each in self._groups[name]]
        if "aggregate" in kinds and name in self._aggregates:
            meanings[f"aggregate:{name}"] = sorted(filter(self._hosts.__contains__, self._aggregates[name]))
        meanings |= {host: [host] for host in self._called(entry)}
        if len(set(map(frozenset, meanings.values()))) > 1:
            choices = " or ".join(f"{label} ({abridge(hosts) or 'no host'})" for label, hosts in meanings.items())
            raise InputError(f"{key}: {entry!r} is ambiguous. Write {choices}.")
        if not meanings:
            return self._matching(entry, key)
        label, hosts = next(iter(meanings.items()))
        if not hosts:
            raise InputError(f"{key}: {label} has no compute host. Add one to it, or name other hosts.")
        return hosts

    def _called(self, name: str) -> list[str]:
        """A domain may be missing on one side, but two different domains are two machines."""
        if name in self._hosts:
            return [name]
        short, dot, _ = name.partition(".")
        alike = self._by_short_name.get(short, ())
        return sorted(
            self._by_name.get(name)
            or (host for host in alike if not dot or "." not in "".join((host, *self._hosts[host])))
        )

    def _member(self, name: str, group: str, key: str) -> str:
        if len(found := self._called(name)) != 1:
            problem = f"could be {abridge(found)}" if found else "is no compute host or hypervisor of this cloud"
            raise InputError(
                f"{key}: {name!r}, of the inventory group {group}, {problem}. Name the hosts as Nova does."
            )
        return found[0]

    def _matching(self, entry: str, key: str) -> list[str]:
        pattern = _LONE_DOT.sub(lambda found: found[1] or r"\.", entry)
        try:
            matched = [] if _PLAIN_NAME.fullmatch(entry) else Matcher().names(pattern, sorted(self._hosts), key)
        except (re.error, RecursionError, OverflowError):
            matched = []
        if not matched:
            known = [*self._hosts, *self._groups, *self._aggregates, *(f"zone:{each}" for each in self._zones if each)]
            hint = "For any text, write '.*'." if "*" in entry.replace(".*", "") else suggest(entry, known)
            raise InputError(
                f"{key}: {entry!r} is no host, hypervisor, inventory group or aggregate, "
                f"and matches no whole host name. {hint}"
            )
        return matched


def inventory_names(snapshot: Snapshot, inventory: Mapping[str, str | None]) -> dict[str, str]:
    """By Nova's host. `inventory` has each inventory name, with Nova's name for that host if the operator gave it.

    A wrong match would reboot a host that is full, so doubt means no match.
    """
    names, claims = HostNames.of(snapshot, {}), defaultdict[str, dict[int, list[str]]](dict)
    reported = {host.name: host.inventory_name for host in snapshot.hosts if host.inventory_name}
    for name in inventory.keys() - reported.values():
        if found := names.behind(name, inventory[name]):
            claims[found[1]].setdefault(found[0], []).append(name)
    best = {host: ranked[min(ranked)] for host, ranked in claims.items()}
    return {host: rivals[0] for host, rivals in best.items() if len(rivals) == 1} | reported


def in_novas_names(groups: Groups, inventory: Mapping[str, str]) -> Groups:
    """`inventory` is by Nova's host."""
    host_of = {name: host for host, name in inventory.items()}
    return {group: [host_of.get(name, name) for name in members] for group, members in groups.items()}
