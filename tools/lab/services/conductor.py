"""The conductor of a further cell. Its computes reach their database only through it."""

import threading

from ..settings import State
from . import nova


def run(state: State, cell: str) -> None:
    nova.prepare_process(state)
    from nova.cmd.conductor import config, logging, objects, service

    config.parse_args(["nova-conductor", "--config-file", str(state.conf_file(cell))])
    logging.setup(config.CONF, "nova")
    objects.register_all()
    nova.share_databases(state)
    service.Service.create(binary="nova-conductor").start()
    threading.Event().wait()
