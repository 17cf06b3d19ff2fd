"""Where Evenkeel refuses on purpose what Nova would accept. docs/development/differential.md says why."""

from collections.abc import Callable

from .comparing import Trial


def _zone_may_hold(trial: Trial) -> bool:
    return trial.policy == "default" or not (trial.server.unpinned or trial.server.pinned_zone)


def _follows_another_project(trial: Trial) -> bool:
    named = (trial.context.servers.get(each) for each in trial.server.scheduler_hints.get("same_host", ()))
    return any(each and each.host == trial.target.name and each.project_id != trial.server.project_id for each in named)


# By refusal code, when it is a caution. At any other time it must be Nova's rule too.
CAUTIONS: dict[str, Callable[[Trial], bool]] = {
    "server_locked": lambda trial: True,
    "hint_anchor": lambda trial: True,
    "same_host": _follows_another_project,
    "shared_pool": lambda trial: (trial.target.name, "DISK_GB") not in trial.context.pool_of,
    "numa": lambda trial: trial.policy == "default",
    "zone": _zone_may_hold,
}


def is_unsafe(trial: Trial) -> bool:
    return not trial.codes and not trial.nova_accepts


def is_needless(trial: Trial) -> bool:
    """Nova accepts, and one of our objections is no caution."""
    return trial.nova_accepts and not all(code in CAUTIONS and CAUTIONS[code](trial) for code in trial.codes)
