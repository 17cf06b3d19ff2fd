"""The work of maintenance_campaign."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from ansible.module_utils.basic import AnsibleModule

from .._model.errors import EvenkeelError, InputError, abridge, counted, suggest
from .._model.plan import Plan, read_plan
from .._model.policy import Policy
from .._model.reading.records import folded, read_record, to_data
from .._model.result import read_result
from .._model.snapshot import Snapshot
from .._policy.host_names import Groups, HostNames, in_novas_names, inventory_names
from .._policy.reading import read_policy
from .._report.formatting import printable
from .._report.text.plan_text import plan_summary
from .live_migrate import listed_windows
from .shared.cancel import Cancellation, ClockUntilCancelled, has_ended
from .shared.connection import connection_options
from .shared.kubernetes import clusters_in, with_clusters
from .shared.options import hosts_in, inventory_groups
from .shared.progress import progress_writer

if TYPE_CHECKING:
    from .._campaign.lock import Lock
    from .._campaign.run import Run
    from .._openstack.connection import Cloud

_STATE = "run.json"
_NAMES = 50
_HISTORY_HOURS = 168
_OWN_FOLDER = "Give each run its own evenkeel_output_dir."
_ENDINGS = {
    "window": "The window has no time for another wave.",
    "operator": "The operator stopped the run.",
    "cancelled": "The run was cancelled.",
    "moves_left": "Not every move that evens the cloud out was made.",
}


def run_step(module: AnsibleModule) -> dict[str, Any]:
    params = module.params
    cancelled, options = Cancellation(params["playbook_pid"]), connection_options(module)

    from .._campaign.run import Run
    from .._campaign.state import RunState
    from .._model.reading.files import read_file
    from .._openstack.connection import connect
    from .shared.documents import save_document

    step, clock, groups = params["step"], ClockUntilCancelled(cancelled), inventory_groups(params)
    if module.check_mode and step not in ("preview", "plan", *_MANAGING):
        raise InputError(f"step: {step} changes the cloud, so check mode cannot run it. Use the step preview.")
    cloud = connect(options)
    if step in _MANAGING:
        return _MANAGING[step](module, cloud)
    read = params.pop("hypervisors") or {}  # or Ansible would send them back
    # A host that has said which of Nova's it is must not be taken for another by its name.
    params["inventory"] = {k: v for k, v in (params["inventory"] or {}).items() if not _was_read(read.get(k))}
    folder, gather = Path(params["folder"]), partial(_gather, module, cloud, read)
    new_run = partial(Run, cloud, gather=gather, say=progress_writer(module), clock=clock)
    if step in ("preview", "plan"):
        return _plan(module, folder, new_run, gather, groups, _lock(module, cloud, params["campaign"]))
    state = read_record(RunState, read_file(str(folder / _STATE)), str(folder / _STATE))
    lock = _lock(module, cloud, state.settings.campaign)
    if state.runner != lock.runner:
        raise InputError(f"folder: another run has written to {folder}, so this one stops. {_OWN_FOLDER}")
    with lock.kept():
        clock.sleep(0)  # a cancelled job must not go on
        run = new_run(state, while_paused=lock.keep)
        result = {"changed": False} if step == "give_up" else _go_on(module, folder, run)
        save_document(module, str(folder / _STATE), to_data(run.state))
    if step in ("report", "give_up"):
        lock.release()
    return result


def _lock(module: AnsibleModule, cloud: Cloud, name: str | None) -> Lock:
    from .._campaign.lock import Lock, this_machine

    return Lock(cloud.compute, name or "", this_machine(), module.params["playbook_pid"] or 0, has_ended)


def _refuse_busy_folder(folder: Path, lock: Lock) -> None:
    """A run of another campaign, or in another cloud, would go on with this run's hosts."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        runner = str(json.loads((folder / _STATE).read_bytes())["runner"])
        if lock.is_another_here(runner):
            raise EvenkeelError(f"folder: another playbook is running a campaign in {folder}. {_OWN_FOLDER}")


def _was_read(result: object) -> bool:
    return isinstance(result, dict) and "evenkeel_hypervisor" in (result.get("ansible_facts") or {})


def _gather(module: AnsibleModule, cloud: Cloud, read: dict[str, Any]) -> Snapshot:
    from .._openstack.gather import gather
    from .._openstack.history import with_history
    from .._openstack.inventory import Inventory

    clusters = clusters_in(module)
    found = gather(cloud, module.warn, hypervisors=Inventory(read, module.warn) if read else None)
    return with_clusters(module, cloud, with_history(cloud, found, _HISTORY_HOURS), clusters)


