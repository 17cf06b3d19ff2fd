"""A cost: each vCPU pays the price that `options` gives for its host."""

from typing import Any

Record = dict[str, Any]


def host_costs(server: Record, hosts: list[Record], facts: Record, options: dict[str, str]) -> dict[str, float]:
    return {host["name"]: server["vcpus"] * float(options.get(host["name"], 0)) for host in hosts}
