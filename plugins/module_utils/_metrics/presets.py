"""The PromQL for each exporter. It is made of the options alone, so nothing that a tenant names can enter it."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial

from .._model.load import PRESSURES
from .options import Figure, LoadOptions

Select = Callable[..., str]  # a metric and its own matchers, to a selector

RATE = "$rate"
_UUID = "-".join(f"[0-9a-f]{{{digits}}}" for digits in (8, 4, 4, 4, 12))


def queries_for(options: LoadOptions) -> dict[Figure, str]:
    """The preset's queries under the operator's own. Each may still hold `$rate`."""
    labels = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.labels.items()]

    def select(metric: str, *matchers: str) -> str:
        return f"{metric}{{{','.join([*matchers, *labels])}}}"

    preset: dict[Figure, str] = {**_PRESETS[options.preset](select), **_node(select)} if options.preset else {}
    return {figure: query for figure, query in {**preset, **options.queries}.items() if query.strip()}


def with_rate(query: str, options: LoadOptions, step_seconds: int, *, of_hosts: bool = False) -> str:
    """Fill in `$rate`: long enough to hold two samples, and to leave out nothing between two steps."""
    usual = 3 if of_hosts else 15 if options.preset == "ceilometer" else 5  # Ceilometer polls every 5 minutes
    return query.replace(RATE, f"{max(step_seconds, round((options.rate_minutes or usual) * 60))}s")


def _slope(counter: str) -> str:
    """Not rate(), which spreads a series that starts or ends over its whole range, so that it looks nearly idle."""
    return f"(deriv({counter}[{RATE}]) unless resets({counter}[{RATE}]) > 0)"


def _node(select: Select) -> dict[Figure, str]:
    waiting = _slope(select("node_cpu_seconds_total", 'mode=~"idle|iowait"'))
    queries: dict[Figure, str] = {"host_cpu": f"sum without (cpu) (clamp_min(1 - sum without (mode) {waiting}, 0))"}
    for figure in PRESSURES:
        stalled = _slope(select(f"node_pressure_{figure.removesuffix('_pressure')}_waiting_seconds_total"))
        queries[figure] = f"clamp_max(100 * {stalled}, 100)"
    return queries


def _ceilometer(select: Select) -> dict[Figure, str]:
    def of_devices(*metrics: str) -> str:
        # A disk's resource is <server>-vda, and a NIC's is <domain>-<server>-<tap>.
        each = " + ".join(f"max by (resource) {_slope(select(metric))}" for metric in metrics)
        return f'sum by (server_id) (label_replace({each}, "server_id", "$1", "resource", ".*({_UUID}).*"))'

    # The exporter repeats its last poll, so CPU time that stands still is stale.
    cpu = select("ceilometer_cpu")
    return {
        "cpu": f"max by (resource) ({_slope(cpu)} and changes({cpu}[{RATE}]) > 0) / 1e9",
        "disk_bytes_per_second": of_devices("ceilometer_disk_device_read_bytes", "ceilometer_disk_device_write_bytes"),
        "network_bytes_per_second": of_devices(
            "ceilometer_network_incoming_bytes", "ceilometer_network_outgoing_bytes"
        ),
    }


def _libvirt(info: str, label: str, select: Select) -> dict[Figure, str]:
    # A domain's name is unique only on its host: each cell numbers its own.
    ids = f"group by (instance, domain, {label}) ({select(info)})"

    def total(*metrics: str) -> str:
        """Devices add up. Of two hosts, or two scrapes of one, the larger counts."""
        slopes = (_slope(select(f"libvirt_domain_{metric}_total")) for metric in metrics)
        each = " + ".join(f"max by (instance, domain, target_device, vcpu) {slope}" for slope in slopes)
        return f"max by ({label}) (sum by (instance, domain) ({each}) * on (instance, domain) group_right () {ids})"

    return {
        "cpu": total("info_cpu_time_seconds"),
        "cpu_steal": total("vcpu_delay_seconds"),
        "disk_bytes_per_second": total("block_stats_read_bytes", "block_stats_write_bytes"),
        "network_bytes_per_second": total("interface_stats_receive_bytes", "interface_stats_transmit_bytes"),
    }


_PRESETS: dict[str, Callable[[Select], dict[Figure, str]]] = {
    "ceilometer": _ceilometer,
    "libvirt_inovex": partial(_libvirt, "libvirt_domain_openstack_info", "instance_id"),
    "libvirt_tinkoff": partial(_libvirt, "libvirt_domain_info_meta", "uuid"),
    "node_exporter": _node,
}
