"""The quality of a plan by the checker and the cost sheet, which share no arithmetic with any search."""

from collections.abc import Sequence
from typing import NamedTuple

from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move, Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Server, Snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.cost_sheet import CostSheet
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.costs.weighting import move_price
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.pools import least_gain


class Quality(NamedTuple):
    violations: int
    deviation: float
    moves: int
    cost: float
    objections: int
    soft_sharing: int


def judge(snapshot: Snapshot, policy: Policy, moves: tuple[Move, ...]) -> Quality:
    verdict = check_plan(snapshot, Plan(policy=policy, moves=moves))
    after, context = verdict.after, Context(snapshot, policy)
    sheet, moved = CostSheet(context), [context.servers[move.server_id] for move in moves]
    for server, move in zip(moved, moves, strict=True):
        sheet.move(server, move.source, move.target)
    # Rounded as in a plan, so that a row's cost follows from its deviation.
    cost = sum(each.factor * round(each.value, 3) for each in sheet.costs) + price_of(moved, context)
    soft_sharing = after.soft_anti_affinity or 0
    return Quality(after.violations, after.vcpu_deviation, len(moves), cost, len(verdict.problems), soft_sharing)


def price_of(moved: Sequence[Server], context: Context) -> float:
    """Each move costs at least what `min_gain` asks. Otherwise a search could win by moves that do not earn that."""
    least = context.shared(least_gain)
    return sum(max(move_price(context, server), least) for server in moved)
