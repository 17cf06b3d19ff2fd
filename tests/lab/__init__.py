"""A real OpenStack control plane on loopback, for tests and the demo. See docs/lab.md."""

from .description import Group, Server
from .lab import Lab
from .settings import LabError, Settings

__all__ = ["Group", "Lab", "LabError", "Server", "Settings"]
