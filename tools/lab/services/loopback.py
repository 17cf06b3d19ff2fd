"""Keeping a service's traffic on this machine, whatever its defaults say."""

import sys
from typing import Any

from oslo_utils import netutils

LOOPBACK = ("127.0.0.1", "::1", "localhost")
ADDRESS_EVENTS = ("socket.bind", "socket.connect", "socket.sendto")
LOOKUP_EVENTS = ("socket.getaddrinfo", "socket.gethostbyaddr", "socket.gethostbyname")


def refuse_other_addresses() -> None:
    sys.addaudithook(_audit)
    netutils.get_my_ipv4 = lambda: LOOPBACK[0]  # the original finds the address by routing to an outside host
    netutils.get_my_ipv6 = lambda: LOOPBACK[1]


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in LOOKUP_EVENTS:
        _require_loopback(arguments[0])
    elif event in ADDRESS_EVENTS and isinstance(arguments[1], tuple):
        _require_loopback(arguments[1][0])


def _require_loopback(host: object) -> None:
    if host not in LOOPBACK:
        raise OSError(f"The lab stays on loopback, and refuses {host}")
