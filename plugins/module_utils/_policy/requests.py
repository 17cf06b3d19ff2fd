"""What a flavor and an image ask of a host, as nova/scheduler/utils.py and request_filter.py derive it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .._model.policy import HiddenFit
from .._model.scheduling import Flavor
from .numa_request import NumaRequest, numa_request

_PLACEMENT_KEY = re.compile(r"(resources|trait)([\w-]{1,64})?:(.*)")
_TRUE = ("1", "t", "true", "on", "y", "yes")
_PINNING = ("dedicated", "mixed")
_TRAIT_FOR_SETTING = {
    ("os", "secure_boot", "required"): "COMPUTE_SECURITY_UEFI_SECURE_BOOT",
    ("hw", "maxphysaddr_mode", "passthrough"): "COMPUTE_ADDRESS_SPACE_PASSTHROUGH",
    ("hw", "maxphysaddr_mode", "emulate"): "COMPUTE_ADDRESS_SPACE_EMULATED",
    ("hw", "cpu_thread_policy", "require"): "HW_CPU_HYPERTHREADING",
    ("hw", "pci_numa_affinity_policy", "socket"): "COMPUTE_SOCKET_PCI_NUMA_AFFINITY",
}
_IMAGE_FLAG = re.compile(
    r"hw_(boot_menu|ephemeral_encryption|firmware_stateless|ipxe_boot|locked_memory|mem_encryption|pmu"
    r"|qemu_guest_agent|time_hpet|vif_multiqueue_enabled|virtio_packed_ring)"
    r"|img_(bittorrent|cache_in_nova|hide_hypervisor_id|linked_clone|use_agent)"
    r"|os_(require_quiesce|skip_agent_inject_\w+)"
)
_CASELESS = frozenset(("hw_scsi_model", "hw_vif_model", "hw_vm_mode", "img_hv_type", "os_type"))
_SAME_ARCHITECTURE = {
    **dict.fromkeys(("amd64", "x64", "x86-64"), "x86_64"),
    **dict.fromkeys(("i386", "i486", "i586", "x86_32", "x86_32p"), "i686"),
    "arm64": "aarch64",
}
_HIDDEN_CLASSES: Mapping[str, HiddenFit] = {"PCPU": "numa", "MEM_ENCRYPTION_CONTEXT": "sev"}
_DEVICE_TRAIT_PREFIXES = {
    "hw_cdrom_bus": "COMPUTE_STORAGE_BUS",
    "hw_disk_bus": "COMPUTE_STORAGE_BUS",
    "hw_video_model": "COMPUTE_GRAPHICS_MODEL",
    "hw_vif_model": "COMPUTE_NET_VIF_MODEL",
    "hw_architecture": "HW_ARCH",
    "hw_emulation_architecture": "COMPUTE_ARCH",
    "hw_viommu_model": "COMPUTE_VIOMMU_MODEL",
}
# Attributes of Nova's HostState, which ComputeCapabilitiesFilter compares with an extra spec of the same name.
VISIBLE_ATTRIBUTES = frozenset(
    ("host", "host_ip", "hypervisor_hostname", "hypervisor_type", "hypervisor_version", "nodename")
)
_HIDDEN_ATTRIBUTES = frozenset(
    [
        "aggregates",
        "cell_uuid",
        "cpu_allocation_ratio",
        "cpu_info",
        "disk_allocation_ratio",
        "disk_mb_used",
        "failed_builds",
        "free_disk_mb",
        "free_ram_mb",
        "instances",
        "limits",
        "metrics",
        "num_instances",
        "num_io_ops",
        "numa_topology",
        "pci_stats",
        "ram_allocation_ratio",
        "service",
        "stats",
        "supported_instances",
        "total_usable_disk_gb",
        "total_usable_ram_mb",
        "updated",
        "uuid",
        "vcpus_total",
        "vcpus_used",
    ]
)
VISIBLE_CPU_INFO = frozenset(f"cpu_info:{each}" for each in ("arch", "vendor", "model", "features", "maxphysaddr:bits"))


@dataclass(frozen=True)
class DeviceGroup:
    """A suffixed request group, which one provider must meet alone."""

    amounts: tuple[tuple[str, int], ...]
    required: frozenset[str]
    forbidden: frozenset[str]


@dataclass(frozen=True)
class Request:
    flavor_name: str | None
    image_properties: Mapping[str, str]  # as Nova's filters see them
    required_traits: frozenset[str]
    prefilter_traits: frozenset[str]  # also required, but they open no isolated aggregate
    recent_traits: frozenset[str]  # required only by the releases whose hosts report them
    forbidden_traits: frozenset[str]
    unsuffixed_classes: frozenset[str]  # the children that give these bring their traits along
    device_groups: tuple[DeviceGroup, ...]
    pins_cpus: bool
    numa: NumaRequest
    tpm_security: str | None  # who owns the secret of its vTPM, if it has one
    image_type_trait: str | None  # this and the next only if their prefilters are on
    device_traits: frozenset[str]
    aggregate_specs: tuple[tuple[str, str], ...]
    capabilities: tuple[tuple[str, str], ...]
    hidden: Mapping[HiddenFit, str]  # what the API cannot show the fit of, and the key that asks for it


class _Settings:
    """A setting is `hw:x` in a flavor and `hw_x` in an image."""

    def __init__(self, specs: Mapping[str, str], properties: Mapping[str, str]) -> None:
        self.specs, self.properties = specs, properties

    def get(self, name: str, scope: str = "hw") -> str:
        return (self.specs.get(f"{scope}:{name}") or self.properties.get(f"{scope}_{name}") or "").strip().lower()

    @property
    def tpm_security(self) -> str:
        """No image property stands for it."""
        return self.specs.get("hw:tpm_secret_security") or "user"

    def placement(self, kind: str) -> Iterator[tuple[str, str, str]]:
        """(suffix, name, value) of each `resources` or `trait` extra spec."""
        for key, value in self.specs.items():
            if (match := _PLACEMENT_KEY.fullmatch(key)) and match[1] == kind:
                yield match[2] or "", match[3], value


def request_of(flavor: Flavor, properties: Mapping[str, str]) -> Request:
    disk_format, properties = properties.get("disk_format"), dict(_canonical(properties))
    settings = _Settings(flavor.extra_specs, properties)
    capabilities = dict(_capabilities(flavor.extra_specs))
    visible = {key: value for key, value in capabilities.items() if key in VISIBLE_ATTRIBUTES | VISIBLE_CPU_INFO}
    hidden = dict(_hidden(settings))
    if unseen := sorted(capabilities.keys() - visible.keys()):
        hidden["host_state"] = f"capabilities:{unseen[0]}"
    on_children = {suffix for suffix, name, _ in settings.placement("resources") if suffix and _device_kind(name)}
    traits = [(name, value) for suffix, name, value in settings.placement("trait") if suffix not in on_children]
    forbidden = {name for name, value in traits if value == "forbidden"}
    if settings.get("cpu_thread_policy") == "isolate":
        forbidden.add("HW_CPU_HYPERTHREADING")
    return Request(
        flavor_name=flavor.name,
        image_properties=properties,
        required_traits=frozenset({name for name, value in traits if value == "required"} | set(_implied(settings))),
        prefilter_traits=frozenset(_from_prefilters(settings)),
        recent_traits=frozenset(_recent(settings)),
        forbidden_traits=frozenset(forbidden),
        unsuffixed_classes=frozenset(name for suffix, name, _ in settings.placement("resources") if not suffix),
        device_groups=tuple(_device_group(settings, suffix) for suffix in sorted(on_children)),
        pins_cpus=settings.get("cpu_policy") in _PINNING,
        numa=numa_request(flavor.extra_specs, properties),
        tpm_security=settings.tpm_security if settings.get("tpm_version") else None,
        image_type_trait=disk_format and f"COMPUTE_IMAGE_TYPE_{disk_format.upper()}",
        device_traits=frozenset(
            f"{prefix}_{properties[key].replace('-', '_').upper()}"
            for key, prefix in _DEVICE_TRAIT_PREFIXES.items()
            if properties.get(key)
        ),
        aggregate_specs=tuple(sorted(_aggregate_specs(flavor.extra_specs))),
        capabilities=tuple(sorted(visible.items())),
        hidden=hidden,
    )


def _device_group(settings: _Settings, suffix: str) -> DeviceGroup:
    asked = [(name, amount.strip()) for each, name, amount in settings.placement("resources") if each == suffix]
    traits = [(name, value) for each, name, value in settings.placement("trait") if each == suffix]
    return DeviceGroup(
        amounts=tuple((name, int(amount)) for name, amount in asked if re.fullmatch(r"[1-9]\d{0,9}", amount)),
        required=frozenset(name for name, value in traits if value == "required"),
        forbidden=frozenset(name for name, value in traits if value == "forbidden"),
    )


def _canonical(properties: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Nova respells some values, passes over a flag that is off, and holds the disk format elsewhere."""
    for key, value in properties.items():
        if _IMAGE_FLAG.fullmatch(key):
            if value.strip().lower() in _TRUE:
                yield key, "True"
        elif key == "hw_architecture":
            yield key, _SAME_ARCHITECTURE.get(value.lower(), value.lower())
        elif key != "disk_format":
            yield key, value.lower() if key in _CASELESS else value


