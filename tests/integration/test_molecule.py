"""Runs the molecule scenario on the lab that the other tests use."""

import os
import subprocess
from pathlib import Path

from tests.ansible_run import BIN, TIMEOUT_SECONDS
from tools.lab import Server

CHECKOUT = Path(__file__).parents[2]


def test_the_role_converges_is_idempotent_and_verifies(empty_lab, tmp_path):
    crowded = [Server(name, "cmp01", vcpus=8) for name in ("db-1", "db-2", "shop-app-1")]
    empty_lab.seed([*crowded, Server("shop-cache-1", "cmp02")])
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith(("OS_", "ANSIBLE_"))},
        **empty_lab.env,
        "ANSIBLE_HOME": str(tmp_path),
        "MOLECULE_EPHEMERAL_DIRECTORY": str(tmp_path / "molecule"),
        "NO_COLOR": "1",
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "no_proxy": "127.0.0.1,localhost",
    }
    done = subprocess.run(
        [BIN / "molecule", "test"],
        cwd=CHECKOUT,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    hosts = empty_lab.server_hosts()
    assert hosts["db-1"] != hosts["db-2"]
    assert hosts["shop-app-1"] == hosts["shop-cache-1"]
