"""Random hardware, so that no two hosts are alike."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from tools.lab import Hardware, Server

OPTIONAL_TRAITS = ("CUSTOM_FAST", "CUSTOM_LICENSED", "COMPUTE_STORAGE_BUS_SCSI", "HW_ARCH_X86_64")
# What the servers boot on. The hosts change under them afterwards, so a server need not suit its own host.
ROOMY = Hardware(
    inventories={"PCPU": {"total": 64}, "CUSTOM_WIDGET": {"total": 8}},
    traits=OPTIONAL_TRAITS,
    hypervisor_type="QEMU",
    hypervisor_version=9_000_000,
    cpu_features=("aes", "sse4.2", "avx2"),
    qcow2=True,
)
DATED: dict[str, Any] = {"hypervisor_version": 8_002_000, "cpu_features": ("aes", "sse4.2")}


def random_hardware(random: Random, residents: Sequence[Server]) -> Hardware:
    traits = [trait for trait in OPTIONAL_TRAITS if random.random() < 0.7]
    return Hardware(
        inventories=_inventories(random, residents),
        traits=traits + (["CUSTOM_NOISY"] if random.random() < 0.4 else []),
        hypervisor_type="QEMU",
        hypervisor_version=random.choice((8_002_000, *[9_000_000] * 5)),
        cpu_features=("aes", "sse4.2", "avx2")[: random.choice((2, 3, 3, 3, 3, 3))],
        qcow2=random.random() < 0.7,
        host_ip=f"127.0.{random.choice((1, 1, 2, 3))}.{random.randint(2, 250)}",
    )


def _inventories(random: Random, residents: Sequence[Server]) -> dict[str, Mapping[str, float] | None]:
    vcpus = random.choice((16, 32, 48))
    inventories: dict[str, Mapping[str, float] | None] = {
        "VCPU": {
            "total": vcpus,
            "reserved": random.choice((0, 3)),
            "allocation_ratio": random.choice((1.5, 2.0, 4.0)),
            "max_unit": random.choice((16, vcpus)),
            "min_unit": random.choice((1, 1, 2)),
        },
        "MEMORY_MB": {
            "total": random.choice((65_536, 131_072, 196_608)),
            "reserved": random.choice((512, 4096)),
            "allocation_ratio": random.choice((0.9, 1.0, 1.5)),
            "step_size": random.choice((1, 1, 1024)),
        },
        "DISK_GB": {
            "total": random.choice((250, 400, 2000)),
            "reserved": random.choice((0, 20)),
            "allocation_ratio": random.choice((1.0, 1.2)),
        },
    }
    specs = {key for server in residents for key in server.extra_specs}
    for name, spec, totals in (
        ("PCPU", "hw:cpu_policy", (4, 32)),
        ("CUSTOM_WIDGET", "resources:CUSTOM_WIDGET", (2, 4)),
    ):
        if random.random() < 0.7 or spec in specs:  # Placement keeps a class that is in use
            inventories[name] = {"total": random.choice(totals), "reserved": random.choice((0, 1))}
    return inventories