def _plan(
    module: AnsibleModule, folder: Path, new_run: partial[Run], gather: partial[Snapshot], groups: Groups, lock: Lock
) -> dict[str, Any]:
    from .._campaign.state import RunState, Settings, settings_of
    from .._model.packed import unpack_plan
    from .shared.documents import load_document, save_document
    from .shared.options import refuse_overwriting
    from .shared.policy import load_policy

    params = module.params
    only_looks = module.check_mode or params["step"] == "preview"
    if not (only_looks or params["campaign"]):
        raise InputError("campaign: a run needs a name to record its hosts under. Set evenkeel_campaign.")
    given = {each.name: params[each.name] for each in fields(Settings)}
    limits = {key: value for key, value in (params["limits"] or {}).items() if value not in (None, "")}
    limits["windows"] = listed_windows(limits.get("windows"))
    settings = read_record(Settings, given | {"limits": limits}, "")
    packed, approved = params.pop("packed_plan"), Plan(moves=())
    if packed or params["plan_file"]:
        approved = unpack_plan(packed) if packed else load_document(module, "plan", read_plan)
        settings_of(approved.policy)
    policy = approved.policy or load_policy(module, partial(_policy_with_options, params))
    run = new_run(RunState(settings=settings, policy=policy, plan=approved, runner=lock.runner))
    if not only_looks:
        lock.refuse_others()
        _refuse_busy_folder(folder, lock)
        run.settle()
    snapshot = gather()
    if entries := hosts_in(params["hosts"]):
        groups = in_novas_names(groups, inventory_names(snapshot, params["inventory"]))
        hosts = HostNames.of(snapshot, groups).resolve(entries, "hosts")
        chosen = replace(settings_of(policy), hosts=tuple(map(re.escape, hosts)))
        run.state = replace(run.state, policy=replace(policy, maintenance=chosen))
    elif params["hosts"] is not None:
        raise InputError("hosts: no host is named. Name one, or leave this out for the policy's hosts.")
    refusals = run.preview(snapshot, params.pop("inventory"))
    plan = run.state.plan
    for warning in (*plan.warnings, *(refusals if only_looks else ())):
        module.warn(printable(warning))
    if not module.check_mode:
        refuse_overwriting({**params, "folder": folder / "plan.json"}, "folder", "plan_file")
        _make(folder)
        if not (only_looks or refusals):
            lock.take()
        for name, document in (("snapshot.json", snapshot), ("plan.json", plan)):
            save_document(module, str(folder / name), to_data(document))
        if not only_looks:
            save_document(module, str(folder / _STATE), to_data(run.state))
    done = run.record.hosts("done")
    earlier = [printable(f"Done already: {abridge(done, _NAMES)}."), ""] if done else []
    waiting = {host for wave in plan.waves for host in wave.hosts}
    renamed = [f"{h} is {name}" for h, name in sorted(run.state.inventory.items()) if h in waiting and h != name]
    names = ["", printable(f"In the inventory, {abridge(renamed, _NAMES)}.")] if renamed else []
    return {
        "changed": module.check_mode and bool(plan.waves or plan.moves),
        "summary": [*earlier, *plan_summary(plan), *names],
        "refusal": printable(" ".join(refusals)),
        "more": not only_looks,
        "waves_left": len(plan.waves),
        **({"ansible_facts": {"evenkeel_plan": to_data(plan)}} if only_looks else {}),
    }


def _policy_with_options(params: dict[str, Any], data: object, origin: str) -> Policy:
    """A policy for another goal will do, since a campaign must keep the same rules."""
    if data is not None and not isinstance(data, dict):
        return read_policy(data, origin)
    written = {folded(str(key)): value for key, value in (data or {}).items()}
    written |= {"goal": "maintenance", "balancer": "none", "make_space": None, "algorithm": "memetic"}
    if params["at_once"] is not None and isinstance(settings := written.get("maintenance") or {}, dict):
        written["maintenance"] = settings | {"at_once": params["at_once"]}
    return read_policy(written, origin)


