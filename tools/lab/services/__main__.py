"""Run one service in the foreground. Arguments: SERVICE STATE_FOLDER DETAIL.

The module of an API has `build(state)`, and DETAIL is its listening descriptor. Any other has `run(state, detail)`.
"""

import gc
import importlib
import os
import sys
from pathlib import Path

from werkzeug.serving import WSGIRequestHandler, make_server

from ..settings import State
from .loopback import refuse_other_addresses


class _Undated(WSGIRequestHandler):
    """Like uWSGI, it adds no Date header."""

    def send_header(self, keyword: str, value: str) -> None:
        if keyword != "Date":
            super().send_header(keyword, value)


def main() -> None:
    service, folder, detail = sys.argv[1:]
    del sys.argv[1:]  # oslo.config would read them as its own
    gc.set_threshold(50_000)  # the default of 700 objects collects many times in each request
    state = State.load(Path(folder))
    os.environ[f"OS_{service.upper()}_CONFIG_DIR"] = folder
    refuse_other_addresses()
    module = importlib.import_module(f"{__package__}.{service}")
    if service not in state.settings.apis:
        module.run(state, detail)
        return
    application = module.build(state)
    gc.freeze()  # or each full collection would walk all that the service imported
    make_server("127.0.0.1", 0, application, threaded=True, request_handler=_Undated, fd=int(detail)).serve_forever()


if __name__ == "__main__":
    main()
