"""A filter: a server with a licence in its metadata runs only in the aggregate of that name."""

from typing import Any

Record = dict[str, Any]


def filter_hosts(server: Record, hosts: list[Record], facts: Record, options: dict[str, str]) -> list[str]:
    licence = server["metadata"].get(options.get("key", "licence"))
    covered = {name for each in facts["aggregates"] if each["name"] == licence for name in each["hosts"]}
    return [host["name"] for host in hosts if licence is None or host["name"] in covered]
