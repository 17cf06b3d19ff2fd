"""Finding Chromium, or unpacking Debian's headless build without root."""

import os
import shutil
from pathlib import Path

from tools.programs import ROOT, Apt, install_once

FOLDER = ROOT / ".venv-chromium"
_SHELL = "chromium-headless-shell"  # smaller than the whole browser, and needs no GTK


def chromium() -> tuple[str, dict[str, str]]:
    """The program, and the environment in which it runs."""
    if found := shutil.which("chromium") or shutil.which(_SHELL):
        return found, dict(os.environ)
    install_once(FOLDER, ["root"], _fetch, "Put chromium on PATH.")
    libraries = sorted({str(each.parent) for each in FOLDER.glob("root/**/*-linux-gnu/**/*.so*")})
    return str(FOLDER / "root/usr/lib/chromium" / _SHELL), {**os.environ, "LD_LIBRARY_PATH": ":".join(libraries)}


def _fetch(apt: Apt) -> Path:
    return apt.unpack(apt.missing_for(_SHELL)).parent
