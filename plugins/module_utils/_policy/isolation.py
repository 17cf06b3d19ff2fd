"""Runs code that may crash, hang or print in a process of its own. This is no sandbox: it has the operator's rights."""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, cast


class PluginFailure(Exception):
    """Completes "the plug-in ..."."""


def run_apart(work: Callable[[], Any], seconds: float, file: str) -> Any:
    """An error is reported by its last line in `file`."""
    context = multiprocessing.get_context("fork")  # a module runs from a zip, which a new interpreter cannot import
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(work, writer, seconds, file))
    with reader, writer:
        process.start()
        writer.close()
        try:
            if not reader.poll(seconds):
                raise PluginFailure(f"did not finish within its time_limit of {seconds:g} seconds")
            answer, failure = reader.recv()
        except (EOFError, OSError):
            raise PluginFailure("crashed without an answer") from None
        finally:
            with contextlib.suppress(OSError):
                os.killpg(cast(int, process.pid), signal.SIGKILL)
            process.kill()
            process.join()
    if failure:
        raise PluginFailure(failure)
    return answer


def _serve(work: Callable[[], Any], writer: Connection, seconds: float, file: str) -> None:
    os.setsid()  # so that whatever it starts ends with it
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(math.ceil(seconds) + 5)  # in case the planner is killed first
    sys.dont_write_bytecode = True
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):  # Ansible reads a module's result from its output
        os.dup2(nowhere, stream)
    try:
        writer.send((work(), None))
    except PluginFailure as failure:
        writer.send((None, str(failure)))
    except BaseException as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        where = f" at line {lines[-1]}" if lines else ""
        writer.send((None, f"raised {type(error).__name__}{where}: {str(error)[:200]}"))
