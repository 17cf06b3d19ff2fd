"""The cost functions that a policy can name."""

from __future__ import annotations

from ..._model.scheduling import Inventory
from ..._model.snapshot import Host
from ..context import Context
from ..utilization import CORE
from .definition import BalanceCost, CostFunction, HostCost, Link, MoveCost, PairCost


def _vcpu_balance(context: Context) -> BalanceCost:
    return BalanceCost(lambda server: server.vcpus, lambda host: host.unlisted_vcpus, lambda host: host.vcpu_capacity)


def _pcpu_balance(context: Context) -> BalanceCost | None:
    """Pinned guests move only between hosts whose nodes are known."""
    if not any(node.pcpus for host in context.snapshot.hosts for node in host.numa_nodes):
        return None
    return _of_inventory("PCPU")


def _memory_balance(context: Context) -> BalanceCost:
    return BalanceCost(lambda s: s.memory_mb, lambda h: h.unlisted_memory_mb, lambda h: h.memory_capacity_mb, 1024)


def _of_inventory(resource: str) -> BalanceCost:
    """A host with none of its own, as on shared storage, is not compared."""

    def own(host: Host) -> Inventory:
        return host.resources.get(resource) or Inventory(total=0)

    return BalanceCost(lambda s: s.resources.get(resource, 0), lambda h: own(h).unlisted, lambda h: own(h).capacity)


def _cpu_load_balance(context: Context) -> BalanceCost:
    return BalanceCost(context.use.cpu, context.use.cpu_base, context.use.cpu_capacity, CORE)


def _cpu_packing(context: Context) -> HostCost:
    return HostCost(lambda server: (), lambda _, host: max(0.0, 1 - context.use.cpu_share(host)))


def _memory_packing(context: Context) -> HostCost:
    def free_share(need: object, host: Host) -> float:
        used = host.memory_capacity_mb - context.unallocated_mb[host.name]
        return max(0.0, 1 - used / max(1, host.memory_capacity_mb))

    return HostCost(lambda server: (), free_share)


def _traffic(context: Context) -> PairCost | None:
    if context.snapshot.load is None:
        return None
    flows = [
        Link([each.source], [each.target], each.bytes_per_second / 1e6)
        for each in context.snapshot.load.traffic
        if each.bytes_per_second > 0 and each.source in context.servers and each.target in context.servers
    ]
    return PairCost(sorted(flows), attracts=True)


COSTS = (
    CostFunction("vcpu_balance", _vcpu_balance, None, always_reported=True),
    CostFunction("pcpu_balance", _pcpu_balance, "balance", always_reported=True),
    CostFunction("memory_balance", _memory_balance, None, always_reported=True),
    CostFunction("disk_balance", lambda _: _of_inventory("DISK_GB"), "balance"),
    CostFunction("server_count_balance", lambda _: BalanceCost(lambda s: 1, lambda h: h.unlisted_servers), "balance"),
    CostFunction("cpu_load_balance", _cpu_load_balance, "load", "cpu"),
    CostFunction("disk_load_balance", lambda context: BalanceCost(context.use.disk, unit=1000), "load", "disk"),
    CostFunction(
        "network_load_balance", lambda context: BalanceCost(context.use.network, unit=1000), "load", "network"
    ),
    CostFunction("cpu_packing", _cpu_packing, measures="cpu"),
    CostFunction("memory_packing", _memory_packing),
    CostFunction("traffic", _traffic, "traffic"),
    CostFunction("moves", lambda _: MoveCost(lambda server: 1.0)),
    CostFunction("moved_memory", lambda _: MoveCost(lambda server: server.memory_mb / 1024)),
    CostFunction("moved_disk", lambda _: MoveCost(lambda server: server.resources.get("DISK_GB", 0))),
)