def _go_on(module: AnsibleModule, folder: Path, run: Run) -> dict[str, Any]:
    from .._model.reading.files import read_file
    from .shared.documents import save_document

    step, passed = module.params["step"], module.params["passed"] or ()
    moves = run.begin_wave() if step == "begin_wave" else None
    turn = run.state.turn
    plan_file, result_file = (folder / f"wave-{turn.number}-{name}.json" for name in ("plan", "result"))
    result: dict[str, Any] = {"changed": bool(turn.hosts)}
    if moves is not None:
        result_file.unlink(missing_ok=True)  # an earlier run's would pass for this one's
        if turn.moves:
            save_document(module, str(plan_file), to_data(moves))
        may_retry = bool(turn.hosts) and run.state.setbacks < run.state.settings.max_setbacks
        result |= {"moves": turn.moves, "hosts": list(turn.hosts), "may_retry": may_retry}
        result |= {"plan_file": str(plan_file), "result_file": str(result_file)}
    elif step == "clear_wave":
        made = read_result(read_file(str(result_file)), str(result_file)) if turn.moves else None
        result["inventory_hosts"] = run.clear_wave(made)
    elif step == "await_wave":
        result["inventory_hosts"] = run.await_wave(passed)
    elif step == "end_wave":
        run.end_wave(passed)
    else:
        outcome = run.outcome()
        summary = list(map(printable, _outcome_lines(run.record.name, outcome)))
        if outcome["status"] != "complete":
            module.warn(f"The campaign {run.record.name} is not complete. Its summary says what is left.")
        return {"changed": False, "outcome": outcome, "summary": summary}
    done = set(run.record.hosts("done"))
    waves_left = sum(not done.issuperset(wave.hosts) for wave in run.state.plan.waves)
    return {**result, "ticket": uuid4().hex, "more": not run.state.ended_by, "waves_left": waves_left}


def _outcome_lines(name: str, outcome: dict[str, Any]) -> Iterator[str]:
    done, moves = counted(len(outcome["done"]), "host"), counted(outcome["completed_moves"], "move")
    yield f"The campaign {name} is {outcome['status']}, with {done} done. This run made {moves}."
    if outcome["failed_moves"]:
        yield f"{counted(outcome['failed_moves'], 'move')} failed without harm, as shown above."
    if ending := _ENDINGS.get(outcome["ended_by"]):
        yield f"{ending} Run the campaign again to go on."
    for title, key in (("Still to do", "waiting"), ("Still out of service", "out_of_service")):
        if outcome[key]:
            yield f"{title}: {abridge(outcome[key], _NAMES)}."
    yield from (f"Skipped: {reason}" for reason in outcome["skipped_hosts"].values())


def _describe(cloud: Cloud, name: str) -> dict[str, Any]:
    from .._campaign.hosts import Hosts
    from .._campaign.record import Record
    from .._migration.clock import Clock

    record = Record(cloud.compute, name)
    hosts = Hosts(cloud, record, lambda line: None, Clock())
    out = sorted({*hosts.ours(), *hosts.unfinished()})
    return {"name": name, "done": record.hosts("done"), "out_of_service": out, "stopped": sorted(record.stopped)}


def _list(module: AnsibleModule, cloud: Cloud) -> dict[str, Any]:
    from .._campaign.record import campaign_names

    names, asked = campaign_names(cloud.compute), module.params["campaign"]
    if asked and asked not in names:
        raise InputError(f"campaign: there is no open campaign {asked!r}. {suggest(asked, names)}")
    campaigns = [_describe(cloud, name) for name in ([asked] if asked else names)]
    titles = {"done": "done", "out_of_service": "out of service", "stopped": "stopped servers"}
    lines = [
        printable(f"{each['name']}: {title}: {abridge(each[key], _NAMES) or 'none'}.")
        for each in campaigns
        for key, title in titles.items()
        if each[key] or key == "done"
    ]
    return {"changed": False, "campaigns": campaigns, "summary": lines or ["No campaign is open."]}


def _close(module: AnsibleModule, cloud: Cloud) -> dict[str, Any]:
    from .._campaign.record import Record

    if not (name := module.params["campaign"]):
        raise InputError("campaign: name the campaign to close. Set evenkeel_campaign.")
    record, found = Record(cloud.compute, name), _describe(cloud, name)
    if not record.exists:
        return {"changed": False, "summary": [f"There is no open campaign {name}."]}
    _lock(module, cloud, name).refuse_others()
    if left := [*found["out_of_service"], *found["stopped"]]:
        raise InputError(
            f"The campaign {name} cannot be closed, since these hosts or servers are still out of service: "
            f"{abridge(left)}. Run it again to bring them back."
        )
    if not module.check_mode:
        record.close()
    verb = "would be" if module.check_mode else "is"
    return {"changed": True, "summary": [f"The campaign {name} {verb} closed, with {len(found['done'])} done."]}


def _unlock(module: AnsibleModule, cloud: Cloud) -> dict[str, Any]:
    from .._campaign.record import Record

    if not (name := module.params["campaign"]):
        raise InputError("campaign: name the campaign to unlock. Set evenkeel_campaign.")
    if not (runs := (record := Record(cloud.compute, name)).runs):
        return {"changed": False, "summary": [f"No run holds the campaign {name}."]}
    if not module.check_mode:
        record.note_runs(dict.fromkeys(runs))
    return {"changed": True, "summary": [f"The campaign {name} {'would be' if module.check_mode else 'is'} unlocked."]}


_MANAGING = {"list": _list, "close": _close, "unlock": _unlock}


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be created: {error.strerror}. Choose another folder.") from None
