"""What a step needs of Ansible: the roles' variables, calls of modules, and the log."""

from __future__ import annotations

import importlib
import multiprocessing
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.display import Display

from ...lookup.answer import as_answered
from ...module_utils._model.errors import EvenkeelError
from .._action import ModuleAction

Data = dict[str, Any]

_COLLECTION = __name__.partition(".plugins.")[0]
_CLOUD_MODULES = ("compute_service", "drain_check", "kubernetes_labels", "live_migrate", "placement_facts")


@cache
def _role_defaults() -> Data:
    """A step also does the work of the roles below its own, whose defaults Ansible has not loaded."""
    files = (Path(__file__).parents[3] / f"roles/{role}/defaults/main.yml" for role in ("migrate", "rebalance"))
    return {name: value for file in files for name, value in yaml.safe_load(file.read_text()).items()}


@dataclass(frozen=True)
class Session:
    """`outcome` becomes the task's result. The sessions that `setting` makes share it, `log` and `pages`."""

    action: ModuleAction
    variables: Data
    settings: Mapping[str, Any] = field(default_factory=dict)
    outcome: Data = field(default_factory=lambda: {"changed": False, "ansible_facts": {}, "warnings": []})
    log: list[str] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)  # those that this step has begun

    def setting(self, **settings: Any) -> Session:
        return replace(self, settings={**self.settings, **settings})

    def __getitem__(self, name: str) -> Any:
        """None for a variable that is not set, and for the empty text of a survey."""
        return None if (value := self.given(name)) == "" else value

    def given(self, name: str) -> Any:
        if name in self.settings:
            return self.settings[name]
        if name not in self.variables:
            return _role_defaults().get(name)
        return self.action._templar.template(self.variables[name])

    def answer(self, name: str) -> Any:
        """As it was typed into a survey."""
        return as_answered(name, self[name])

    def flag(self, name: str) -> bool:
        return bool(boolean(self[name] or False))

    def fact(self, name: str) -> Any:
        return self.outcome["ansible_facts"].get(name) or self.variables.get("ansible_facts", {}).get(name)

    @property
    def check_mode(self) -> bool:
        return bool(self.action._task.check_mode)

    @property
    def has_task_files(self) -> bool:
        """Only Ansible can run them, so the roles' own task files then take over."""
        return any(self[f"migrate_tasks_{when}"] for when in ("before_run", "before_batch", "after_batch", "after_run"))

    def local_path(self, path: str) -> Path | None:
        """None if modules run elsewhere, or as another user."""
        here = self.action._connection.transport == "local" and not self.action._task.become
        return Path(self.action._loader.get_basedir(), Path(path).expanduser()) if here else None

    def say(self, *lines: str) -> None:
        if lines and not self.action._task.no_log:
            self.log.extend(lines)
            Display().display("\n".join(lines))

    def call(self, module: str, options: Data, *, changes: bool = True, check_mode: bool | None = None) -> Data:
        """Options that are None are left out. Raises if the module fails, unless it has a run's result to show."""
        if (playbook := multiprocessing.parent_process()) and os.getppid() != playbook.pid:
            os._exit(1)  # a worker outlives a cancelled job, and must not begin anything
        name = module if "." in module else f"evenkeel.cloud.{module}"
        given = self._module_defaults(name) | {key: value for key, value in options.items() if value is not None}
        task, former = self.action._task, self.check_mode
        task.check_mode = former if check_mode is None else check_mode
        try:
            result = dict(self._action_of(module).call(name, given, self.variables))
        finally:
            task.check_mode = former
        for key in ("invocation", "exception"):  # Ansible would print the second as an error, even after a retry
            result.pop(key, None)
        self.outcome["warnings"] += result.pop("warnings", [])
        self.outcome["ansible_facts"] |= result.get("ansible_facts", {})
        diff = result.pop("diff", None)
        if changes and result.get("changed"):
            self.outcome["changed"] = True
            self.outcome.setdefault("diff", []).extend([diff] if diff else [])
        if result.pop("failed", False) and "status" not in result:
            raise EvenkeelError(" ".join(str(result[key]) for key in ("msg", "module_stderr") if result.get(key)))
        return result

    def _action_of(self, module: str) -> ModuleAction:
        own = self.action
        kind: type[ModuleAction] = (
            ModuleAction
            if "." in module
            else importlib.import_module(f"{_COLLECTION}.plugins.action.{module}").ActionModule
        )
        return kind(own._task, own._connection, own._play_context, own._loader, own._templar, own._shared_loader_obj)

    def _module_defaults(self, name: str) -> Data:
        keys = ["group/evenkeel.cloud.openstack", name] if name.rpartition(".")[2] in _CLOUD_MODULES else [name]
        found: Data = {}
        for key in keys:
            for defaults in self.action._task.module_defaults or ():
                found |= self.action._templar.template(defaults.get(key) or {})
        omit = self.variables.get("omit", object())  # before ansible-core 2.19, it is text that stays in the value
        return {key: value for key, value in found.items() if value != omit}
