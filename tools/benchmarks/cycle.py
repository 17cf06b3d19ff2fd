"""Drives the scheduling cycle through whole plans on a simulated clock, beside fixed waves and a lower bound."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.apply import apply_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.environment import Environment
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.scheduling.dependencies import Dependencies
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move, Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context

from .cases import GENERATED_CASES
from .clouds import scattered_cloud
from .simulated_cloud import SimulatedCloud

DEFAULT = Limits()
WIDER = Limits(max_parallel=8)
WIDEST = Limits(max_parallel=32, max_per_source=2, max_per_target=2)
_COLUMNS = (
    "plan",
    "hosts",
    "moves",
    "throttles",
    "bound s",
    "cycle s",
    "ratio",
    "plain ratio",
    "waves s",
    "waves ratio",
    "calls a poll",
)


class Timing(NamedTuple):
    bound: float
    plain_bound: float
    cycle: float
    waves: float
    mean_calls: float
    most_calls: int
    snapshots: int


def cycle(seed: int) -> Iterator[str]:
    yield "\n### cycle\n\n| " + " | ".join(_COLUMNS) + " |\n" + "| --- " * len(_COLUMNS) + "|"
    for name, snapshot, plan in _plans(seed):
        for limits in (DEFAULT, WIDER, WIDEST):
            run = time_plan(snapshot, plan, limits, seed)
            yield (
                f"| {name} | {len(snapshot.hosts):,} | {len(plan.moves):,} "
                f"| {limits.max_parallel}, {limits.max_per_source}, {limits.max_per_target} | {run.bound:,.0f} "
                f"| {run.cycle:,.0f} | {run.cycle / run.bound:.2f} | {run.cycle / run.plain_bound:.2f} "
                f"| {run.waves:,.0f} | {run.waves / run.bound:.2f} "
                f"| {run.mean_calls:.1f} ({run.most_calls}) |"
            )


def _plans(seed: int) -> Iterator[tuple[str, Snapshot, Plan]]:
    snapshot, policy = replace(GENERATED_CASES["balance"], seed=seed).load()
    yield "planner", snapshot, make_plan(snapshot, policy)
    for copies, moves in ((1, 80), (40, 80), (20, 2_000)):
        snapshot = scattered_cloud(seed, copies)
        yield "random", snapshot, random_plan(snapshot, moves, seed)


def random_plan(snapshot: Snapshot, count: int, seed: int) -> Plan:
    """Each move takes a server that has not moved yet to a host that has room for it by then."""
    rng, cloud = random.Random(f"plan {seed}"), Replay(Context(snapshot, Policy()))
    moves: list[Move] = []
    for server in rng.sample(snapshot.servers, len(snapshot.servers)):
        tries = (Move(server_id=server.id, source=server.host, target=h.name) for h in rng.sample(snapshot.hosts, 20))
        if len(moves) < count and (move := next((each for each in tries if not cloud.objections(each)), None)):
            cloud.apply(move)
            moves.append(move)
    return Plan(moves=tuple(moves))


def time_plan(snapshot: Snapshot, plan: Plan, limits: Limits, seed: int) -> Timing:
    rng = random.Random(f"durations {seed}")
    # Unlike the cycle's own first guess, so that it has to learn.
    seconds_of = {s.id: (15 + 6 * s.memory_mb / 1024) * rng.lognormvariate(0, 0.25) for s in snapshot.servers}
    cloud = SimulatedCloud(snapshot, seconds_of)
    environment = Environment(compute=cloud, clock=cloud, progress=lambda line: None, save=lambda result: None)
    result = apply_plan(plan, limits, environment).result
    if result.status != "complete":
        raise RuntimeError(f"The simulated run ended as {result.status}: {result.problems}")
    moves = dict(enumerate(plan.moves, 1))
    needs = Dependencies(Replay(Context(snapshot, plan.policy or Policy())), moves).needs
    seconds = {step: seconds_of[move.server_id] for step, move in moves.items()}
    calls = cloud.calls_by_poll
    return Timing(
        bound=_joint_bound(moves, needs, seconds, limits),
        plain_bound=_plain_bound(moves, needs, seconds, limits),
        cycle=cloud.seconds(),
        waves=sum(max(seconds[step] for step in wave) for wave in _waves(moves, needs, limits)),
        mean_calls=sum(calls) / len(calls),
        most_calls=max(calls),
        snapshots=cloud.snapshots,
    )


def _slots(move: Move, limits: Limits) -> dict[str, int]:
    """Each throttle that the move counts against, with its size."""
    return {
        "all": limits.max_parallel,
        f"from {move.source}": limits.max_per_source,
        f"to {move.target}": limits.max_per_target,
    }


def _plain_bound(
    moves: Mapping[int, Move], needs: Mapping[int, set[int]], seconds: Mapping[int, float], limits: Limits
) -> float:
    """The busiest throttle or the longest chain, each taken alone."""
    busy: dict[str, float] = defaultdict(float)
    ends: dict[int, float] = {}
    for step, move in moves.items():
        ends[step] = seconds[step] + max((ends[need] for need in needs[step]), default=0.0)
        for slot, size in _slots(move, limits).items():
            busy[slot] += seconds[step] / size
    return max(*busy.values(), *ends.values())


def _joint_bound(
    moves: Mapping[int, Move], needs: Mapping[int, set[int]], seconds: Mapping[int, float], limits: Limits
) -> float:
    """Chains and throttles together: a move waits for all that it needs to pass through the throttles."""
    earliest: dict[int, float] = {}
    before: dict[int, set[int]] = {}

    def all_ended(steps: Iterable[int]) -> float:
        end = 0.0
        busy: dict[str, float] = defaultdict(float)
        for step in sorted(steps, key=lambda each: -earliest[each]):
            for slot, size in _slots(moves[step], limits).items():
                busy[slot] += seconds[step] / size
                end = max(end, earliest[step] + max(busy[slot], seconds[step]))
        return end

    for step in moves:
        before[step] = needs[step].union(*(before[need] for need in needs[step]))
        earliest[step] = all_ended(before[step])
    return all_ended(moves)


def _waves(moves: Mapping[int, Move], needs: Mapping[int, set[int]], limits: Limits) -> Iterator[list[int]]:
    """Each wave is filled in the plan's order, as far as the throttles allow."""
    waiting = dict(moves)
    while waiting:
        wave: list[int] = []
        held: Counter[str] = Counter()
        for step, move in waiting.items():
            slots = _slots(move, limits)
            if waiting.keys().isdisjoint(needs[step]) and all(held[slot] < size for slot, size in slots.items()):
                wave.append(step)
                held.update(slots.keys())
            if len(wave) == limits.max_parallel:
                break
        for step in wave:
            del waiting[step]
        yield wave
