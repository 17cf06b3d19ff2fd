"""The work of drain_check."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._migration.clock import Clock
from .._migration.drain.blockers import Blocker, blockers_after, blockers_now
from .._migration.drain.occupants import Occupant
from .._model.errors import InputError, abridge
from .._model.plan import Move, Plan, read_plan
from .._model.policy import Policy
from .._model.reading.records import to_data
from .._model.snapshot import CloudIdentity
from .._report.formatting import printable
from .shared.connection import connection_options
from .shared.options import hosts_in, inventory_groups, seconds_in
from .shared.progress import progress_writer

_MAX_IN_SUMMARY = 50


def check_drain(module: AnsibleModule) -> dict[str, Any]:
    options, params = connection_options(module), module.params

    from .._openstack.connection import connect
    from .._openstack.occupancy import settled_occupancy
    from .._openstack.services import find_services
    from .shared.documents import load_document

    has_plan, seconds = params["plan"] is not None or params["plan_file"] is not None, seconds_in(params, "wait")
    if params["preview"] and not has_plan:
        raise InputError("preview: there is no plan to preview. Give plan or plan_file.")
    plan = load_document(module, "plan", read_plan) if has_plan else None
    cloud = connect(options)
    services = find_services(cloud.compute, hosts_in(params["hosts"]), inventory_groups(params))
    hosts = [each.host for each in services]
    if params["preview"] and plan and not set(hosts) <= set(plan.policy.drain if plan.policy else ()):
        raise InputError("plan: it was not made to drain all these hosts. Plan with them as drain_hosts.")
    found = settled_occupancy(cloud, hosts, seconds, progress_writer(module), Clock())
    blockers = (
        blockers_after(found.occupants, plan) if plan and params["preview"] else blockers_now(found.occupants, plan)
    )
    if found.leaks:
        leaks = abridge(f"{consumer} on {host}" for host, consumer in found.leaks)
        module.warn(f"Placement has allocations that no guest uses: {leaks}. Check with nova-manage placement audit.")
    return {
        "changed": False,
        "empty": not blockers,
        "blockers": list(map(to_data, blockers)),
        "services": [each.as_data() for each in services],
        "confirmation_plan": _confirmation_plan(found.occupants, cloud.identity()),
        "summary": _summary(hosts, blockers, params["preview"]),
    }


def _confirmation_plan(occupants: Iterable[Occupant], cloud: CloudIdentity) -> Any:
    """live_migrate adopts these moves, and so confirms and watches them as it does its own."""
    moves = tuple(
        Move(server_id=each.server_id, server_name=each.server_name, source=each.host, target=target, kind="cold")
        for each in occupants
        if each.awaits_confirmation and each.migration and (target := each.migration.target)
    )
    return to_data(Plan(moves=moves, cloud=cloud, created_at=Clock().now(), policy=Policy())) if moves else None


def _summary(hosts: Sequence[str], blockers: Sequence[Blocker], preview: bool) -> list[str]:
    if not blockers:
        return [printable(f"{'Can be emptied' if preview else 'Empty'}: {abridge(hosts, 20)}.")]
    held = abridge([host for host in hosts if any(each.host == host for each in blockers)] or hosts, 20)
    lines = [f"{'Cannot be drained' if preview else 'Not empty'}: {held}."]
    for each in blockers[:_MAX_IN_SUMMARY]:
        who = f"{each.server_name} ({each.server_id})" if each.server_id else each.code
        lines.append(f"{each.host or 'the cloud'}: {who}: {each.reason}. {each.remedy}")
    if len(blockers) > _MAX_IN_SUMMARY:
        lines.append(f"... and {len(blockers) - _MAX_IN_SUMMARY} more")
    return list(map(printable, lines))
