"""Cinder's API, scheduler and volume service, in one process so that RPC can stay in memory."""

import importlib
import os
import sys
from typing import Any

from ..settings import State
from . import databases


def build(state: State) -> Any:
    os.environ["OS_CINDER_DISABLE_EVENTLET_PATCHING"] = "true"
    importlib.import_module("cinder.monkey_patch").patch()  # chooses threads, and must come before the other imports
    databases.manage(_cinder_manage, state.conf_file("cinder"), "db", "sync")
    databases.share_between_threads(state, "cinder")
    return _start_services(state)


def _cinder_manage() -> None:
    importlib.import_module("cinder.cmd.manage").main()  # only in the fork: its imports add command-line options


def _start_services(state: State) -> Any:
    from cinder.service import Service
    from cinder.wsgi.wsgi import initialize_application

    sys.argv[1:] = ["--config-file", str(state.conf_file("cinder"))]
    api = initialize_application()
    Service.create(binary="cinder-volume", host="controller@stand_in", service_name="stand_in").start()
    Service.create(binary="cinder-scheduler").start()
    return api
