"""Whether every step of a plan is safe."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .._model.plan import Figures, Move, Plan
from .._model.policy import Policy
from .._model.snapshot import Snapshot
from .._policy.filters import Facts
from .replay import Replay
from .violations import figures, newly_split, violations


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    code: str
    reason: str
    step: int | None = None  # from 1; none for a fault of the whole plan
    server_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    problems: tuple[Problem, ...]
    warnings: tuple[str, ...]
    before: Figures
    after: Figures


def check_plan(snapshot: Snapshot, plan: Plan) -> Verdict:
    """Replay the plan on the snapshot, under the policy that the plan carries."""
    cloud = Replay(Facts(snapshot, plan.policy or Policy()))
    before = figures(cloud, violations(cloud))
    problems = []
    if plan.cloud and snapshot.cloud and plan.cloud.id != snapshot.cloud.id:
        made_for, this = (each.name or each.id for each in (plan.cloud, snapshot.cloud))
        reason = f"the plan was made for another cloud or region ({made_for}) than this one ({this})"
        problems.append(Problem(code="other_cloud", reason=reason))
    problems += run_moves(cloud, plan.moves)
    return Verdict(
        problems=tuple(problems), warnings=_gaps(plan), before=before, after=figures(cloud, violations(cloud))
    )


def run_moves(cloud: Replay, moves: Sequence[Move]) -> list[Problem]:
    """Make the moves on `cloud`, and list what is wrong with them."""
    start, problems = dict(cloud.host_of), []
    for step, move in enumerate(moves, 1):
        for code, why in cloud.objections(move):
            reason = f"move {step}, {move.server_name or move.server_id} to {move.target}: {why}"
            problems.append(Problem(code=code, reason=reason, step=step, server_id=move.server_id))
        cloud.apply(move)
    for server, partner, rule in newly_split(start, cloud):
        reason = f"the plan leaves {server.name} apart from {partner.name}, against the rule '{rule.label}'"
        problems.append(Problem(code="always_with", reason=reason, server_id=server.id))
    if (limit := cloud.facts.policy.max_moves) is not None and len(moves) > limit:
        problems.append(Problem(code="max_moves", reason=f"the plan has {len(moves)} moves and max_moves is {limit}"))
    return problems


def _gaps(plan: Plan) -> tuple[str, ...]:
    gaps = []
    if plan.policy is None:
        gaps.append("The plan holds no policy, so only capacity, zones and Nova's server groups are checked.")
    if plan.cloud is None or plan.created_at is None:
        gaps.append("The plan does not say for which cloud it was made, or when.")
    return tuple(gaps)
