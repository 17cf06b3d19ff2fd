"""Running programs that are not ours as children, so that stopping the lab finds them."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path


def run_together(commands: Sequence[Sequence[str | Path]], environment: Mapping[str, str]) -> None:
    """When one ends, so do the others."""
    children = [subprocess.Popen(each, env={**os.environ, **environment}, close_fds=False) for each in commands]
    ended, _ = os.wait()
    for child in children:
        if child.pid != ended:
            child.terminate()
    sys.exit(f"{next(child.args for child in children if child.pid == ended)!r} has ended.")
