"""What is planned. A case is only a recipe, so that no cloud weighs on the process that starts the runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.files import read_file
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot, read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from .clouds import HOSTS_IN_A_COPY, NORMAL_FILL, RULES, TIGHT_FILL, scattered_cloud
from .mixed_clouds import MixedCloud, host_name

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


@dataclass(frozen=True)
class MixedCase:
    name: str
    cloud: MixedCloud
    policy: Mapping[str, object] = field(default_factory=dict)
    time_limit: float | None = None
    is_compared: bool = False  # with local search and a bound, besides being timed
    seed: int = 1

    def load(self) -> tuple[Snapshot, Policy]:
        return replace(self.cloud, seed=self.seed).snapshot(), read_policy(dict(self.policy))


Case = GeneratedCase | FileCase | MixedCase

_LARGE = MixedCloud(hosts=1000, stuck=0)
_LOAD_COSTS = {"vcpu_balance": 200, "cpu_load_balance": 1000, "disk_load_balance": 10, "traffic": 100, "moves": 1}

GENERATED_CASES: dict[str, GeneratedCase | MixedCase] = {
    case.name: case
    for case in (
        GeneratedCase("balance", "balance"),
        GeneratedCase("balance-tight", "balance", TIGHT_FILL),
        GeneratedCase("repair", "repair"),
        GeneratedCase("repair-tight", "repair", TIGHT_FILL),
        MixedCase("mixed", MixedCloud(), is_compared=True),
        MixedCase("mixed-new-hosts", MixedCloud(hosts=200, new_hosts=20), is_compared=True),
        MixedCase("mixed-load", MixedCloud(load=True), {"costs": _LOAD_COSTS}, is_compared=True),
        MixedCase("mixed-failover", MixedCloud(), {"failover": True}),
        MixedCase("mixed-drain", _LARGE, {"goal": "drain", "drain": [host_name(0)]}),
        MixedCase("mixed-time-limit", _LARGE, time_limit=10),
    )
}
