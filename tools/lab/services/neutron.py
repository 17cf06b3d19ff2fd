"""Neutron's API with ML2 and the segments plugin, or its stand-in in a lab that asked for neither."""

import importlib
import os
from typing import Any

from ..settings import State
from . import databases, empty_neutron


def build(state: State) -> Any:
    if not state.settings.neutron_and_cinder:
        return empty_neutron.build(state)
    os.environ["OS_NEUTRON_CONFIG_FILES"] = str(state.conf_file("neutron"))

    from . import switch  # only now, or every lab would take the time to import Neutron

    switch.install(state.folder)
    _create_tables(state)
    databases.share_between_threads(state, "neutron")
    api = importlib.import_module("neutron.wsgi.api").application  # importing it starts it
    _keep_one_segments_plugin()
    switch.report_agents(state.settings.host_names)
    return api


def _create_tables(state: State) -> None:
    """From the models, since Neutron's migrations do not run on SQLite."""
    from neutron.db.migration.models.head import get_metadata
    from sqlalchemy import create_engine

    get_metadata().create_all(create_engine(f"sqlite:///{state.database('neutron')}"))


def _keep_one_segments_plugin() -> None:
    """Neutron would make a second when a network is deleted, and the two would race to mirror each segment."""
    from neutron.services.segments import db
    from neutron_lib.plugins import directory

    db.segments_plugin = directory.get_plugin("segments")
