"""The best plan for a tiny cloud, found by trying every sequence of moves that the checker allows."""

import math
from collections import Counter
from itertools import product

from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.violations import (
    figures,
    newly_split,
    soft_breaches,
    violations,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.budgets import project_limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context

COSTS = {"costs": {"vcpu_balance": 1000, "moves": 1}, "min_gain": 0}


def merit(cloud, moves):
    """Violations; pairs of a soft group on one host; how far hosts are over their limits; the cost under COSTS."""
    found = figures(cloud, violations(cloud))
    pairs = sum(math.comb(len(each.server_ids), 2) for each in soft_breaches(cloud))
    excess = sum(max(0, -cloud.free_vcpus(h)) * 2048 + max(0, -cloud.free_memory_mb(h)) for h in cloud.servers_on)
    return found.violations, pairs, excess, round(1000 * found.vcpu_deviation) + moves


def merit_of(snapshot, policy, moves):
    cloud = Replay(Context(snapshot, policy))
    for move in moves:
        cloud.apply(move)
    return merit(cloud, len(moves))


def best_merit(snapshot, policy, is_wanted=lambda cloud, move: True, rank=merit):
    cloud = Replay(Context(snapshot, policy))
    start, limits, servers = dict(cloud.host_of), project_limits(cloud.context), cloud.context.servers
    seen, frontier, merits, moves = {(*start.values(), frozenset())}, [(start, Counter())], [], 0
    while frontier and (policy.max_moves is None or moves <= policy.max_moves):
        following = []
        for placement, spent in frontier:
            for server, host in placement.items():
                cloud.apply(Move(server_id=server, source="", target=host))
            if not any(newly_split(start, cloud)):
                merits.append(rank(cloud, moves))
            for (server, source), target in product(placement.items(), cloud.servers_on):
                moved, move = {**placement, server: target}, Move(server_id=server, source=source, target=target)
                owed = spent + Counter({servers[server].project_id} & limits.keys())
                key = (*moved.values(), frozenset(owed.items()))
                is_parked_paused = servers[server].status == "PAUSED" and source != start[server]
                if key in seen or is_parked_paused or any(owed[each] > limits[each] for each in owed):
                    continue
                if not cloud.objections(move) and is_wanted(cloud, move):
                    seen.add(key)
                    following.append((moved, owed))
        frontier, moves = following, moves + 1
    return min(merits)
