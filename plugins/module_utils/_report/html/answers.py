"""What the page answers to a search for one server: where it goes or stays, and why."""

from __future__ import annotations

from collections import defaultdict

from ..._model.plan import Move
from ..._model.result import MoveResult
from ..review import Review
from .moves import next_step


def answers(review: Review) -> dict[str, str]:
    """By server id, each to follow the server's name. The page's script says where any other server stays."""
    told: dict[str, list[str]] = defaultdict(list)
    for step, (move, made) in enumerate(review.subject.moves, 1):
        sentence = _of_move(step, move, made)
        told[move.server_id].append(f"Then it {sentence}" if told[move.server_id] else sentence)
    reasons: dict[str, str] = {}
    if plan := review.plan:
        reasons |= {each.server_id: f", because {each.reason}." for each in plan.left_in_place}
        reasons |= {each.server_id: f". {each.reason}" for each in plan.unresolved if each.server_id}
    reasons |= {server.id: f": {stay.reason}. {stay.remedy}" for _, server, stay in review.not_drained}
    hosts = review.after.cloud.host_of
    stays = {each: f"stays on {hosts[each]}{reason}" for each, reason in reasons.items() if each in hosts}
    for server_id, what in review.by_others.items():
        told[server_id].append(f"It {what}." if told[server_id] else f"{what}.")
    return stays | {server_id: " ".join(sentences) for server_id, sentences in told.items()}


def _of_move(step: int, move: Move, made: MoveResult | None) -> str:
    route = f"to {move.target} from {move.source} (move {step:,})"
    if made is None or made.outcome == "completed":
        because = f", because it {move.reason.rstrip('.')}" if move.reason else ""
        notes = " It is a cold move." * (move.kind == "cold") + " It may not be able to move back." * move.one_way
        return f"{'moved' if made else 'moves'} {route}{because}.{notes}"
    seen = f" It was last seen on {made.host}." if made.host else ""
    reason = f": {made.reason.rstrip('.')}" if made.reason else ""
    return f"was to move {route}. Outcome: {made.outcome.replace('_', ' ')}{reason}.{seen} {next_step(made)}".strip()
