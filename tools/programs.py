"""Running the programs that tests need, and unpacking Debian's builds of them without root."""

import fcntl
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).parents[1]
TIMEOUT_SECONDS = 600


class ProgramError(Exception):
    pass


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
    )
    if done.returncode:
        raise ProgramError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class Apt:
    """With package lists of its own, so that the system's stay as they are."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._private = ["-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}/cache"]
        for folder in ("lists/partial", "cache"):
            (scratch / folder).mkdir(parents=True)
        run("apt-get", *self._private, "update")

    def depends(self, package: str) -> str:
        return run("apt-cache", *self._private, "depends", package)

    def missing_for(self, package: str) -> list[str]:
        """The package, and those of its dependencies that the system lacks."""
        steps = run("apt-get", *self._private, "--simulate", "--no-install-recommends", "install", package)
        return [line.split()[1] for line in steps.splitlines() if line.startswith("Inst ")]

    def unpack(self, packages: Iterable[str]) -> Path:
        """Returns the folder that stands for `/`."""
        run("apt-get", *self._private, "download", *packages, cwd=self._scratch)
        for package in self._scratch.glob("*.deb"):
            run("dpkg", "-x", package, self._scratch / "root")
        return self._scratch / "root"


def install_once(folder: Path, names: Iterable[str], fetch: Callable[[Apt], Path], cure: str) -> None:
    """Moves `names` into `folder` from the one that `fetch` returns, unless they are there."""
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # test workers that start together install once
        if not (missing := [name for name in names if not (folder / name).exists()]):
            return
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            try:
                fetched = fetch(Apt(Path(scratch)))
                for name in missing:
                    (fetched / name).replace(folder / name)
            except (OSError, ProgramError, subprocess.TimeoutExpired) as error:
                raise ProgramError(f"Could not install into {folder}. {cure}\n{error}") from None
