"""What every search returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .problem import Problem, Score
from .walk import Route


@dataclass(frozen=True)
class SearchResult:
    problem: Problem  # the one given, with what the route achieves made a hard rule, so that tidying cannot undo it
    route: Route
    stopped_by: str
    generations: int = 0  # rounds, in a cloud that is searched in parts
    history: Sequence[Score] = ()  # the best at the start, and after each generation
    proven: bool = False  # no route of `problem` has a better score

    def amended(self, route: Route, problem: Problem | None = None) -> SearchResult:
        """A proof holds neither for other steps nor for another problem."""
        same = route.steps == self.route.steps and (problem is None or problem is self.problem)
        return replace(self, route=route, problem=problem or self.problem, proven=self.proven and same)
