"""The hosts and servers that the operator's scope, exclusions, cells and storage domains name."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from .._model.errors import InputError, suggest
from .._model.policy import Exclusions
from .._model.rules import Scope
from .._model.snapshot import Server, Snapshot
from .rules.matching import Matcher

_PROJECT_ID = re.compile(r"[0-9a-fA-F-]{32,36}")


def hosts_in_scope(snapshot: Snapshot, scope: Scope, key: str = "scope") -> frozenset[str]:
    names = {host.name for host in snapshot.hosts}
    chosen = set(names)
    if scope.zones is not None:
        zones = _grouped((host.zone, host.name) for host in snapshot.hosts if host.zone)
        chosen &= _members(f"{key}.zones", scope.zones, zones)
    if scope.aggregates is not None:
        aggregates = _grouped((each.name, host) for each in snapshot.aggregates for host in each.hosts if host in names)
        chosen &= _members(f"{key}.aggregates", scope.aggregates, aggregates)
    if scope.hosts is not None:
        chosen &= hosts_matching(f"{key}.hosts", scope.hosts, names)
    if not chosen and scope != Scope():
        raise InputError(
            f"policy: {key}: no host meets all of its keys, or a list is empty. Widen it, or leave it out."
        )
    return frozenset(chosen)


def project_ids(snapshot: Snapshot, entry: str, key: str, origin: str = "policy: ") -> list[str]:
    """Of the projects that have this name, or else the entry itself. A tenant chooses neither."""
    unnamed = snapshot.cloud and not snapshot.project_names and not _PROJECT_ID.fullmatch(entry)
    if unnamed and all(server.project_id != entry for server in snapshot.servers):
        raise InputError(
            f"{origin}{key}: {entry!r} cannot be looked up, as Keystone did not list the projects. "
            "Give the project's id."
        )
    named = (each for each, name in snapshot.project_names.items() if name.casefold() == entry.casefold())
    return sorted(named) or [entry]


def parts_of(snapshot: Snapshot, parts: Mapping[str, tuple[str, ...]], key: str) -> dict[str, str]:
    """The cell or storage domain of each host that a pattern matches."""
    names, found = {host.name for host in snapshot.hosts}, dict[str, str]()
    for part, patterns in parts.items():
        for host in sorted(hosts_matching(f"{key}.{part}", patterns, names)):
            if found.setdefault(host, part) != part:
                raise InputError(f"policy: {key}: {host} is in both {found[host]} and {part}. Narrow a pattern.")
    return found


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for group, host in pairs:
        groups.setdefault(group, set()).add(host)
    return groups


def _members(key: str, wanted: Iterable[str], groups: Mapping[str, set[str]]) -> set[str]:
    for name in wanted:
        if name not in groups:
            raise InputError(f"policy: {key}: no host is in {name!r}. {suggest(name, groups)}")
    return {host for name in wanted for host in groups[name]}


def hosts_matching(key: str, patterns: Iterable[str], names: Collection[str]) -> set[str]:
    found, matcher = set[str](), Matcher()
    for pattern in patterns:
        if not (matched := matcher.names(pattern, names, f"policy: {key}")):
            glob = " For any text, write '.*'." if re.search(r"(?<![.\])])\*", pattern) else ""
            raise InputError(f"policy: {key}: '{pattern}' matches no whole host name. {suggest(pattern, names)}{glob}")
        found.update(matched)
    return found


def _entries(snapshot: Snapshot, exclude: Exclusions) -> Iterator[tuple[str, str, Callable[[Server], Iterable[str]]]]:
    """For each entry but the patterns: its key, its text, and the values of a server that are compared with it."""

    def project(server: Server) -> tuple[str, str]:
        return server.project_id or "", snapshot.project_names.get(server.project_id or "", "")

    def metadata(server: Server) -> list[str]:
        return [f"{key}={value}" for key, value in server.metadata.items()]

    yield from (("ids", each, lambda server: [server.id]) for each in exclude.ids)
    yield from (("projects", each, project) for each in exclude.projects)
    yield from (("tags", each, lambda server: server.tags) for each in exclude.tags)
    yield from (("metadata", f"{key}={value}", metadata) for key, value in exclude.metadata.items())


def _matches(snapshot: Snapshot, exclude: Exclusions) -> Iterator[tuple[str, str, list[str], Collection[str]]]:
    """For each entry: its key and text, the ids of the servers that it names, and all values that it might have."""
    matcher, named = Matcher(), [server for server in snapshot.servers if server.name] if exclude.names else []
    for pattern in exclude.names:
        places = matcher.servers(pattern, named, "policy: exclude.names")
        yield "names", pattern, [named[place].id for place, _ in places], ()
    indexes: dict[str, dict[str, set[str]]] = {}
    for key, entry, values_of in _entries(snapshot, exclude):
        if key not in indexes:
            # These ignore case, since YAML and people turn `true` into `True`.
            indexes[key] = _grouped((each.casefold(), s.id) for s in snapshot.servers for each in values_of(s) if each)
        yield key, entry, list(indexes[key].get(entry.casefold(), ())), indexes[key]


def excluded_servers(snapshot: Snapshot, exclude: Exclusions) -> dict[str, str]:
    for entry in exclude.projects:
        project_ids(snapshot, entry, "exclude.projects")
    found: dict[str, str] = {}
    for key, entry, ids, _ in _matches(snapshot, exclude):
        found |= dict.fromkeys(ids, f"exclude.{key} has '{entry}'")
        if key == "projects" and not ids and not _PROJECT_ID.fullmatch(entry):
            why = f"exclude.projects has '{entry}', which may be its project, as that has no name. Give it by id"
            found = dict.fromkeys(_of_nameless_projects(snapshot), why) | found
    return found


def _of_nameless_projects(snapshot: Snapshot) -> list[str]:
    """A project can be deleted while its servers run on."""
    gathered = snapshot.servers if snapshot.cloud else ()
    return [server.id for server in gathered if server.project_id and server.project_id not in snapshot.project_names]


def idle_exclusions(snapshot: Snapshot, exclude: Exclusions) -> Iterator[str]:
    """Only warnings, since servers come and go while a policy stays."""
    for key, entry, ids, known in _matches(snapshot, exclude):
        if not ids:
            # Metadata can hold a tenant's secrets, and names and ids are too many to search.
            hint = f" {suggest(entry, known)}" if key in ("projects", "tags") else ""
            yield f"exclude.{key}: '{entry}' excludes no server.{hint}"
