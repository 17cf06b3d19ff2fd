"""Finding `prometheus` and `promtool`, or installing them without root."""

import fcntl
import shutil
import subprocess
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parents[2] / ".venv-prometheus"
PROGRAMS = ("prometheus", "promtool")
TIMEOUT_SECONDS = 600


class PrometheusError(Exception):
    pass


def program(name: str) -> str:
    if all(map(shutil.which, PROGRAMS)):
        return name
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # test workers that start together install once
        if not all((FOLDER / each).exists() for each in PROGRAMS):
            _install()
    return str(FOLDER / name)


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
    )
    if done.returncode:
        raise PrometheusError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def _install() -> None:
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        try:
            fetched = _from_apt(Path(scratch))
            for name in PROGRAMS:
                (fetched / name).replace(FOLDER / name)
        except (OSError, PrometheusError, subprocess.TimeoutExpired) as error:
            raise PrometheusError(f"Could not install Prometheus. Put it and promtool on PATH.\n{error}") from None


def _from_apt(scratch: Path) -> Path:
    """With package lists of its own, so that the system's stay as they are. conda-forge has no promtool."""
    for folder in ("lists/partial", "cache"):
        (scratch / folder).mkdir(parents=True)
    private = ["-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}/cache"]
    run("apt-get", *private, "update")
    run("apt-get", *private, "download", "prometheus", cwd=scratch)
    if "promtool" in run("apt-cache", *private, "depends", "prometheus"):  # a package of its own from Debian 13
        run("apt-get", *private, "download", "promtool", cwd=scratch)
    for package in scratch.glob("*.deb"):
        run("dpkg", "-x", package, scratch / "root")
    return scratch / "root/usr/bin"
