"""Sending requests on an authenticated session: retries, error translation and the log."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from keystoneauth1.exceptions import ClientException
from keystoneauth1.session import Session
from requests import Response

from .._model.errors import InputError
from .clock import CloudClock
from .failures import ApiError, from_exception, from_response
from .secrets import mask

Result = TypeVar("Result")

RETRY_DELAYS_SECONDS = (0.5, 1.0, 2.0)
MAX_RETRY_AFTER_SECONDS = 60
_LOG = logging.getLogger("evenkeel")
_LOG.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Transport:
    session: Session
    secrets: frozenset[str] = field(repr=False)
    sleep: Callable[[float], None] = time.sleep
    clock: CloudClock = field(default_factory=CloudClock)

    def read(self, operation: str, call: Callable[[], Result]) -> Result:
        """Make a call that changes nothing, repeating it after a failure that may pass."""
        for delay in RETRY_DELAYS_SECONDS:
            try:
                return self.once(operation, call)
            except ApiError as error:
                if not error.transient:
                    raise
                if error.retry_after > MAX_RETRY_AFTER_SECONDS:
                    raise ApiError(f"{error} It asks to wait {error.retry_after:g} s.", error.status) from None
                pause = max(delay, error.retry_after)
                _LOG.warning("%s Retrying in %g s.", error, pause)
            self.sleep(pause)
        return self.once(operation, call)

    def once(self, operation: str, call: Callable[[], Result]) -> Result:
        try:
            result = call()
        except (ClientException, OSError) as error:  # requests raises OSError for a missing certificate file
            failure = from_exception(operation, error)
        else:
            if not isinstance(result, Response) or result.ok:
                return result
            failure = from_response(operation, result)
        failure.args = (mask(str(failure), self.secrets),)
        raise failure

    def send(self, method: str, url: str, **arguments: Any) -> Response:
        # keystoneauth would log bodies, and those of servers hold their owners' user data.
        response = self.session.request(url, method, raise_exc=False, log=False, **arguments)
        self.clock.notice(response.headers.get("Date"))
        request_id = response.headers.get("x-openstack-request-id", "")
        _LOG.info("%s %s %s %s", method, response.url, response.status_code, request_id)
        return response


class _MaskingFormatter(logging.Formatter):
    def __init__(self, secrets: frozenset[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record), self._secrets)


def log_to_file(path: str, level: str, secrets: frozenset[str]) -> None:
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
        handler = logging.FileHandler(path)
    except OSError as error:
        raise InputError(f"sdk_log_path: {path} cannot be written: {error.strerror}. Choose another path.") from None
    handler.setFormatter(_MaskingFormatter(secrets))
    for logger in (_LOG, logging.getLogger("keystoneauth")):
        logger.addHandler(handler)
        logger.setLevel(level)
