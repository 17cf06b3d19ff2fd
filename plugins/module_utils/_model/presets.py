"""oVirt's scheduling policies: the filters, costs and balancer that each stands for, and their thresholds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from .load import PRESSURES, Pressure
from .reading.records import Amount, Between, Factor, Invalid

PresetName = Literal["none", "evenly_distributed", "power_saving", "vm_evenly_distributed"]
BalancerName = Literal["whole_cloud", "none", "even_distribution", "power_saving", "even_guest_count", "plugin"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Thresholds:
    """The names, ranges and defaults are oVirt's, but for steal and pressure. Shares are in per cent."""

    high_utilization: Annotated[float, Between(50, 99)] = 80.0
    low_utilization: Annotated[float, Between(0, 49)] = 20.0
    cpu_overcommit_duration_minutes: Factor = 2.0
    vcpu_to_physical_cpu_ratio: Factor = 0.0  # 0 turns this off, as for the next two
    max_free_memory_for_over_utilized: Amount = 0
    min_free_memory_for_under_utilized: Amount = 0
    high_vm_count: Amount = 10
    migration_threshold: Annotated[int, Between(2, 10**6)] = 5
    max_cpu_steal: Annotated[float, Between(0, 100)] = 10.0
    max_cpu_pressure: Annotated[float, Between(0, 100)] = 0.0  # 0 turns this off, as for the next two
    max_memory_pressure: Annotated[float, Between(0, 100)] = 0.0
    max_io_pressure: Annotated[float, Between(0, 100)] = 0.0

    @property
    def pressure_limits(self) -> dict[Pressure, float]:
        """Those that are set."""
        return {figure: limit for figure in PRESSURES if (limit := getattr(self, f"max_{figure}"))}

    def __post_init__(self) -> None:
        if 0 < self.min_free_memory_for_under_utilized < self.max_free_memory_for_over_utilized:
            raise Invalid(
                "is below max_free_memory_for_over_utilized, so a host could be both. Raise it.",
                "min_free_memory_for_under_utilized",
            )


class Preset(NamedTuple):
    balancer: BalancerName
    costs: Mapping[str, float]
    filters: tuple[str, ...] = ("cpu_overloaded",)


# oVirt weighs CPU twice as much as memory.
_EVEN: Mapping[str, float] = {"cpu_load_balance": 1000.0, "memory_balance": 500.0, "moves": 1.0}
PRESETS: Mapping[PresetName, Preset] = {
    "none": Preset("none", _EVEN),
    "evenly_distributed": Preset("even_distribution", _EVEN),
    "power_saving": Preset("power_saving", {"cpu_packing": 1000.0, "memory_packing": 500.0, "moves": 1.0}),
    "vm_evenly_distributed": Preset("even_guest_count", {"server_count_balance": 1000.0, "moves": 1.0}),
}
