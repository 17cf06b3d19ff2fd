"""Whether every step of a plan is safe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from .._model.plan import Figures, Move, Plan
from .._model.policy import Policy
from .._model.result import FailedCheck
from .._model.snapshot import Snapshot
from .._policy.budgets import budgets_of, project_limits
from .._policy.context import Context
from .failover import all_violations
from .replay import Replay
from .violations import figures, newly_split
from .waves import wave_problems


@dataclass(frozen=True, slots=True, kw_only=True)
class PlanCheck:
    problems: tuple[FailedCheck, ...]
    warnings: tuple[str, ...]
    before: Figures
    after: Figures


def check_plan(snapshot: Snapshot, plan: Plan) -> PlanCheck:
    """Replay the plan on the snapshot, under the policy that the plan carries."""
    cloud = Replay(Context(snapshot, plan.policy or Policy(), clusters=plan.kubernetes))
    before = figures(cloud, all_violations(cloud))
    problems = (*other_cloud(snapshot, plan), *wave_problems(cloud, plan), *run_moves(cloud, plan.moves))
    after = figures(cloud, all_violations(cloud, frozenset(plan.emptied_hosts)))
    return PlanCheck(problems=problems, warnings=gaps(plan), before=before, after=after)


def other_cloud(snapshot: Snapshot, plan: Plan) -> Iterator[FailedCheck]:
    if plan.cloud and snapshot.cloud and plan.cloud.id != snapshot.cloud.id:
        alike = plan.cloud.name == snapshot.cloud.name  # regions share a name, and AWX calls every cloud devstack
        made_for, this = (each.id if alike else each.name or each.id for each in (plan.cloud, snapshot.cloud))
        reason = f"the plan was made for another cloud or region ({made_for}) than this one ({this})"
        yield FailedCheck(code="other_cloud", reason=reason)


def run_moves(
    cloud: Replay, moves: Sequence[Move], made: Collection[int] = (), left_out: Collection[int] = ()
) -> list[FailedCheck]:
    """Make the moves on `cloud`, and list what is wrong with them. It already shows the steps in `made`."""
    start, problems = placement_without(cloud, moves, made), []
    for step, move in enumerate(moves, 1):
        if step in made or step in left_out:
            continue
        for code, why, *_ in cloud.objections(move):
            reason = f"move {step}, {move.server_name or move.server_id} to {move.target}: {why}"
            problems.append(FailedCheck(code=code, reason=reason, step=step, server_id=move.server_id))
        cloud.apply(move)
    for server, partner, rule in newly_split(start, cloud):
        reason = f"the plan leaves {server.name} apart from {partner.name}, against the rule '{rule.label}'"
        problems.append(FailedCheck(code="always_with", reason=reason, server_id=server.id))
    servers = [cloud.context.servers[move.server_id] for move in moves if move.server_id in cloud.context.servers]
    for key, limit, unit, of_server in budgets_of(cloud.context.policy):
        if (spent := sum(map(of_server, servers))) > limit:
            problems.append(FailedCheck(code=key, reason=f"the plan has {spent} {unit} and {key} allows {limit}"))
    limits = project_limits(cloud.context)
    for project, spent in Counter(server.project_id for server in servers).items():
        if spent > limits.get(project, spent):
            reason = f"the plan has {spent} moves in the project {project}, whose limit is {limits[project]}"
            problems.append(FailedCheck(code="project_limit", reason=reason))
    return problems


def placement_without(cloud: Replay, moves: Sequence[Move], made: Collection[int]) -> dict[str, str]:
    """Where the plan began. In the middle of it, partners can be apart, or together, only in passing."""
    latest_first = (moves[step - 1] for step in sorted(made, reverse=True))
    return cloud.host_of | {move.server_id: move.source for move in latest_first}


def gaps(plan: Plan) -> tuple[str, ...]:
    """What cannot be checked, because a plan written by hand leaves it out."""
    found = []
    if plan.policy is None:
        found.append("The plan holds no policy, so only Nova's own rules are checked.")
    if plan.cloud is None or plan.created_at is None:
        found.append("The plan does not say for which cloud it was made, or when.")
    return tuple(found)
