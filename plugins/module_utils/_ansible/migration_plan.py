"""The work of migration_plan."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from functools import partial
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._model.errors import InputError, abridge
from .._model.policy import ClassicSettings, Policy
from .._model.reading.records import folded, read_record, to_data
from .._model.snapshot import Snapshot, read_snapshot
from .._policy.reading import read_policy_for
from .._report.formatting import printable
from .._report.text.plan_text import plan_diff, plan_summary
from .shared.options import hosts_in, names_in, refuse_overwriting
from .shared.progress import progress_writer

_DEFAULT_WORKERS = 4
_OVERRIDES = ("algorithm", "drain_locked", "drain_stopped", "drain_excluded", "drain_nothing_else")


def plan_migrations(module: AnsibleModule) -> dict[str, Any]:
    # The search makes no use of BLAS, whose idle threads would only burn CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from .._migration.replanning import policy_after
    from .._planning.planner import make_plan
    from .._search.model.effort import Effort, Timer
    from .shared.documents import apply_file_options, check_destination, load_document, save_document
    from .shared.policy import load_policy
    from .shared.results import earlier_moves

    params, earlier = module.params, earlier_moves(module)
    for option in ("seed", "time_limit", "max_moves", "default_max_moves", "effort", "workers"):
        if params[option] is not None and not 0 <= params[option] < math.inf:
            raise InputError(f"{option}: expected a number from 0 up, found {params[option]}.")
    workers = params["workers"] or min(_DEFAULT_WORKERS, _usable_cores())
    effort = Effort(params["effort"], workers, Timer(params["time_limit"], progress_writer(module)))
    refuse_overwriting(params, "dest", "snapshot_file", "policy_file")
    if params["dest"] and not module.check_mode:
        check_destination(params["dest"], params["unsafe_writes"])
    effort.timer.report("reading the snapshot")
    snapshot = load_document(module, "snapshot", read_snapshot)
    policy = load_policy(module, partial(_policy_with_options, params, snapshot))
    if earlier:
        policy = policy_after(earlier, policy, snapshot)
    plan = make_plan(snapshot, policy, params["seed"], effort)

    for warning in plan.warnings:
        module.warn(printable(warning))
    if plan.unresolved:
        kinds = abridge(sorted({each.code for each in plan.unresolved}))
        module.warn(f"The plan leaves {len(plan.unresolved)} unresolved ({kinds}). Its 'unresolved' list says why.")
    document = to_data(plan)
    changed = bool(params["dest"] and apply_file_options(module, params["dest"])) or bool(plan.moves)
    if params["dest"] and not module.check_mode:
        save_document(module, params["dest"], document)
    result = {"changed": changed, "ansible_facts": {"evenkeel_plan": document}, "summary": plan_summary(plan)}
    return {**result, "diff": plan_diff(plan)} if module._diff else result


def _usable_cores() -> int:
    """A container or a service may be held to fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _overridden(written: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    """Before the policy is read, because its defaults depend on these keys."""
    overrides = {key: params[key] for key in _OVERRIDES if params[key] is not None}
    if hosts := hosts_in(params["drain_hosts"]):
        overrides["drain"] = hosts
    if params["only_drain"]:
        overrides |= {"goal": "drain", "balancer": "none", "make_space": None, "algorithm": "memetic"}
        overrides["part_soft_groups"] = False
    return {key: value for key, value in written.items() if folded(str(key)) not in overrides} | overrides


def _policy_with_options(params: dict[str, Any], snapshot: Snapshot, data: object, origin: str) -> Policy:
    if data is None or isinstance(data, dict):
        data = _overridden(data or {}, params)
    policy = read_policy_for(snapshot, data, origin)
    if classic := {key: params[key] for key in to_data(policy.classic) if params[key] is not None}:
        if policy.algorithm != "classic":
            raise InputError(f"{', '.join(classic)}: only the classic algorithm takes this. Set 'algorithm: classic'.")
        policy = replace(policy, classic=read_record(ClassicSettings, to_data(policy.classic) | classic, ""))
    excluded = (*policy.exclude.ids, *names_in(params["exclude_ids"]))
    policy = replace(policy, exclude=replace(policy.exclude, ids=excluded))
    if zones := names_in(params["zones"]):
        policy = replace(policy, scope=replace(policy.scope, zones=tuple(zones)))
    elif (typed := ",".join(params["zones"] or ())).strip() not in ("", "[]"):
        raise InputError(f"zones: {typed!r} names no zone. Name one, or leave it empty for the policy's scope.")
    if params["resuming"]:
        policy = replace(policy, min_hours_between_runs=0.0)
    if params["max_moves"] is not None:
        return replace(policy, max_moves=params["max_moves"])
    if policy.max_moves is None and not policy.drain:
        return replace(policy, max_moves=params["default_max_moves"])
    return policy
