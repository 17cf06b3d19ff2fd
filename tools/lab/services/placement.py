"""Placement, which creates its own tables."""

from typing import Any

from placement.wsgi import init_application

from ..settings import State
from . import databases


def build(state: State) -> Any:
    databases.share_between_threads(state, "placement")
    return init_application()
