"""The ways to plan that are compared."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort, Timer

from . import local_search
from .trial import Answer, Settings

Contender = Callable[[Snapshot, Policy, Settings], Answer]

LABELS = {
    "default": "Evenkeel, default",
    "classic": "Evenkeel, classic",
    "long-run": "Local search, one long run",
    "restarts": "Local search, restarts",
    "settling": "Local search, settling",
    "cp-sat": "CP-SAT",
}
AT_EQUAL_TIME = ("long-run", "restarts", "settling")
FOR_ANY_SIZE = ("default", "settling")  # the others hold tables that grow faster than the cloud
SLOW = ("classic", "cp-sat")


def load_contender(name: str) -> Contender:
    if name == "cp-sat":
        from . import cp_sat  # only now, so that OR-Tools adds nothing to the memory of the others

        return cp_sat.solve
    contenders: dict[str, Contender] = {
        "default": partial(_evenkeel, classic=False),
        "classic": partial(_evenkeel, classic=True),
        "long-run": local_search.one_long_run,
        "restarts": local_search.restarts,
        "settling": local_search.settling,
    }
    return contenders[name]


def _evenkeel(snapshot: Snapshot, policy: Policy, settings: Settings, *, classic: bool) -> Answer:
    policy = replace(policy, algorithm="classic" if classic else "memetic")
    return Answer(
        make_plan(snapshot, policy, settings.seed, Effort(1.0, settings.workers, Timer(settings.time_limit))).moves
    )
