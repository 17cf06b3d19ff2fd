"""The work of migration_plan."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._model.errors import InputError, abridge
from .._model.policy import ClassicSettings, Policy
from .._model.reading.records import folded, read_record, to_data
from .._model.result import MoveResult
from .._model.rules import Selector
from .._model.snapshot import Snapshot, read_snapshot
from .._policy.errands import chosen_servers, moving, sparing
from .._policy.host_names import Groups, HostNames
from .._policy.reading import read_policy_for
from .._report.formatting import printable
from .._report.text.plan_text import plan_diff, plan_summary
from .shared.options import hosts_in, inventory_groups, names_in, refuse_overwriting, with_zones
from .shared.progress import progress_writer

_DEFAULT_WORKERS = 4
_OVERRIDES = ("algorithm", "drain_locked", "drain_stopped", "drain_excluded", "drain_nothing_else")


def plan_migrations(module: AnsibleModule) -> dict[str, Any]:
    # The search makes no use of BLAS, whose idle threads would only burn CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from .._migration.replanning import policy_after
    from .._migration.scheduling.durations import with_durations
    from .._migration.settings.limits import Limits
    from .._planning.planner import make_plan
    from .._search.model.effort import Effort, Timer
    from .shared.documents import apply_file_options, check_destination, load_document, save_document
    from .shared.policy import load_policy
    from .shared.results import earlier_moves

    params, earlier = module.params, earlier_moves(module)
    for option in ("seed", "time_limit", "max_moves", "default_max_moves", "retries", "effort", "workers"):
        if params[option] is not None and not 0 <= params[option] < math.inf:
            raise InputError(f"{option}: expected a number from 0 up, found {params[option]}.")
    limits = read_record(Limits, {k: v for k, v in (params["limits"] or {}).items() if v not in (None, "")}, "limits")
    workers = params["workers"] or min(_DEFAULT_WORKERS, _usable_cores())
    effort = Effort(params["effort"], workers, Timer(params["time_limit"], progress_writer(module)))
    refuse_overwriting(params, "dest", "snapshot_file", "policy_file")
    if params["dest"] and not module.check_mode:
        check_destination(params["dest"], params["unsafe_writes"])
    effort.timer.report("reading the snapshot")
    snapshot = load_document(module, "snapshot", read_snapshot)
    groups = inventory_groups(params)
    policy = load_policy(module, partial(_policy_with_options, params, snapshot, groups))
    policy = _with_errands(policy, params, snapshot, HostNames.of(snapshot, groups), earlier)
    if earlier:
        policy = policy_after(earlier, policy, snapshot, params["retries"])
    plan = with_durations(make_plan(snapshot, policy, params["seed"], effort), snapshot, limits)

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


def _overridden(written: dict[str, Any], params: dict[str, Any], names: HostNames) -> dict[str, Any]:
    """Before the policy is read, because its defaults depend on these keys."""
    overrides = {key: params[key] for key in _OVERRIDES if params[key] is not None}
    if hosts := hosts_in(params["drain_hosts"]):
        overrides["drain"] = names.resolve(hosts, "drain_hosts")
    if params["only_drain"] or params["move_servers"] is not None:
        overrides |= {"goal": "drain" if params["only_drain"] else "repair", "balancer": "none", "algorithm": "memetic"}
        overrides |= {"make_space": None, "maintenance": None, "part_soft_groups": False}
    return {key: value for key, value in written.items() if folded(str(key)) not in overrides} | overrides


def _policy_with_options(
    params: dict[str, Any], snapshot: Snapshot, groups: Groups, data: object, origin: str
) -> Policy:
    if data is None or isinstance(data, dict):
        data = _overridden(data or {}, params, HostNames.of(snapshot, groups))
    policy = read_policy_for(snapshot, data, origin, groups)
    if classic := {key: params[key] for key in to_data(policy.classic) if params[key] is not None}:
        if policy.algorithm != "classic":
            raise InputError(f"{', '.join(classic)}: only the classic algorithm takes this. Set 'algorithm: classic'.")
        policy = replace(policy, classic=read_record(ClassicSettings, to_data(policy.classic) | classic, ""))
    excluded = (*policy.exclude.ids, *names_in(params["exclude_ids"]))
    policy = replace(policy, exclude=replace(policy.exclude, ids=excluded))
    policy = with_zones(policy, params["zones"])
    if params["resuming"]:
        policy = replace(policy, min_hours_between_runs=0.0)
    if params["max_moves"] is not None:
        return replace(policy, max_moves=params["max_moves"])
    if policy.max_moves is None and not policy.drain and params["move_servers"] is None:
        return replace(policy, max_moves=params["default_max_moves"])
    return policy


def _with_errands(
    policy: Policy, params: dict[str, Any], snapshot: Snapshot, names: HostNames, earlier: Sequence[MoveResult]
) -> Policy:
    policy = sparing(policy, snapshot, names.resolve(hosts_in(params["later_hosts"]), "later_hosts"))
    targets = names.resolve(hosts_in(params["move_to"]), "move_to")
    if not targets and ",".join(params["move_to"] or ()).strip():
        raise InputError("move_to: names no host. Name one, or leave it out for any other host.")
    if params["move_servers"] is None:
        if targets:
            raise InputError("move_to: no server is named. Give move_servers too.")
        return policy
    if hosts_in(params["drain_hosts"]):
        raise InputError("move_servers: no other server moves, so no host can be drained. Leave drain_hosts out.")
    servers = chosen_servers(snapshot, _servers_in(params["move_servers"]), "move_servers")
    # A server that was only parked has a later move, which was not made.
    last_moves = {move.server_id: move for move in earlier}.values()
    arrived = {move.server_id for move in last_moves if move.outcome == "completed"}
    return moving(policy, (server for server in servers if server.id not in arrived), targets)


def _servers_in(given: object) -> list[str | Selector]:
    """-e key=value makes text of a list or a mapping. The names in a real list stay whole, with any commas."""
    from .._model.reading.files import read_text

    if isinstance(given, str):
        given = read_text(given, "move_servers") if given.lstrip().startswith(("[", "{")) else names_in([given])
    if not (entries := given if isinstance(given, list) else [given]):
        raise InputError("move_servers: no server is named. Give names, ids or a selector.")
    return [read_record(Selector, each, "move_servers") if isinstance(each, dict) else str(each) for each in entries]
