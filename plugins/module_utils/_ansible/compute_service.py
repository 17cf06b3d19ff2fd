"""The work of compute_service."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from ansible.module_utils.basic import AnsibleModule

from .._report.formatting import printable
from .shared.cancel import Cancellation, ClockUntilCancelled
from .shared.connection import connection_options
from .shared.options import hosts_in, inventory_groups, seconds_in
from .shared.progress import progress_writer

if TYPE_CHECKING:
    from .._openstack.services import Service


def set_services(module: AnsibleModule) -> dict[str, Any]:
    params = module.params
    cancelled, options = Cancellation(params["playbook_pid"]), connection_options(module)

    from .._openstack.connection import connect
    from .._openstack.services import find_services, our_reason, update, wait_until_up, wanted

    enabling, reason, seconds = params["state"] == "enabled", our_reason(params["note"]), seconds_in(params, "timeout")
    compute, clock = connect(options).compute, ClockUntilCancelled(cancelled)
    before = find_services(compute, hosts_in(params["hosts"]), inventory_groups(params))
    if params["state"] != "disabled" and not module.check_mode:
        read = partial(find_services, compute, [each.host for each in before])
        before = wait_until_up(read, seconds, params["new_report"], progress_writer(module), clock)
    after = before if params["state"] == "up" else [wanted(each, enabled=enabling, reason=reason) for each in before]
    for old, new in zip(before, after, strict=True):
        if old != new and not module.check_mode:
            update(compute, new)
        if enabling and not new.enabled:
            why = new.disabled_reason or "no reason given"
            module.warn(printable(f"{new.host} stays disabled, since someone else disabled it ({why})."))
    result = {"changed": before != after, "services": [each.as_data() for each in after]}
    return {**result, "diff": {"before": _lines(before), "after": _lines(after)}} if module._diff else result


def _lines(services: list[Service]) -> str:
    states = ((each.host, "enabled" if each.enabled else f"disabled ({each.disabled_reason})") for each in services)
    return "".join(printable(f"{host}: {state}") + "\n" for host, state in states)
