"""The ssh and scp by which Nova moves a stopped server's disk. Arguments: PROGRAM STATE_FOLDER, then Nova's own.

Nothing is sent anywhere: the command runs here, on the folder that the other host has for its instances.
"""

import os
import sys
from pathlib import Path

from ..settings import State


def main() -> None:
    program, folder, *arguments = sys.argv[1:]
    state = State.load(Path(folder))
    hosts = {state.address(host): host for host in state.settings.host_names}

    def on(address: str, word: str) -> str:
        return word.replace(f"{folder}/instances", f"{folder}/{hosts[address]}/instances")

    if program == "ssh":
        address, *words = arguments[2:]  # after -o BatchMode=yes
        command = [on(address, word) for word in words]
    else:
        command = ["cp", "--recursive", *(on(*word.split(":")) if ":" in word else word for word in arguments[-2:])]
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
