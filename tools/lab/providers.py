"""Shaping what Placement knows: the hosts' hardware, shared storage and leaked allocations."""

import uuid
from collections.abc import Mapping
from dataclasses import asdict

from .admin import Admin
from .description import Pool
from .hardware import PATH, Hardware
from .seeding import create_aggregate

SHARING_TRAIT = "MISC_SHARES_VIA_AGGREGATE"


def refit(admin: Admin, hardware: Mapping[str, Hardware]) -> None:
    admin.nova.put(PATH, {host: asdict(each) for host, each in hardware.items()})


def leak(admin: Admin, host: str, resources: Mapping[str, int]) -> None:
    consumer = {"project_id": "gone", "user_id": "gone", "consumer_type": "INSTANCE", "consumer_generation": None}
    allocations = {_provider_of(admin, host): {"resources": resources}}
    admin.placement.put(f"/allocations/{uuid.uuid4()}", {**consumer, "allocations": allocations})


def share_disk(admin: Admin, pool: Pool) -> None:
    pool_id = str(uuid.uuid4())
    admin.placement.post("/resource_providers", {"name": pool.name, "uuid": pool_id})
    parts = {
        "inventories": {"DISK_GB": {"total": pool.disk_gb}},
        "traits": [SHARING_TRAIT],
        "aggregates": [create_aggregate(admin, pool.name, pool.hosts, {})],  # Nova mirrors it in Placement
    }
    for part, value in parts.items():
        generation = admin.placement.get(f"/resource_providers/{pool_id}")["generation"]
        admin.placement.put(
            f"/resource_providers/{pool_id}/{part}", {part: value, "resource_provider_generation": generation}
        )
    for host in pool.hosts:
        _move_disks(admin, _provider_of(admin, host), pool_id)


def _move_disks(admin: Admin, provider_id: str, pool_id: str) -> None:
    for consumer in admin.placement.get(f"/resource_providers/{provider_id}/allocations")["allocations"]:
        record = admin.placement.get(f"/allocations/{consumer}")
        if disk_gb := record["allocations"][provider_id]["resources"].pop("DISK_GB", 0):
            record["allocations"][pool_id] = {"resources": {"DISK_GB": disk_gb}}
            admin.placement.put(f"/allocations/{consumer}", {**record, "consumer_type": "INSTANCE"})


def _provider_of(admin: Admin, host: str) -> str:
    return str(admin.placement.get("/resource_providers", name=f"{host}.lab.test")["resource_providers"][0]["uuid"])
