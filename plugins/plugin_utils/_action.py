"""What the collection's action plugins share: the choice of Python, live progress, and ending with the playbook."""

from __future__ import annotations

import contextlib
import json
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from typing import IO, Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

RELAY_INTERVAL_SECONDS = 0.2
_OPTIONAL = ("policy", "policy_file", "changes", "changes_file", "max_moves", "seed", "time_limit")


class ModuleAction(ActionBase):
    """Runs the module of the same name."""

    _supports_check_mode = True
    _supports_async = True
    reports_progress = False
    ends_with_playbook = False
    names_hosts = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        return result | self.work(task_vars or {})

    def work(self, variables: dict[str, Any]) -> dict[str, Any]:
        return self.call(self._task.action, self._task.args, variables)

    def call(self, module: str, given: Mapping[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        # A survey gives empty text for no answer.
        arguments = {key: value for key, value in given.items() if value != "" or key not in _OPTIONAL}
        arguments |= self.own_arguments()
        if self.names_hosts:
            arguments["_inventory_groups"] = json.dumps(dict(variables.get("groups", {})))
        local = self._connection.transport == "local"
        detached = bool(self._task.async_val) and not self._connection.has_native_async
        if local:
            variables = self._with_own_python(variables)
        # Not getppid(), which names another process if the playbook has already been killed.
        playbook = multiprocessing.parent_process() if self.ends_with_playbook else None
        left_to_run = detached and not self._task.poll
        if playbook and local and not left_to_run:
            arguments.setdefault("playbook_pid", playbook.pid)
        with contextlib.ExitStack() as stack:
            if not detached:
                stack.callback(lambda: self._remove_tmp_path(self._connection._shell.tmpdir))
                if self.reports_progress and local and not self._task.no_log and not arguments.get("progress_file"):
                    arguments["progress_file"] = stack.enter_context(_relayed_file())
            result: dict[str, Any] = self._execute_module(module, arguments, task_vars=variables, wrap_async=detached)
        if playbook and os.getppid() != playbook.pid:
            os._exit(1)  # an orphaned worker would start a loop's next item, or block on a queue that nobody reads
        return result

    def own_arguments(self) -> dict[str, Any]:
        """What the plugin gives the module, whatever the task says."""
        return {}

    def _with_own_python(self, variables: dict[str, Any]) -> dict[str, Any]:
        """For a localhost listed in an inventory, discovery would pick a system Python without our libraries."""
        if not (delegate := self._task.delegate_to):
            return _default_interpreter(variables)
        delegated = variables["ansible_delegated_vars"]
        return {
            **variables,
            "ansible_delegated_vars": {**delegated, delegate: _default_interpreter(delegated[delegate])},
        }


def _default_interpreter(variables: dict[str, Any]) -> dict[str, Any]:
    chosen = constants.config.get_config_value("INTERPRETER_PYTHON", variables=variables)
    if chosen and not chosen.startswith("auto"):
        return variables
    return {**variables, "ansible_python_interpreter": sys.executable}


@contextlib.contextmanager
def _relayed_file() -> Iterator[str]:
    """The path of a file whose lines are displayed as they are appended."""
    ended = threading.Event()
    with tempfile.NamedTemporaryFile(dir=constants.DEFAULT_LOCAL_TMP, prefix="progress-") as file:
        relay = threading.Thread(target=_relay, args=(file, ended), daemon=True)
        relay.start()
        try:
            yield file.name
        finally:
            ended.set()
            relay.join()


def _relay(file: IO[bytes], ended: threading.Event) -> None:
    # Only the main thread runs Ansible's handler. A signal that came here would leave it waiting for the module.
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
    unfinished, last_round = b"", False
    while not last_round:
        last_round = ended.wait(RELAY_INTERVAL_SECONDS)
        *lines, unfinished = (unfinished + file.read()).split(b"\n")
        for line in lines:
            Display().display(line.decode(errors="replace"))
