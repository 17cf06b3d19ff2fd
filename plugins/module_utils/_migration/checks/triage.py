"""Sorts what is left of a plan, on fresh facts, into moves to make and moves to skip."""

from __future__ import annotations

from collections.abc import Mapping

from ..._checking.replay import Replay
from ..._model.plan import Move
from ..._policy.context import Context, Refusal
from ..scheduling.dependencies import bundles_of

# What a living cloud does to a plan. Any other objection means that the plan itself is wrong.
_DRIFT = frozenset(
    [
        "server_missing",
        "not_on_source",
        "already_on_target",
        "server_state",
        "server_busy",
        "server_locked",
        "power_state",
        "excluded",
        "source_down",
        "target_disabled",
        "target_down",
    ]
)
# A run reads its servers' ports, volumes and topologies anew, and more closely than a plan can.
_FOUND_LATE = frozenset(["sriov_port", "accelerator", "encrypted_volume", "numa", "huge_pages"])
# What was read of the hosts stops counting when a guest reboots, or a pinned one is on its way to the target.
_OUT_OF_DATE = frozenset(["cpu_compatibility", "numa_unknown"])


def moves_to_skip(
    context: Context, moves: Mapping[int, Move], made: set[int], given_up: set[int], was_checked: bool
) -> dict[int, Refusal]:
    """`moves` is the whole plan. If it `was_checked` when it was made, lost room or a started server is drift too."""
    skips: dict[int, Refusal] = {}
    bundles: dict[int, tuple[int, ...]] = {}
    while True:
        cloud, count = Replay(context), len(skips)
        bundles = bundles or bundles_of(cloud, moves)
        undone_from: dict[str, int] = {}  # by host, server and spread group: a step that will not be made
        for step, move in moves.items():
            if step not in made and step not in given_up and step not in skips:
                if why := _why_not(cloud, move, was_checked, undone_from):
                    skips[step] = why
                else:
                    cloud.apply(move)
            if step in skips or step in given_up:
                undone_from |= dict.fromkeys([move.server_id, f"host {move.source}", *_spreads(cloud, move)], step)
        alone = len(skips)
        for step in [*given_up, *skips]:
            if made.isdisjoint(bundles[step]):
                for mate in set(bundles[step]) - given_up:
                    skips.setdefault(mate, needs(step, "belongs with"))
        if len(skips) in (count, alone):
            return skips


def needs(step: int, relation: str = "needs") -> Refusal:
    return Refusal("needs_skipped_move", f"it {relation} move {step}, which was not made")


def _spreads(cloud: Replay, move: Move) -> list[str]:
    return [f"spread {place}" for place in cloud.context.rulebook.hard_spreads_of.get(move.server_id, ())]


def _why_not(cloud: Replay, move: Move, was_checked: bool, undone_from: Mapping[str, int]) -> Refusal | None:
    if move.server_id in undone_from:
        return needs(undone_from[move.server_id])
    objections = cloud.objections(move)
    if own := next((each for each in objections if each.code in _DRIFT), None):
        return own
    shared = _spreads(cloud, move) if any(each.code == "spread" for each in objections) else []
    if objections and (blocker := next(filter(None, map(undone_from.get, [f"host {move.target}", *shared])), None)):
        return needs(blocker)
    drift = {*_FOUND_LATE, *_OUT_OF_DATE, "cold_move"}
    changed_since = (each.kind == "does_not_fit" or each.code in drift for each in objections)
    return objections[0] if objections and was_checked and all(changed_since) else None
