"""A server's embedded flavor, and what Nova asks of Placement for it, as in nova/scheduler/utils.py."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from .._model.errors import CloudError
from .._model.scheduling import Flavor
from .fingerprints import fingerprint
from .paging import Json

_RESOURCE_SPEC = re.compile(r"resources([a-zA-Z0-9_-]{1,64})?:(.*)")
_TRUE = ("1", "t", "true", "on", "y", "yes")


@dataclass(frozen=True, slots=True)
class EmbeddedFlavor:
    flavor: Flavor
    vcpus: int
    memory_mb: int
    root_gb: int
    other_disks_gb: int


def flavor_id(record: Json) -> str:
    sizes = [record[key] or 0 for key in ("vcpus", "ram", "disk", "ephemeral", "swap")]
    return fingerprint([record["original_name"], sizes, record.get("extra_specs")])


def read_flavor(record: Json) -> EmbeddedFlavor:
    if "extra_specs" not in record:
        raise CloudError(
            "Nova's policy hides the extra specs of flavors, which decide where a server may run. Grant these "
            "credentials os_compute_api:servers:show:flavor-extra-specs, or on an older cloud "
            "os_compute_api:os-flavor-extra-specs:index."
        )
    flavor = Flavor(
        id=flavor_id(record),
        name=record["original_name"],
        vcpus=record["vcpus"],
        memory_mb=record["ram"],
        extra_specs={key: str(value) for key, value in sorted(record["extra_specs"].items())},
    )
    other_disks_gb = (record["ephemeral"] or 0) + math.ceil((record["swap"] or 0) / 1024)
    return EmbeddedFlavor(flavor, record["vcpus"], record["ram"], record["disk"] or 0, other_disks_gb)


def request(embedded: EmbeddedFlavor, image: Mapping[str, str], *, volume_backed: bool) -> dict[str, int]:
    """The amount of each resource class."""
    specs = embedded.flavor.extra_specs
    # A zero stays until the end, since it keeps the flavor's own amount out.
    asked = _overrides(specs)
    asked.update({("", name): amount for name, amount in _pinned_cpus(embedded, image).items()})
    named = {name for _, name in asked}
    if not named & {"VCPU", "PCPU"}:
        asked["", "VCPU"] = embedded.vcpus
    if "MEMORY_MB" not in named:
        asked["", "MEMORY_MB"] = embedded.memory_mb
    if "DISK_GB" not in named:
        asked["", "DISK_GB"] = embedded.other_disks_gb + (0 if volume_backed else embedded.root_gb)
    if _is_true(specs.get("hw:mem_encryption")) or _is_true(image.get("hw_mem_encryption")):
        asked["", "MEM_ENCRYPTION_CONTEXT"] = 1
    for label, count in Counter(filter(None, map(str.strip, specs.get("hw:pmem", "").split(",")))).items():
        asked["", "CUSTOM_PMEM_NAMESPACE_" + re.sub(r"[^0-9A-Za-z]+", "_", label).upper()] = count
    totals: Counter[str] = Counter()
    for (_, name), amount in asked.items():
        totals[name] += amount
    return dict(sorted((+totals).items()))


def _overrides(specs: Mapping[str, str]) -> dict[tuple[str, str], int]:
    """By request group and class. Like Nova, passes over amounts that are not whole numbers from zero up."""
    asked = {}
    for key, value in specs.items():
        if (match := _RESOURCE_SPEC.fullmatch(key)) and re.fullmatch(r"\s*\+?\d+\s*", value):
            asked[match[1] or "", match[2]] = int(value)
    return asked


def _pinned_cpus(embedded: EmbeddedFlavor, image: Mapping[str, str]) -> dict[str, int]:
    specs, vcpus = embedded.flavor.extra_specs, embedded.vcpus
    policy = specs.get("hw:cpu_policy") or image.get("hw_cpu_policy")
    emulator = int(specs.get("hw:emulator_threads_policy") == "isolate")
    if policy == "dedicated":
        return {"PCPU": vcpus + emulator}
    if policy != "mixed":
        return {}
    mask = specs.get("hw:cpu_dedicated_mask")
    if not mask and _is_true(specs.get("hw:cpu_realtime")):
        mask = image.get("hw_cpu_realtime_mask") or specs.get("hw:cpu_realtime_mask") or f"0-{vcpus - 1}"
    pinned = _count_cpus(mask or "", vcpus)
    return {"VCPU": vcpus - pinned, "PCPU": pinned + emulator}


def _count_cpus(mask: str, vcpus: int) -> int:
    """A mask such as '0-3,^2'. One that starts with an exclusion starts from all CPUs."""
    chosen = set(range(vcpus)) if mask.strip().startswith("^") else set()
    excluded: set[int] = set()
    for negated, first, last in re.findall(r"(\^?)\s*(\d+)(?:\s*-\s*(\d+))?", mask):
        (excluded if negated else chosen).update(range(int(first), min(int(last or first) + 1, vcpus)))
    return len(chosen - excluded)


def _is_true(value: str | None) -> bool:
    return (value or "").strip().lower() in _TRUE
