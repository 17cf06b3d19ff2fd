"""Made-up addresses that leave each host inside the same networks of scheduler hints."""

from __future__ import annotations

import contextlib
from ipaddress import IPv4Network, IPv6Network, ip_network

from .._model.errors import InputError
from .._model.snapshot import Server, Snapshot

_MOST_LEVELS = 6  # the groups of an IPv6 address that follow the prefix for documentation


class Networks:
    """Two networks are apart or nested, so an address is the numbers of those around it, from the widest in."""

    def __init__(self, snapshot: Snapshot) -> None:
        hinted = dict.fromkeys(filter(None, (_network(_hinted(server)) for server in snapshot.servers)))
        self._widest_first = sorted(hinted, key=lambda network: network.prefixlen)

    def address(self, original: str | None) -> str | None:
        """None for a host that no hint takes in."""
        return self._renumbered(original or "")[0] if "/" not in (original or "") else None

    def hints(self, server: Server) -> dict[str, tuple[str, ...]]:
        if not (hinted := _hinted(server)):
            return {}
        address, levels = self._renumbered(hinted)
        return {"build_near_host_ip": (address or "unknown",), "cidr": (f"/{32 + 16 * levels}",)}

    def _renumbered(self, text: str) -> tuple[str | None, int]:
        if not self._widest_first or (inner := _network(text)) is None:
            return None, 0
        groups = [
            f"{number:x}"
            for number, outer in enumerate(self._widest_first, 1)
            if outer.prefixlen <= inner.prefixlen and inner.network_address in outer
        ]
        if len(groups) > _MOST_LEVELS:
            raise InputError(
                f"Scheduler hints nest networks more than {_MOST_LEVELS} deep, which cannot be anonymised."
            )
        return ":".join(["2001:db8", *groups, *"0" * (_MOST_LEVELS - len(groups))]) if groups else None, len(groups)


def _hinted(server: Server) -> str:
    near = server.scheduler_hints.get("build_near_host_ip")
    return near[0] + next(iter(server.scheduler_hints.get("cidr", ())), "/24") if near else ""


def _network(text: str) -> IPv4Network | IPv6Network | None:
    with contextlib.suppress(ValueError):
        return ip_network(text, strict=False) if text else None
    return None
