"""The tables of a run: what it did not do, and what it achieved."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.result import MoveResult, Result
from ..formatting import FIGURE_LABELS, number
from ..review import Review
from .moves import MOVE_COLUMNS, TONES, move_cells, next_step, outcome_badge
from .stuck import problem_table
from .tables import Badge, Row, Table


def comparison(review: Review, result: Result) -> Table:
    predicted = result.predicted or (review.plan and review.plan.after)
    before, rows = result.before or review.before.figures, []
    for key, label in FIGURE_LABELS.items():
        values = [getattr(each, key) if each else None for each in (before, predicted, result.after)]
        _, hoped, got = values
        gap = Badge("plain", "not known")
        if hoped is not None and got is not None:
            same, more = number(got - hoped) == "0", got > hoped
            text = "as predicted" if same else f"{number(abs(got - hoped))} {'more' if more else 'less'}"
            gap = Badge("good" if same else "warn" if more else "plain", text)
        rows.append(Row((label, *("" if each is None else number(each) for each in values), gap)))
    columns = {"Figure": "words", "Before": "num", "Predicted": "num", "Achieved": "num", "Difference": "code"}
    return Table("Predicted against achieved", columns, rows)


def run_tables(review: Review, result: Result) -> Iterator[Table]:
    yield problem_table("Failed checks of the run", result.problems)
    rows = [
        Row((str(step), _outcome(move), *move_cells(review, move), _story(move), next_step(move)), move.server_id)
        for outcome in TONES
        for step, move in enumerate(result.moves, 1)
        if move.outcome == outcome != "completed"
    ]
    columns = {"#": "num", "Outcome": "code", **MOVE_COLUMNS, "Why": "prose", "Next step": "prose"}
    yield Table("Moves not completed", columns, rows, "The most serious come first.")


def _outcome(move: MoveResult) -> Badge:
    badge = outcome_badge(move)
    return Badge("bad", f"{badge.text}, in ERROR") if move.server_status == "ERROR" else badge


def _story(move: MoveResult) -> str:
    told = (move.code and f"{move.code}:", move.reason, move.migration_id and f"(migration {move.migration_id})")
    return " ".join(filter(None, told))
