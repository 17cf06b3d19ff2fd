"""Nova's API, conductor and scheduler. The stand-in's computes are in this process too, so RPC can stay in memory."""

import os
import sys
from functools import partial
from typing import Any

from ..settings import FIRST_CELL, State
from . import databases


def build(state: State) -> Any:
    prepare_process(state)
    _create_databases(state)
    share_databases(state)
    api = _start_controller()
    return api if state.settings.guests else _start_stand_in_hosts(state, api)


def prepare_process(state: State) -> None:
    # Nova reads these while it is imported, hence the late imports in this file.
    os.environ["OS_NOVA_DISABLE_EVENTLET_PATCHING"] = "true"
    os.environ["OS_NOVA_CONFIG_FILES"] = f"{sys.prefix}/etc/nova/api-paste.ini;{state.conf_file('nova')}"


def share_databases(state: State) -> None:
    databases.share_between_threads(state, "nova_api", "cell0", *state.settings.cells)
    if state.settings.guests:
        databases.obey_outages(state)


def _create_databases(state: State) -> None:
    from nova.cmd.manage import main

    manage = partial(databases.manage, main, state.conf_file("nova"))
    manage("api_db", "sync")
    manage("cell_v2", "map_cell0", f"--database_connection=sqlite:///{state.database('cell0')}")
    manage("cell_v2", "create_cell", f"--name={FIRST_CELL}")
    manage("db", "sync")
    for cell in state.settings.cells.keys() - {FIRST_CELL}:
        manage_cell = partial(databases.manage, main, state.conf_file(cell))
        manage_cell("cell_v2", "create_cell", f"--name={cell}")
        manage_cell("db", "sync", "--local_cell")


def _start_controller() -> Any:
    from nova.api.openstack.wsgi_app import init_application
    from nova.service import Service

    api = init_application("osapi_compute", "nova-api")
    _reuse_validators()
    _let_idle_threads_sleep()
    Service.create(binary="nova-conductor").start()
    Service.create(binary="nova-scheduler").start()
    return api


def _start_stand_in_hosts(state: State, api: Any) -> Any:
    from nova.context import get_admin_context
    from nova.objects.host_mapping import discover_hosts
    from nova.service import Service

    from . import hypervisor, refitting

    hypervisor.install(state.settings)
    managers = {}
    for host in state.settings.host_names:
        compute = Service.create(binary="nova-compute", host=host, topic_alt="compute-alt")
        compute.start()
        managers[host] = compute.manager
    discover_hosts(get_admin_context())
    return refitting.serve_beside(api, managers)


def _let_idle_threads_sleep() -> None:
    """Each of hundreds of pool threads would wake every second, to see whether its pool is gone."""
    from futurist._thread import ThreadWorker

    ThreadWorker.MAX_IDLE_FOR = 3600


def _reuse_validators() -> None:
    """Nova builds a class to validate each request, and building one gets slower with each that came before."""
    from nova.api.validation import validators

    build_validator = validators._SchemaValidator
    built: dict[object, Any] = {}  # each holds its schema, whose id therefore stays its own

    def validator(schema: Any, *options: bool) -> Any:
        key = id(schema), options
        if key not in built:
            built[key] = build_validator(schema, *options)
        return built[key]

    validators._SchemaValidator = validator
