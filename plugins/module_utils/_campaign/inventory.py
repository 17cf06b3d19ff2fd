"""Which inventory host is which of Nova's. A wrong match would reboot a host that is full, so doubt means no match."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from .._model.snapshot import Host


def inventory_names(hosts: Iterable[Host], inventory: Mapping[str, str | None]) -> dict[str, str]:
    """By Nova's host. `inventory` has each inventory name, with Nova's name for that host if the operator gave it."""
    declared, whole, short = (defaultdict[str, set[str]](set) for _ in range(3))
    for name, given in inventory.items():
        if given:
            declared[given].add(name)
        else:
            whole[name].add(name)
            short[_short(name)].add(name)
    found = {}
    for host in hosts:
        names = {host.name, host.hypervisor_hostname or host.name}
        # Two names that both have a domain must agree in it.
        by_short = _under(whole, map(_short, names)) | (_under(short, names) if "." not in "".join(names) else set())
        reported = {host.inventory_name} if host.inventory_name else set()
        if len(best := reported or _under(declared, names) or _under(whole, names) or by_short) == 1:
            found[host.name] = min(best)
    claims = Counter(found.values())
    return {host: name for host, name in found.items() if claims[name] == 1}


def _under(index: Mapping[str, set[str]], keys: Iterable[str]) -> set[str]:
    return {name for key in keys for name in index.get(key, ())}


def _short(name: str) -> str:
    return name.partition(".")[0]
