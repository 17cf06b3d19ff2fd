"""One cluster's API as raw JSON, within limits of time and size. No error quotes the cluster or its kubeconfig."""

from __future__ import annotations

import base64
import contextlib
import json
import logging
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlencode

# isort: off
# First, so that a missing client is named, and not a library that comes with it.
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject
from kubernetes.config.kube_config import KubeConfigLoader
import urllib3
# isort: on

from .._model.errors import EvenkeelError
from .kubeconfig import CERTIFICATES, Access, Json

PAGE_ITEMS = 250
MAX_PAGE_MB = 32
_PAUSES_SECONDS = (0.5, 2)  # before the second and the third attempt
_PASSING = (429, 500, 502, 503, 504)
_CURES = {
    401: "The cluster does not accept the credentials. Check them with kubectl, or ask for new ones",
    403: "Ask the cluster's admin for the role in docs/guide/kubernetes.md",
}


class ClusterError(EvenkeelError):
    """The cluster could not be reached, refused us, or gave an answer that cannot be used."""


class _OutOfTime(BaseException):
    """No Exception, since the client catches and ignores those of a kubeconfig's program."""


@dataclass(frozen=True)
class Listing:
    path: str
    most_items: int
    most_mb: int
    selector: str = ""


class Api:
    """The client's generated calls are not used: they follow redirects, and read an error's body of any size."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration, self._pool = configuration, RESTClientObject(configuration).pool_manager

    def items(self, listing: Listing) -> Iterator[Json]:
        """Only one page is held at a time."""
        what, count, size = listing.path.rpartition("/")[2], 0, 0
        query = {"limit": PAGE_ITEMS, "fieldSelector": listing.selector, "continue": ""}
        while True:
            address = f"{listing.path}?{urlencode({key: value for key, value in query.items() if value})}"
            page = json.loads(body := self._send("GET", address, f"list {what}"))
            count, size = count + len(items := page["items"] or ()), size + len(body)
            if count > listing.most_items or size > listing.most_mb << 20:
                raise ClusterError(f"It has more than {listing.most_items:,} {what}, or {listing.most_mb:,} MB of them")
            yield from items
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return

    def patch(self, path: str, change: Mapping[str, object], operation: str) -> bool:
        """False if the object has gone."""
        return bool(self._send("PATCH", path, operation, json.dumps(change)))

    def close(self) -> None:
        self._pool.clear()

    def _send(self, method: str, path: str, operation: str, body: str | None = None) -> bytes:
        """Repeated after a passing failure, since a second patch changes nothing more."""
        for pause in (*_PAUSES_SECONDS, None):
            try:
                status, content = self._once(method, path, body)
            except urllib3.exceptions.SSLError:
                raise ClusterError("TLS failed. Check the certificates, and the server's name in them") from None
            except (urllib3.exceptions.HTTPError, OSError):
                problem = "It cannot be reached, or broke off. Check the server's address, and any proxy"
            else:
                if status == HTTPStatus.OK or (status == HTTPStatus.NOT_FOUND and body):
                    return content
                cure = _CURES.get(status, "Check the cluster with kubectl")
                problem = f"The request to {operation} got HTTP {status}. {cure}"
                if status not in _PASSING:
                    break
            if pause:
                time.sleep(pause)
        raise ClusterError(problem)

    def _once(self, method: str, path: str, body: str | None) -> tuple[int, bytes]:
        headers = {each["key"]: each["value"] for each in self._configuration.auth_settings().values()}
        headers |= {"Accept": "application/json", "User-Agent": "evenkeel"}
        headers |= {"Content-Type": "application/merge-patch+json"} if body else {}
        options = {"retries": False, "redirect": False, "preload_content": False, "decode_content": False}
        response = self._pool.request(method, self._configuration.host + path, body=body, headers=headers, **options)
        with contextlib.closing(response):
            content = response.read((MAX_PAGE_MB << 20) + 1) if response.status == HTTPStatus.OK else b""
        if len(content) > MAX_PAGE_MB << 20:
            raise ClusterError(f"One of its answers is larger than {MAX_PAGE_MB} MB")
        return response.status, content


@contextlib.contextmanager
def connected(access: Access) -> Iterator[Api]:
    """The time limit covers the work on the answers too. So does the error for an answer of the wrong shape."""
    try:
        with contextlib.ExitStack() as stack:
            logging.disable()  # the client logs what a kubeconfig's program printed
            stack.callback(logging.disable, logging.NOTSET)
            stack.enter_context(_time_limit(access.timeout_seconds))
            yield stack.enter_context(contextlib.closing(_log_in(access, stack)))
    except _OutOfTime:
        raise ClusterError(f"It took over {access.timeout_seconds:g} s. Check it, or raise timeout_seconds") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise ClusterError("Its answer is not that of a Kubernetes API. Check the server's address") from None


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """A socket's time-out would stop neither an answer that comes byte by byte, nor a program that hangs."""

    def interrupt(*_: object) -> None:
        raise _OutOfTime

    former = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, former)


def _log_in(access: Access, stack: contextlib.ExitStack) -> Api:
    try:
        config = {
            "current-context": "only",
            "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
            "clusters": [{"name": "only", "cluster": _with_files(access.cluster, stack)}],
            "users": [{"name": "only", "user": _with_files(access.user, stack)}],
        }
        scratch = stack.enter_context(tempfile.TemporaryDirectory())  # for a key that a program gives
        loader = KubeConfigLoader(config, config_base_path=str(access.folder), temp_file_path=scratch)
        loader.load_and_set(configuration := Configuration())
        return Api(configuration)
    except Exception:  # the client's errors have no common class
        raise ClusterError("Its credentials or certificates cannot be loaded. Check them with kubectl") from None


def _with_files(section: Json, stack: contextlib.ExitStack) -> Json:
    """TLS wants a key as a file. On Linux that file has no name, so not even a killed job leaves it behind."""
    section, unnamed = dict(section), sys.platform == "linux"
    for key in CERTIFICATES:
        if data := section.pop(f"{key}-data", None):
            file = stack.enter_context((tempfile.TemporaryFile if unnamed else tempfile.NamedTemporaryFile)())
            file.write(base64.b64decode(data))
            file.flush()
            section[key] = f"/proc/self/fd/{file.fileno()}" if unnamed else file.name
    return section
