"""Nova's API as a production cloud serves it: by uWSGI, behind HAProxy with TLS."""

from .. import virtualenv
from ..guest_configuration import PROGRAMS
from ..settings import State
from .programs import run_together


def run(state: State, descriptors: str) -> None:
    frontend, backend = descriptors.split(",")
    run_together(
        [
            [virtualenv.FOLDER / "bin/uwsgi", "--ini", state.folder / "uwsgi.ini"],
            [PROGRAMS["haproxy"], "-f", state.conf_file("haproxy")],
        ],
        {"FRONTEND_DESCRIPTOR": frontend, "BACKEND_DESCRIPTOR": backend},
    )
