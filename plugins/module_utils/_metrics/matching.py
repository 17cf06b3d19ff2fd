"""Finding the server or host that a label or a key in a file means."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from .._model.snapshot import Host, Server, Snapshot

_STOPPED = ("SHUTOFF", "SUSPENDED", "SHELVED")
_PORT = re.compile(r"\[(.+)\](?::\d+)?|([^:]+):\d+")


def running_servers(snapshot: Snapshot) -> dict[str, Server]:
    return {each.id: each for each in snapshot.servers if each.power_state is None and each.status not in _STOPPED}


def server_ids(snapshot: Snapshot) -> dict[str, str]:
    """Ids by their lower case. Names never match, as tenants choose them."""
    return {server.id.lower(): server.id for server in snapshot.servers}


def match_hosts(hosts: Iterable[Host], names: Iterable[str]) -> dict[str, str]:
    """The host that each name means. A name that could mean two is left out, and so are rivals for one host."""
    exact: dict[str, set[str]] = defaultdict(set)
    shortened: dict[str, set[str]] = defaultdict(set)
    for host in hosts:
        for alias in map(_bare, filter(None, (host.name, host.hypervisor_hostname, host.host_ip))):
            exact[alias].add(host.name)
            shortened[_short(alias)].add(host.name)

    bare = {name: _bare(name) for name in names}
    sure = _sole({name: exact.get(name) for name in bare.values()})
    # One side must be a short name: cmp01.east is not cmp01.west.
    likely = _sole(
        {
            name: shortened.get(name) if _short(name) == name else exact.get(_short(name))
            for name in bare.values()
            if name not in exact
        }
    )
    claims = defaultdict(list)
    for name, host_name in (sure | likely).items():
        claims[host_name].append(name)
    found = sure | {name: host_name for name, host_name in likely.items() if len(claims[host_name]) == 1}
    return {name: found[key] for name, key in bare.items() if key in found}


def _sole(candidates: Mapping[str, set[str] | None]) -> dict[str, str]:
    return {name: next(iter(hosts)) for name, hosts in candidates.items() if hosts and len(hosts) == 1}


def _bare(name: str) -> str:
    name = name.strip().lower()
    if with_port := _PORT.fullmatch(name):
        name = with_port[1] or with_port[2]
    return name.rstrip(".")


def _short(name: str) -> str:
    return name if re.fullmatch(r"[\d.]+|.*:.*", name) else name.partition(".")[0]
