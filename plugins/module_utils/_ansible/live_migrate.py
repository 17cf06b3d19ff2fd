"""The work of live_migrate, and the options that come from the fields of `Limits`."""

from __future__ import annotations

import ast
import contextlib
from dataclasses import MISSING, fields
from typing import Any, get_type_hints

from ansible.module_utils.basic import AnsibleModule

from .._migration.settings.limits import Limits
from .._model.errors import EvenkeelError
from .._model.plan import Plan, read_plan
from .._model.reading.records import read_record
from .shared.cancel import Cancellation
from .shared.connection import connection_options
from .shared.progress import progress_writer

_TYPES = {bool: "bool", float: "float", int: "int", int | None: "int", str: "str", str | None: "str"}
_OWN_TYPES = {"control_file": "path", "priority": "dict", "windows": "raw"}


def limit_options() -> dict[str, dict[str, Any]]:
    hints = get_type_hints(Limits)
    return {
        each.name: {"type": _OWN_TYPES.get(each.name) or _TYPES[hints[each.name]]}
        | ({} if each.default in (None, (), MISSING) else {"default": each.default})
        for each in fields(Limits)
    }


def migrate(module: AnsibleModule) -> dict[str, Any]:
    params = module.params
    cancelled, options = Cancellation(params["playbook_pid"]), connection_options(module)

    from .._migration.apply import apply_plan
    from .._migration.environment import Environment
    from .._model.packed import unpack_plan
    from .._openstack.connection import connect
    from .._openstack.migrations import NovaCompute
    from .._openstack.overlay import overlay_for
    from .shared.documents import load_document
    from .shared.results import earlier_moves, false_start, module_result, result_saver

    save, progress, earlier = result_saver(module), progress_writer(module), earlier_moves(module)
    given = {each.name: params[each.name] for each in fields(Limits)} | {"windows": listed_windows(params["windows"])}
    plan, packed = Plan(moves=()), params.pop("packed_plan")  # or Ansible would send it back
    try:
        plan = load_document(module, "plan", read_plan) if packed is None else unpack_plan(packed)
        limits = read_record(Limits, given, "")
        compute = NovaCompute(
            connect(options), movers={move.server_id for move in plan.moves}, hypervisors=overlay_for(plan)
        )
        env = Environment(compute=compute, progress=progress, save=save, cancelled=cancelled)
        applied = apply_plan(
            plan, limits, env, earlier=earlier, check_only=module.check_mode, only_steps=params["only_steps"]
        )
    except EvenkeelError as error:
        return false_start(module, plan, earlier, error)
    return module_result(module, applied)


def listed_windows(windows: object) -> object:
    """Ansible's own list type would split 'Sat,Sun 01:00-05:00' at the comma."""
    if not isinstance(windows, str):
        return [] if windows is None else windows
    if windows.lstrip().startswith("["):  # -e and templates can turn a list into its text
        with contextlib.suppress(SyntaxError, ValueError):
            return ast.literal_eval(windows.strip())
    return [windows] if windows else []
