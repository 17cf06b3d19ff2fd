"""Creating the services' SQLite databases, and making them fit for many threads."""

import contextlib
import fcntl
import multiprocessing
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import sqlalchemy
from oslo_db.exception import DBConnectionError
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

    writing = _WriterLock(state.folder / f"{names[0]}.lock")
    unguarded = enginefacade._TransactionContextManager._transaction_scope

    @contextlib.contextmanager
    def guarded(manager: Any, context: Any) -> Iterator[Any]:
        with contextlib.ExitStack() as stack:
            if manager._mode is enginefacade._WRITER:
                stack.enter_context(writing)
            yield stack.enter_context(unguarded(manager, context))

    enginefacade._TransactionContextManager._transaction_scope = guarded
    event.listen(Engine, "do_execute", _execute_patiently)
    _keep_connections()


def _keep_connections() -> None:
    """oslo.db would open the file for each transaction, and SQLite would parse the whole schema each time."""
    create_engine = sqlalchemy.create_engine
    pooled = {"poolclass": sqlalchemy.QueuePool, "max_overflow": -1, "pool_size": 10, "pool_use_lifo": True}
    sqlalchemy.create_engine = lambda url, **options: create_engine(url, **options | pooled)
    # oslo.db sends no BEGIN while this mark is set, and the pool's own rollback would leave it.
    event.listen(sqlalchemy.Pool, "checkin", lambda _, record: record.info.pop("in_transaction", None))


def obey_outages(state: State) -> None:
    """SQLite has no server to stop, so each statement raises what oslo.db raises when the server is gone."""

    def refuse_if_down(connection: Any, *_: object) -> None:
        if state.outage_file(Path(connection.engine.url.database).stem).exists():
            raise DBConnectionError("The lab has taken this database down.")

    event.listen(Engine, "before_cursor_execute", refuse_if_down)


class _WriterLock:
    """Reentrant, and also held against the service's other processes."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w")
        self._among_threads = threading.RLock()
        self._depth = 0

    def __enter__(self) -> None:
        self._among_threads.acquire()
        self._depth += 1
        fcntl.flock(self._file, fcntl.LOCK_EX)

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            fcntl.flock(self._file, fcntl.LOCK_UN)
        self._among_threads.release()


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
