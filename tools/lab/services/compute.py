"""The released nova-compute with the libvirt driver, on one host."""

import importlib
import sys

from ..settings import State
from . import nova


def run(state: State, host: str) -> None:
    nova.prepare_process(state)
    command = importlib.import_module("nova.cmd.compute")
    # This is root in the host's user namespace, so privileged calls need neither sudo nor a helper process.
    importlib.import_module("nova.privsep").sys_admin_pctxt.set_client_mode(False)
    importlib.import_module("os_brick.privileged").default.set_client_mode(False)
    sys.argv[1:] = ["--config-file", str(state.conf_file(host))]
    command.main()
