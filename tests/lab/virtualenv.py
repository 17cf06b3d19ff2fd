"""The services' own virtual environment, whose pins must not constrain the collection's libraries."""

import fcntl
import subprocess
import sys
from pathlib import Path

from .settings import PROJECT_ROOT, LabError

FOLDER = PROJECT_ROOT / ".venv-lab"
PYTHON = FOLDER / "bin" / "python"
PINS = Path(__file__).with_name("requirements.txt")
INSTALLED_PINS = FOLDER / "installed-pins.txt"


def ensure_installed() -> None:
    with PINS.open() as pins:
        fcntl.flock(pins, fcntl.LOCK_EX)  # labs that start together install once
        wanted = pins.read()
        if PYTHON.exists() and INSTALLED_PINS.exists() and INSTALLED_PINS.read_text() == wanted:
            return
        print(f"Installing the lab's services into {FOLDER}", file=sys.stderr)
        if not PYTHON.exists():
            _uv("venv", "--clear", "--python", sys.executable, str(FOLDER))
        _uv("pip", "sync", "--python", str(PYTHON), str(PINS))
        INSTALLED_PINS.write_text(wanted)


def _uv(*arguments: str) -> None:
    done = subprocess.run([sys.executable, "-m", "uv", *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise LabError(f"Could not install the lab's services:\n{done.stderr}")
