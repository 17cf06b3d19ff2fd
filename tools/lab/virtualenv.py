"""The services' own virtual environment, whose pins must not constrain the collection's libraries."""

import fcntl
import subprocess
import sys
from pathlib import Path

from .settings import PROJECT_ROOT, LabError, Settings

FOLDER = PROJECT_ROOT / ".venv-lab"
PYTHON = FOLDER / "bin" / "python"
PINS = Path(__file__).with_name("requirements.txt")
GUEST_PINS = PINS.with_name("requirements-guests.txt")


def ensure_installed(settings: Settings) -> None:
    with PINS.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # labs that start together install once
        if not PYTHON.exists():
            _uv("venv", "--clear", "--python", sys.executable, str(FOLDER))
        _install(PINS)
        if settings.guests:
            _install(GUEST_PINS)


def _install(pins: Path) -> None:
    installed = FOLDER / f"installed-{pins.name}"
    if not installed.exists() or installed.read_text() != pins.read_text():
        print(f"Installing the lab's {pins.name} into {FOLDER}", file=sys.stderr)
        _uv("pip", "install", "--no-deps", "--python", str(PYTHON), "--requirements", str(pins))
        installed.write_text(pins.read_text())


def _uv(*arguments: str) -> None:
    done = subprocess.run([sys.executable, "-m", "uv", *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise LabError(f"Could not install the lab's services:\n{done.stderr}")