def _implied(settings: _Settings) -> Iterator[str]:
    for key, value in settings.properties.items():
        if key.startswith("trait:") and value == "required":
            yield key.removeprefix("trait:")
    yield from (t for (scope, name, value), t in _TRAIT_FOR_SETTING.items() if settings.get(name, scope) == value)
    if settings.get("firmware_stateless") in _TRUE:
        yield "COMPUTE_SECURITY_STATELESS_FIRMWARE"
    if version := settings.get("tpm_version"):
        yield f"COMPUTE_SECURITY_TPM_{version.replace('.', '_')}"


def _from_prefilters(settings: _Settings) -> Iterator[str]:
    if settings.get("sound_model") == "virtio":
        yield "COMPUTE_SOUND_MODEL_VIRTIO"
    if settings.get("virtio_packed_ring") in _TRUE:
        yield "COMPUTE_NET_VIRTIO_PACKED"
    if settings.get("ephemeral_encryption") in _TRUE:
        yield "COMPUTE_EPHEMERAL_ENCRYPTION"
        if cipher := settings.get("ephemeral_encryption_format"):
            yield f"COMPUTE_EPHEMERAL_ENCRYPTION_{cipher.upper()}"
    if settings.specs.get("accel:device_profile"):
        yield "COMPUTE_ACCELERATORS"


