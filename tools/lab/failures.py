"""How a test tells the stand-in hypervisor to take its time over a migration, or to fail at it."""

from typing import Literal

FailureStage = Literal[
    "check", "claim", "prepare", "slow_start", "stall", "rollback", "broken_copy", "crash", "post", "guest"
]

# The server metadata that the stand-in hypervisor obeys.
SECONDS_KEY = "lab_seconds"
FAIL_KEY = "lab_fail"


def failure_text(stage: FailureStage) -> str:
    return f"the lab was told to fail at '{stage}'"


def migration_metadata(seconds: float | None, fails: FailureStage | None) -> dict[str, str]:
    return {key: str(value) for key, value in ((SECONDS_KEY, seconds), (FAIL_KEY, fails)) if value is not None}
