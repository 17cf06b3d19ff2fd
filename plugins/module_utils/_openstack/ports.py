"""Servers' ports. Only Neutron shows which are SR-IOV, and which belong to one segment of a routed network."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from .._model.scheduling import Aggregate
from .._model.snapshot import Hazard
from .connection import Api
from .paging import Json

_PAGE_SIZE = 1000  # Neutron would give a whole list at once
_IDS_IN_A_QUERY = 50  # within the 4 kB that uWSGI allows a request's head by default
_SEGMENT_AGGREGATE = "Neutron segment id "
# The kinds are those of nova/network/model.py.
_HAZARD_OF_VNIC: Mapping[str, Hazard] = {
    **dict.fromkeys(("direct", "direct-physical", "remote-managed", "vdpa"), "direct_port"),
    **dict.fromkeys(("macvtap", "virtio-forwarder"), "indirect_port"),
    **dict.fromkeys(("accelerator-direct", "accelerator-direct-physical"), "accelerator_port"),
}


class Port(NamedTuple):
    server_id: str
    hazard: Hazard | None
    segments: list[str]  # by the names of their aggregates


def read_ports(neutron: Api, aggregates: Iterable[Aggregate], only: Collection[str] | None) -> Iterator[Port]:
    """Of all devices, or only of some. Neutron cannot filter by vnic_type, so few fields are asked for instead."""
    segment_of = _segments_of_subnets(neutron, {each.name for each in aggregates})
    fields = ["id", "device_id", "binding:vnic_type", *["fixed_ips"] * bool(segment_of)]
    for filters in _filters(only):
        for port in neutron.pages("/ports", "ports", params={"fields": fields, **filters}, page_size=_PAGE_SIZE):
            if "binding:vnic_type" in port:  # or else Neutron's policy hides it
                subnets = (address["subnet_id"] for address in port.get("fixed_ips", ()))
                segments = [segment_of[each] for each in subnets if each in segment_of]
                yield Port(port["device_id"], _HAZARD_OF_VNIC.get(port["binding:vnic_type"]), segments)


def _filters(only: Collection[str] | None) -> list[Json]:
    if only is None:
        return [{}]
    ids = sorted(only)
    return [{"device_id": ids[start : start + _IDS_IN_A_QUERY]} for start in range(0, len(ids), _IDS_IN_A_QUERY)]


def _segments_of_subnets(neutron: Api, aggregates: Collection[str]) -> dict[str, str]:
    """Neutron keeps an aggregate of Nova's for each segment, with the hosts that reach it."""
    if not any(name.startswith(_SEGMENT_AGGREGATE) for name in aggregates):
        return {}
    subnets = neutron.pages("/subnets", "subnets", params={"fields": ["id", "segment_id"]}, page_size=_PAGE_SIZE)
    named = ((subnet["id"], f"{_SEGMENT_AGGREGATE}{subnet.get('segment_id')}") for subnet in subnets)
    return {subnet: name for subnet, name in named if name in aggregates}
