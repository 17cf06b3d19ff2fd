"""Run one service in the foreground. Arguments: SERVICE STATE_FOLDER LISTENING_DESCRIPTOR."""

import gc
import importlib
import os
import sys
from pathlib import Path

from werkzeug.serving import make_server

from ..settings import State
from .loopback import refuse_other_addresses


def main() -> None:
    service, folder, descriptor = sys.argv[1:]
    del sys.argv[1:]  # oslo.config would read them as its own
    state = State.load(Path(folder))
    os.environ[f"OS_{service.upper()}_CONFIG_DIR"] = folder
    refuse_other_addresses()
    application = importlib.import_module(f"{__package__}.{service}").build(state)
    gc.freeze()  # or each full collection would walk all that the service imported
    make_server("127.0.0.1", 0, application, threaded=True, fd=int(descriptor)).serve_forever()


if __name__ == "__main__":
    main()
