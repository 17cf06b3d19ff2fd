"""The work of placement_facts: a snapshot as a fact, or as a file and a summary."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._model.errors import InputError
from .._model.reading.records import to_data
from .._openstack.secrets import leaves
from .shared.connection import connection_options
from .shared.kubernetes import clusters_in, with_clusters
from .shared.load import load_options
from .shared.progress import progress_writer

_MOST_SECONDS_OR_HOURS = 100_000
_PROSE = ("reason",)  # only shown to people, so asterisks there do no harm


def gather_facts(module: AnsibleModule) -> dict[str, Any]:
    load, results = load_options(module), module.params.pop("hypervisors")  # or Ansible would send them back
    options, dest = connection_options(module, load.secrets if load else ()), module.params["dest"]
    clusters = clusters_in(module)

    from .._metrics.measure import measure
    from .._migration.clock import Clock
    from .._openstack.catalogue import with_flavors
    from .._openstack.connection import connect
    from .._openstack.diagnostics import read_counters
    from .._openstack.gather import gather
    from .._openstack.history import wait_for_quiet, with_history
    from .._openstack.inventory import Inventory
    from .shared.documents import apply_file_options, check_destination, save_document, snapshot_summary

    if dest and not module.check_mode:
        check_destination(dest, module.params["unsafe_writes"])
    patience, hours = module.params["wait_for_migrations"], module.params["history_hours"]
    for option, value in (("wait_for_migrations", patience), ("history_hours", hours)):
        if not 0 <= value <= _MOST_SECONDS_OR_HOURS:
            raise InputError(f"{option}: expected a number from 0 to {_MOST_SECONDS_OR_HOURS:,}, found {value}.")
    cloud, clock, progress = connect(options), Clock(), progress_writer(module)
    waited = bool(patience) and wait_for_quiet(cloud, patience, progress, clock)
    found = gather(cloud, module.warn, hypervisors=Inventory(results, module.warn) if results else None)
    found = with_flavors(cloud, with_history(cloud, found, hours))
    found = replace(with_clusters(module, cloud, found, clusters), waited_for_migrations=waited)
    result: dict[str, Any] = {}
    if load:
        progress(f"Measuring load (source: {load.source}).")
        measured = measure(found, load, partial(read_counters, cloud.compute, clock), clock, module.warn)
        found, result = replace(found, load=measured.load), {"load_coverage": measured.coverage}
    snapshot = to_data(found)
    if not dest:
        _refuse_garbling(snapshot, module.no_log_values)
        return {**result, "changed": False, "ansible_facts": {"evenkeel_snapshot": snapshot}}
    changed = apply_file_options(module, dest) or not _describes_same_cloud(Path(dest), snapshot)
    if not module.check_mode:
        save_document(module, dest, snapshot)
    return {**result, "changed": changed, "ansible_facts": {"evenkeel_snapshot": snapshot_summary(snapshot, dest)}}


def _refuse_garbling(snapshot: dict[str, Any], secrets: set[str]) -> None:
    """Rules would silently miss a name in which Ansible has put asterisks."""
    if not secrets:
        return
    for section, content in snapshot.items():
        values = {value for key, value in leaves(content) if section != "left_out" or key not in _PROSE}
        if any(secret in value for value in values for secret in secrets):
            raise InputError(
                "A password or secret given to this task also occurs in the cloud's facts, where Ansible would mask "
                f"it (under '{section}'). Set 'dest', or keep the credentials in clouds.yaml."
            )


def _describes_same_cloud(file: Path, snapshot: dict[str, Any]) -> bool:
    try:
        return _lasting(json.loads(file.read_bytes())) == _lasting(snapshot)
    except (AttributeError, OSError, TypeError, ValueError):
        return False


def _lasting(snapshot: dict[str, Any]) -> dict[str, Any]:
    """Without what differs at every reading: the time, and the figures of load."""
    return {**snapshot, "taken_at": None, "load": (snapshot.get("load") or {}).get("source")}
