"""A real Prometheus on loopback, with a history written for it. See docs/guide/load.md."""

from .history import History
from .server import PASSWORD, USERNAME, Prometheus, serving

__all__ = ["PASSWORD", "USERNAME", "History", "Prometheus", "serving"]
