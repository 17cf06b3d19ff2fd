"""Glance, since Nova boots nothing without an image."""

import importlib
from typing import Any

from ..settings import State
from . import databases


def build(state: State) -> Any:
    databases.manage(_glance_manage, state.conf_file("glance"), "db", "sync")
    databases.share_between_threads(state, "glance")
    return importlib.import_module("glance.wsgi.api").application  # importing it starts it


def _glance_manage() -> None:
    importlib.import_module("glance.cmd.manage").main()  # only in the fork: its imports patch the process
