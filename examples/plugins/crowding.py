"""A balancer: hosts with half as many servers again as the mean give to those below it."""

from collections import Counter
from typing import Any


def mark_hosts(facts: dict[str, Any], options: dict[str, str]) -> dict[str, list[str]]:
    counts = Counter(server["host"] for server in facts["servers"])
    names = [host["name"] for host in facts["hosts"]]
    mean = counts.total() / len(names)
    return {
        "over_used": [name for name in names if counts[name] > 1.5 * mean],
        "under_used": [name for name in names if counts[name] < mean],
    }
