"""What the operator declares of Nova's configuration, which no API shows. Null means "not known"."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated

from .host_config import SchedulerConfig
from .reading.patterns import Pattern
from .reading.records import Amount, Invalid, ReadBy

MODELLED_FILTERS = {
    name.lower(): name
    for name in (
        "AggregateImagePropertiesIsolation",
        "AggregateInstanceExtraSpecsFilter",
        "AggregateMultiTenancyIsolation",
        "AggregateNumInstancesFilter",
        "AggregateTypeAffinityFilter",
        "AllHostsFilter",
        "AvailabilityZoneFilter",
        "BlazarFilter",
        "ComputeCapabilitiesFilter",
        "ComputeFilter",
        "DifferentHostFilter",
        "ImagePropertiesFilter",
        "JsonFilter",
        "NUMATopologyFilter",
        "NumInstancesFilter",
        "PciPassthroughFilter",
        "SameHostFilter",
        "ServerGroupAffinityFilter",
        "ServerGroupAntiAffinityFilter",
        "SimpleCIDRAffinityFilter",
    )
}
_COMMENT = re.compile(r"#.*|^\s*;.*", re.MULTILINE)


def _filter_names(entries: tuple[str, ...]) -> tuple[str, ...]:
    """Takes the line of nova.conf as it is, with its commas. A name that is misread would turn its filter off."""
    words = re.findall(r"\w+(?:\.\w+)*", _COMMENT.sub("", "\n".join(entries)))
    names = tuple(word.rpartition(".")[2] for word in words if word != "enabled_filters")
    if not names:
        raise Invalid("names no filter. Copy the line from nova.conf, or leave the key out.")
    for name in names:
        nearest = difflib.get_close_matches(name.lower(), MODELLED_FILTERS, n=1, cutoff=0.88)
        if nearest and nearest[0] != name.lower():
            raise Invalid(
                f"{name!r} is not a filter of Nova's. Did you mean {MODELLED_FILTERS[nearest[0]]!r}? "
                "If it is one of your own, leave it out."
            )
    return names


@dataclass(frozen=True, slots=True, kw_only=True)
class NovaSettings:
    """A key that stands for one option of nova.conf has its name."""

    enabled_filters: Annotated[tuple[str, ...], ReadBy(_filter_names)] | None = None
    max_instances_per_host: Amount | None = None
    limit_tenants_to_placement_aggregate: bool | None = None
    placement_aggregate_required_for_tenants: bool | None = None
    enable_isolated_aggregate_filtering: bool | None = None
    query_placement_for_image_type_support: bool | None = None
    image_metadata_prefilter: bool | None = None
    skip_hypervisor_version_check_on_lm: bool = False
    skip_cpu_compare_on_dest: bool = False
    one_cpu_baseline: bool = False  # every guest has a CPU model that every host can run
    blazar_free_pools: tuple[str, ...] = ("freepool",)  # aggregate_freepool_name and preemptible_aggregate
    cells: Mapping[str, tuple[Pattern, ...]] = field(default_factory=dict)
    storage_domains: Mapping[str, tuple[Pattern, ...]] = field(default_factory=dict)

    def completed_by(self, scheduler: SchedulerConfig) -> NovaSettings:
        return replace(self, **{key: value for key, value in asdict(scheduler).items() if getattr(self, key) is None})

    def may_use(self, scheduler_filter: str) -> bool:
        """Until the filters are declared, each must be taken to be on."""
        return self.enabled_filters is None or self.declares(scheduler_filter)

    def declares(self, scheduler_filter: str) -> bool:
        return scheduler_filter.lower() in (name.lower() for name in self.enabled_filters or ())
