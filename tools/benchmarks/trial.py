"""What a contender is given, and what it hands back."""

from collections.abc import Iterable
from dataclasses import dataclass

from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import Compiled
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.walk import Step


class CannotModelError(Exception):
    """The contender would solve another problem than the policy's, so it has no row to give."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int = 1
    workers: int = 1
    time_limit: float | None = None
    local_search_cpu_seconds: float = 1.0
    restart_iterations: int = 130
    cp_sat_seconds: float = 60.0


@dataclass(frozen=True)
class Answer:
    moves: tuple[Move, ...]
    note: str = ""


def moves_of(compiled: Compiled, steps: Iterable[Step]) -> tuple[Move, ...]:
    return tuple(
        Move(server_id=server.id, source=compiled.hosts[source].name, target=compiled.hosts[target].name)
        for block, source, target in steps
        for server in compiled.blocks[block]
    )
