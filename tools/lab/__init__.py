"""A real OpenStack control plane on loopback, for tests and the demo. See docs/development/lab.md."""

from .description import Aggregate, Group, Network, Pool, Port, Server, Volume
from .hardware import Hardware
from .lab import Lab
from .settings import WITH_GUESTS, LabError, Settings

__all__ = [
    "WITH_GUESTS",
    "Aggregate",
    "Group",
    "Hardware",
    "Lab",
    "LabError",
    "Network",
    "Pool",
    "Port",
    "Server",
    "Settings",
    "Volume",
]
