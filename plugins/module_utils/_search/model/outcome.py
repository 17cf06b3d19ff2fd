"""What a search for one goal returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .problem import Problem, Score
from .walk import Route


class Pursuit(NamedTuple):
    """`problem` is the one given, with what the route achieves made a hard rule, so that tidying cannot undo it."""

    problem: Problem
    route: Route
    stopped_by: str
    generations: int = 0
    history: Sequence[Score] = ()
