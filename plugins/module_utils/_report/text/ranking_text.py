"""Rankings as a few lines for a job log."""

from __future__ import annotations

from collections.abc import Sequence

from ..._model.ranking import Ranking
from ..formatting import printable, table

_ROWS = 5
_TABLES = 3


def ranking_summary(rankings: Sequence[Ranking]) -> list[str]:
    choices = [(each.name, each.current_host or "(new)", each.host or "-", each.reason or "") for each in rankings]
    lines = table([("Server", "now on", "best host", ""), *choices])
    for ranking in rankings[:_TABLES]:
        if ranking.hosts:
            rows = [(row.name, f"{row.cost:g}", *(f"{c:g}" for c in row.costs.values())) for row in ranking.hosts]
            lines += ["", *table([(f"For {ranking.name}", "cost", *ranking.hosts[0].costs), *rows], _ROWS)]
        lines += [printable(f"Refused {each.count} by {each.filter}: {each.example}") for each in ranking.refused]
    return lines
