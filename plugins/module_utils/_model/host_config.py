"""What was read of nova.conf on the hosts. A key that stands for one option has its name and Nova's default."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from .reading.records import Amount

NoNodes = Literal[
    "libvirt_unread",
    "no_topology",
    "vcpu_pin_set",
    "network_affinity",
    "offline_cpus",
    "page_size",
    "pinned_outside_set",
    "packing_unknown",
    "differs_from_nova",
]
WHY_NO_NODES: Mapping[NoNodes, str] = {
    "libvirt_unread": "libvirt could not be read",
    "no_topology": "libvirt shows no nodes",
    "vcpu_pin_set": "nova.conf has vcpu_pin_set. Replace it with cpu_dedicated_set and cpu_shared_set",
    "network_affinity": "nova.conf ties physical networks or tunnels to nodes, which Evenkeel does not model",
    "offline_cpus": "some CPUs of cpu_dedicated_set or cpu_shared_set are offline",
    "page_size": "the small pages are not of 4 KiB",
    "pinned_outside_set": "a guest is pinned to CPUs that are not in cpu_dedicated_set",
    "packing_unknown": "Nova is older than Zed, and nova.conf does not set packing_host_numa_cells_allocation_strategy",
    "differs_from_nova": "Nova counts other CPUs or nodes than were read. If nova.conf is new, restart nova-compute",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class HostConfig:
    SPARSE_FROM = "storage"

    storage: str | None = None  # equal on hosts that keep disks in the same way
    cpu_mode: Literal["host-model", "host-passthrough", "custom", "none"] | None = None
    cpu_models: tuple[str, ...] = ()
    skip_cpu_compare_on_dest: bool = False
    max_concurrent_live_migrations: Amount = 1  # 0 is no limit
    live_migration_bandwidth: Amount = 0  # MiB a second; 0 is no limit
    live_migration_completion_timeout: Amount = 800  # seconds for each GiB; 0 is no limit
    live_migration_timeout_action: Literal["abort", "force_complete"] = "abort"
    live_migration_downtime_delay: Amount = 75
    live_migration_permit_post_copy: bool = False
    live_migration_permit_auto_converge: bool = False

    @property
    def slows_busy_guests(self) -> bool:
        """Nova leaves auto-converge off where post-copy is permitted."""
        return self.live_migration_permit_auto_converge and not self.live_migration_permit_post_copy

    @property
    def cpu_baseline(self) -> tuple[str, ...]:
        """The models from which every guest that boots here gets its CPU. None if it gets the host's."""
        return tuple(name.lower() for name in self.cpu_models) if self.cpu_mode == "custom" else ()


@dataclass(frozen=True, slots=True, kw_only=True)
class SchedulerConfig:
    """Each key is also one of NovaSettings."""

    enabled_filters: tuple[str, ...]
    max_instances_per_host: Amount = 50
    limit_tenants_to_placement_aggregate: bool = False
    placement_aggregate_required_for_tenants: bool = False
    enable_isolated_aggregate_filtering: bool = False
    query_placement_for_image_type_support: bool = False
    image_metadata_prefilter: bool = False
