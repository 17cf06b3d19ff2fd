"""Running the real ansible-playbook from tests."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

BIN = Path(sys.executable).parent
CALLBACKS = Path(__file__).with_name("callback_plugins")
STARTUP = Path(__file__).with_name("startup")
TIMEOUT_SECONDS = 600
_CACHE = tempfile.TemporaryDirectory(prefix="evenkeel-tests-")  # for one process of pytest, so it is never out of date


@dataclass(frozen=True)
class Task:
    name: str
    action: str
    status: str  # ok, failed or skipped
    result: dict[str, Any]

    @property
    def changed(self) -> bool:
        return bool(self.result.get("changed"))


@dataclass(frozen=True)
class Run:
    rc: int
    output: str  # stdout and stderr, as an operator sees them
    tasks: list[Task]

    @property
    def changed(self) -> bool:
        return any(task.changed for task in self.tasks)

    def task(self, name: str) -> Task:
        """The last task with this name, or that called this module."""
        for task in reversed(self.tasks):
            if name in (task.name, task.action, task.action.rpartition(".")[2]):
                return task
        raise AssertionError(f"No task '{name}' ran:\n{self.output}")


@dataclass(frozen=True)
class Playbook:
    """Runs playbooks in `folder`, out of reach of the developer's own clouds and Ansible settings."""

    folder: Path
    programs: Path = BIN

    def __call__(
        self,
        playbook: str | Path | Sequence[Mapping[str, Any]],
        *,
        extra_vars: Mapping[str, Any] | None = None,
        flags: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> Run:
        """Run a shipped playbook by its short name, a file, or a list of tasks on localhost."""
        with tempfile.TemporaryDirectory() as scratch:
            record = Path(scratch, "tasks.jsonl")
            record.touch()
            variables = Path(scratch, "variables.json")
            variables.write_text(json.dumps(extra_vars or {}, default=str))
            done = subprocess.run(
                [self.programs / "ansible-playbook", self.locate(playbook), "--extra-vars", f"@{variables}", *flags],
                cwd=self.folder,
                env={**self.environment(Path(scratch)), "RECORD_TASKS_FILE": str(record), **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
            tasks = [Task(**json.loads(line)) for line in record.read_text().splitlines()]
        return Run(done.returncode, done.stdout, tasks)

    def locate(self, playbook: str | Path | Sequence[Mapping[str, Any]]) -> str:
        if isinstance(playbook, Path):
            return str(playbook)
        if isinstance(playbook, str):
            return f"evenkeel.cloud.{playbook}"
        tasks = json.loads(json.dumps(playbook, default=str))  # paths become text
        path = self.folder / "playbook.yml"
        path.write_text(
            yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], sort_keys=False)
        )
        return str(path)

    def environment(self, scratch: Path) -> dict[str, str]:
        no_clouds = scratch / "clouds.yaml"
        no_clouds.write_text("clouds: {}")
        no_settings = scratch / "ansible.cfg"
        no_settings.touch()
        return {
            **{name: value for name, value in os.environ.items() if not name.startswith(("OS_", "ANSIBLE_"))},
            "ANSIBLE_CALLBACK_PLUGINS": str(CALLBACKS),
            "ANSIBLE_CONFIG": str(no_settings),
            "ANSIBLE_HOME": str(scratch),
            "ANSIBLE_NOCOLOR": "1",
            "EVENKEEL_TEST_CACHE": _CACHE.name,
            "OS_CLIENT_CONFIG_FILE": str(no_clouds),
            "OS_CLIENT_SECURE_FILE": str(no_clouds),
            "PATH": f"{self.programs}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(filter(None, (str(STARTUP), os.environ.get("PYTHONPATH")))),
            "no_proxy": "127.0.0.1,localhost",
        }
