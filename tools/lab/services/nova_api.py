"""What uWSGI loads: Nova's own entry point, after the lab's preparations. uWSGI runs in the state folder."""

import importlib
from pathlib import Path

from ..settings import State
from . import nova
from .loopback import refuse_other_addresses

state = State.load(Path.cwd())
refuse_other_addresses()
nova.prepare_process(state)
nova.share_databases(state)
application = importlib.import_module("nova.wsgi.osapi_compute").application
