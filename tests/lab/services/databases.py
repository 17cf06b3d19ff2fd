"""Creating the services' SQLite databases, and making them fit for many threads."""

import contextlib
import multiprocessing
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from oslo_db.sqlalchemy import enginefacade
from sqlalchemy import Engine, event

from ..settings import State

_RETRIES = 100
_held_open: list[sqlite3.Connection] = []  # SQLite checkpoints its log whenever the last connection closes


def manage(main: Callable[[], int | None], conf_file: Path, *arguments: str) -> None:
    """Run a *-manage command in a fork, since each one configures its whole process."""

    def command() -> None:
        sys.argv[1:] = ["--config-file", str(conf_file), *arguments]
        sys.exit(main())

    fork = multiprocessing.get_context("fork").Process(target=command)
    fork.start()
    fork.join()
    if fork.exitcode != 0:
        sys.exit(f"The management command '{arguments[0]}' failed.")


def share_between_threads(state: State, *names: str) -> None:
    """Let readers use the write-ahead log, and make writers queue instead of failing on a locked file."""
    for name in names:
        _held_open.append(sqlite3.connect(state.database(name)))
        _held_open[-1].execute("PRAGMA journal_mode=WAL")

    writing = threading.RLock()
    unguarded = enginefacade._TransactionContextManager._transaction_scope

    @contextlib.contextmanager
    def guarded(manager: Any, context: Any) -> Iterator[Any]:
        with contextlib.ExitStack() as stack:
            if manager._mode is enginefacade._WRITER:
                stack.enter_context(writing)
            yield stack.enter_context(unguarded(manager, context))

    enginefacade._TransactionContextManager._transaction_scope = guarded
    event.listen(Engine, "do_execute", _execute_patiently)


def _execute_patiently(cursor: sqlite3.Cursor, statement: str, parameters: Any, context: object) -> bool:
    """A reader can hold the log's lock for an instant, and SQLite does not wait if a transaction has already read."""
    for _ in range(_RETRIES):
        try:
            cursor.execute(statement, parameters)
            return True
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(0.01)
    return False  # SQLAlchemy tries once more, and reports the error
