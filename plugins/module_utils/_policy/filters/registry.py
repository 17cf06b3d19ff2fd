"""Every filter, in the order in which refusals are listed."""

from __future__ import annotations

from .aggregates import AGGREGATE_FILTERS
from .hints import HINT_FILTERS
from .host_state import HOST_STATE_FILTERS
from .hypervisor import HYPERVISOR_FILTERS
from .numa import NUMA_FILTERS
from .placement import PLACEMENT_FILTERS
from .policy import POLICY_FILTERS

FILTERS = (
    *HOST_STATE_FILTERS,
    *PLACEMENT_FILTERS,
    *HYPERVISOR_FILTERS,
    *AGGREGATE_FILTERS,
    *HINT_FILTERS,
    *NUMA_FILTERS,
    *POLICY_FILTERS,
)
