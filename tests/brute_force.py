"""The best plan for a tiny cloud, found by trying every sequence of moves that the checker allows."""

from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.violations import (
    figures,
    newly_split,
    violations,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context

COSTS = {"costs": {"vcpu_balance": 1000, "moves": 1}, "min_gain": 0}


def merit(cloud, moves):
    """Violations, then how far hosts are over their limits, then the cost under COSTS."""
    found = figures(cloud, violations(cloud))
    excess = sum(max(0, -cloud.free_vcpus(h)) * 2048 + max(0, -cloud.free_memory_mb(h)) for h in cloud.servers_on)
    return found.violations, excess, round(1000 * found.vcpu_deviation) + moves


def merit_of(snapshot, policy, moves):
    cloud = Replay(Context(snapshot, policy))
    for move in moves:
        cloud.apply(move)
    return merit(cloud, len(moves))


def best_merit(snapshot, policy):
    cloud = Replay(Context(snapshot, policy))
    start = dict(cloud.host_of)
    seen, frontier, merits, moves = {tuple(start.values())}, [start], [], 0
    while frontier and (policy.max_moves is None or moves <= policy.max_moves):
        following = []
        for placement in frontier:
            for server, host in placement.items():
                cloud.apply(Move(server_id=server, source="", target=host))
            if not any(newly_split(start, cloud)):
                merits.append(merit(cloud, moves))
            for server, source in placement.items():
                for target in cloud.servers_on:
                    moved = {**placement, server: target}
                    key = tuple(moved.values())
                    if key not in seen and not cloud.objections(Move(server_id=server, source=source, target=target)):
                        seen.add(key)
                        following.append(moved)
        frontier, moves = following, moves + 1
    return min(merits)
