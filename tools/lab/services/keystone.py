"""Keystone, with an admin user and its own catalog entry."""

import importlib
import os
from functools import partial
from typing import Any

from keystone.cmd.manage import main

from ..settings import REGION, State
from . import databases


def build(state: State) -> Any:
    manage = partial(databases.manage, main, state.conf_file("keystone"))
    manage("db_sync")
    manage("fernet_setup", f"--keystone-user={os.getuid()}", f"--keystone-group={os.getgid()}")
    manage(
        "bootstrap",
        f"--bootstrap-password={state.password}",
        f"--bootstrap-region-id={REGION}",
        f"--bootstrap-public-url={state.url('keystone')}",
        f"--bootstrap-internal-url={state.url('keystone', 'localhost')}",
    )
    databases.share_between_threads(state, "keystone")
    return importlib.import_module("keystone.wsgi.api").application  # importing it starts it