def _recent(settings: _Settings) -> Iterator[str]:
    yield "OWNER_NOVA"
    if settings.get("tpm_version"):
        yield "COMPUTE_SECURITY_TPM_CRB" if settings.get("tpm_model") == "tpm-crb" else "COMPUTE_SECURITY_TPM_TIS"
        yield f"COMPUTE_SECURITY_TPM_SECRET_SECURITY_{settings.tpm_security.upper()}"


def _device_kind(resource_class: str) -> HiddenFit | None:
    if resource_class.startswith("VGPU"):
        return "vgpu"
    return "pci" if resource_class.startswith(("PCI_DEVICE", "CUSTOM_PCI_", "PGPU", "SRIOV_NET_VF")) else None


def _hidden(settings: _Settings) -> Iterator[tuple[HiddenFit, str]]:
    for _, name, amount in settings.placement("resources"):
        if (kind := _device_kind(name) or _HIDDEN_CLASSES.get(name)) and amount.strip() != "0":
            yield kind, f"resources:{name}"
    if settings.get("cpu_policy") in _PINNING:
        yield "numa", "hw:cpu_policy"
    if settings.get("numa_nodes"):
        yield "numa", "hw:numa_nodes"
    if page_size := settings.get("mem_page_size"):
        yield "numa" if page_size == "small" else "huge_pages", "hw:mem_page_size"
    if settings.get("tpm_version"):
        yield "vtpm", "hw:tpm_version"
    if settings.get("mem_encryption") in _TRUE:
        yield "sev", "hw:mem_encryption"
    if settings.specs.get("hw:pmem"):
        yield "vpmem", "hw:pmem"
    if settings.specs.get("pci_passthrough:alias"):
        yield "pci", "pci_passthrough:alias"
    if settings.specs.get("accel:device_profile"):
        yield "accelerator", "accel:device_profile"


def _aggregate_specs(specs: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for key, value in specs.items():
        if ":" not in key or key.startswith("aggregate_instance_extra_specs:"):
            yield key.removeprefix("aggregate_instance_extra_specs:"), value


def _capabilities(specs: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for key, value in specs.items():
        if key == "hw:maxphysaddr_bits":
            yield "cpu_info:maxphysaddr:bits", f">= {value}"
        elif key.startswith("capabilities:") or key in VISIBLE_ATTRIBUTES | _HIDDEN_ATTRIBUTES:
            yield key.removeprefix("capabilities:"), value
