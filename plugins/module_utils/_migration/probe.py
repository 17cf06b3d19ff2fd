"""Whether a guest answers on a TCP port, before its move and after."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Callable, Iterator

from .compute import ServerState
from .limits import Limits

Knock = Callable[[str, int], bool]

_CONNECT_SECONDS = 2.0
_ADDRESSES_TRIED = 3


def knock(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), _CONNECT_SECONDS).close()
    except OSError:
        return False
    return True


def answering_address(server: ServerState, limits: Limits, knock: Knock) -> str | None:
    candidates = list(_addresses(server, limits.probe_network))[:_ADDRESSES_TRIED]
    return next((address for address in candidates if knock(address, limits.probe_port)), None)


def _addresses(server: ServerState, network: str | None) -> Iterator[str]:
    for name, text in server.addresses if server.status == "ACTIVE" else ():
        try:
            address = ipaddress.ip_address(text)
        except ValueError:
            continue
        # Tenants choose their subnets, and must not be able to aim the probe at a metadata service.
        if network in (None, name) and not (address.is_link_local or address.is_multicast or address.is_unspecified):
            yield text
