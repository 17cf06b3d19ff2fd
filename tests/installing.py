"""Building and installing the collection as a user would, outside the checkout."""

import os
import subprocess
from pathlib import Path

from tests.ansible_run import BIN, TIMEOUT_SECONDS

CHECKOUT = Path(__file__).parents[1]
COLLECTION = "ansible_collections/evenkeel/cloud"


def run(*command, cwd, path=BIN):
    """Runs with none of the developer's clouds, collections or repository settings. Package settings stay."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("OS_", "ANSIBLE_", "GIT_", "PYTHONPATH"))}
    kept["PATH"] = f"{path}{os.pathsep}{kept['PATH']}"
    done = subprocess.run(
        command,
        cwd=cwd,
        env={**kept, "ANSIBLE_HOME": str(cwd / "ansible"), "GIT_CONFIG_GLOBAL": os.devnull},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(folder):
    """The tarball of the checkout itself, with whatever the tools have left there."""
    run(BIN / "ansible-galaxy", "collection", "build", CHECKOUT, cwd=folder)
    (built,) = folder.glob("*.tar.gz")
    return built
