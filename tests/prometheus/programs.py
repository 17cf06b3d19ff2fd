"""Finding `prometheus` and `promtool`, or installing them without root."""

import shutil
from pathlib import Path

from tools.programs import ROOT, Apt, ProgramError, install_once, run

__all__ = ["PrometheusError", "program", "run"]

FOLDER = ROOT / ".venv-prometheus"
PROGRAMS = ("prometheus", "promtool")


class PrometheusError(ProgramError):
    pass


def program(name: str) -> str:
    if all(map(shutil.which, PROGRAMS)):
        return name
    install_once(FOLDER, PROGRAMS, _fetch, "Put prometheus and promtool on PATH.")
    return str(FOLDER / name)


def _fetch(apt: Apt) -> Path:
    """conda-forge has no promtool. Debian gives it a package of its own from version 13."""
    return apt.unpack(PROGRAMS if "promtool" in apt.depends("prometheus") else ["prometheus"]) / "usr/bin"
