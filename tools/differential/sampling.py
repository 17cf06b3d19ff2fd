"""Choosing the few pairs that say most, for a run that must be short."""

from collections import Counter
from collections.abc import Iterator

from .comparing import Opinion
from .tally import applied


class Sampler:
    """Keeps a pair only if it is among the first to show some rule accepting, refusing, or refusing alone."""

    def __init__(self, examples: int) -> None:
        self._examples = examples
        self._seen: Counter[tuple[str, str]] = Counter()

    def __call__(self, opinions: list[Opinion]) -> Iterator[Opinion]:
        for opinion in sorted(opinions, key=lambda each: len(each.codes)):
            shown = _shown_by(opinion)
            if any(self._seen[each] < self._examples for each in shown):
                self._seen.update(shown)
                yield opinion


def _shown_by(opinion: Opinion) -> list[tuple[str, str]]:
    if not opinion.codes:
        return [(code, "accepts") for code in applied(opinion)]
    ways = ("refuses", "refuses alone") if len(opinion.codes) == 1 else ("refuses",)
    return [(code, way) for code in opinion.codes for way in ways]
