"""Whether a guest answers on a TCP port, before its move and after."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable, Iterator

from ..compute import ServerState
from ..settings.limits import Limits

_ADDRESSES_TRIED = 3


def answering_address(server: ServerState, limits: Limits, port_answers: Callable[[str, int], bool]) -> str | None:
    candidates = list(_addresses(server, limits.probe_network))[:_ADDRESSES_TRIED]
    return next((address for address in candidates if port_answers(address, limits.probe_port)), None)


def _addresses(server: ServerState, network: str | None) -> Iterator[str]:
    for name, text in server.addresses if server.status == "ACTIVE" else ():
        try:
            address = ipaddress.ip_address(text)
        except ValueError:
            continue
        # Tenants choose their subnets, and must not be able to aim the probe at a metadata service.
        if network in (None, name) and not (address.is_link_local or address.is_multicast or address.is_unspecified):
            yield text
