"""The quality of a plan by the checker, which shares no arithmetic with any contender."""

from collections.abc import Sequence
from typing import NamedTuple

from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move, Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Server, Snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.costs.weighting import move_price


class Quality(NamedTuple):
    violations: int
    deviation: float
    moves: int
    cost: float
    objections: int


def judge(snapshot: Snapshot, policy: Policy, moves: tuple[Move, ...]) -> Quality:
    verdict = check_plan(snapshot, Plan(policy=policy, moves=moves))
    after, servers = verdict.after, {server.id: server for server in snapshot.servers}
    cost = (
        policy.factor("vcpu_balance") * after.vcpu_deviation
        + policy.factor("memory_balance") * after.memory_deviation_gib
        + price_of([servers[move.server_id] for move in moves], Context(snapshot, policy))
    )
    return Quality(after.violations, after.vcpu_deviation, len(moves), cost, len(verdict.problems))


def price_of(moved: Sequence[Server], context: Context) -> float:
    return sum(move_price(context, server) for server in moved)
