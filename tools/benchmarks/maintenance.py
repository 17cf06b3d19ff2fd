"""How many waves and moves a maintenance campaign takes on mixed clouds."""

import time
from collections.abc import Iterator

from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from .mixed_clouds import MixedCloud

HOSTS = (40, 400)


def maintenance(seed: int) -> Iterator[str]:
    policy = read_policy({"goal": "maintenance", "maintenance": {"at_once": 4}})
    yield "\n### maintenance\n"
    yield "| hosts | servers | hosts serviced | waves | moves | lower bound | moves for each server | CPU s |"
    yield "| --- " * 8 + "|"
    for hosts in HOSTS:
        snapshot = MixedCloud(hosts=hosts, fill=0.65, stuck=0, seed=seed).snapshot()
        start = time.process_time()
        plan = make_plan(snapshot, policy)
        seconds, servers, moves = time.process_time() - start, len(snapshot.servers), len(plan.moves)
        serviced = sum(len(wave.hosts) for wave in plan.waves)
        bound = plan.lower_bounds and plan.lower_bounds.wave_moves
        counts = " | ".join(f"{each:,}" for each in (hosts, servers, serviced, len(plan.waves), moves, bound))
        yield f"| {counts} | {moves / servers:.3f} | {seconds:.1f} |"
