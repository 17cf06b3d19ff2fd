"""What is planned. A case is only a recipe, so that no cloud weighs on the process that starts the runs."""

from dataclasses import dataclass
from pathlib import Path

from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.files import read_file
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot, read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from .clouds import HOSTS_IN_A_COPY, NORMAL_FILL, RULES, TIGHT_FILL, scattered_cloud

POLICIES: dict[str, dict[str, object]] = {
    "balance": {"goal": "balance", "costs": {"vcpu_balance": 1000, "moves": 1}, "min_gain": 0},
    "repair": {"goal": "repair"},
}


@dataclass(frozen=True)
class GeneratedCase:
    name: str
    goal: str
    fill: float = NORMAL_FILL
    hosts: int = HOSTS_IN_A_COPY
    seed: int = 1

    def load(self) -> tuple[Snapshot, Policy]:
        snapshot = scattered_cloud(self.seed, self.hosts // HOSTS_IN_A_COPY, self.fill)
        return snapshot, read_policy({**POLICIES[self.goal], "rules": RULES})


@dataclass(frozen=True)
class FileCase:
    snapshot_path: str
    policy_path: str = ""

    @classmethod
    def from_argument(cls, argument: str) -> "FileCase":
        return cls(*argument.split("=", 1))

    @property
    def name(self) -> str:
        return ", ".join(Path(path).name for path in (self.snapshot_path, self.policy_path) if path)

    def load(self) -> tuple[Snapshot, Policy]:
        policy = read_file(self.policy_path) if self.policy_path else POLICIES["balance"]
        snapshot = read_snapshot(read_file(self.snapshot_path), self.snapshot_path)
        return snapshot, read_policy(policy, self.policy_path)


Case = GeneratedCase | FileCase

GENERATED_CASES = {
    case.name: case
    for case in (
        GeneratedCase("balance", "balance"),
        GeneratedCase("balance-tight", "balance", TIGHT_FILL),
        GeneratedCase("repair", "repair"),
        GeneratedCase("repair-tight", "repair", TIGHT_FILL),
    )
}
