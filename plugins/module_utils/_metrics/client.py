"""Range queries to Prometheus: TLS, credentials, retries, and each failure put into words."""

from __future__ import annotations

import base64
import ssl
from collections.abc import Callable, Iterator
from typing import Any

import requests

from .._model.errors import CloudError, InputError
from .options import LoadOptions
from .series import Grid, Series

RETRY_DELAYS_SECONDS = (0.5, 1.0, 2.0)
CONNECT_SECONDS = 10
_TRANSIENT_STATUSES = (429, 500, 502, 503, 504)
_LIGHTEN = "Raise load.timeout_seconds, or shorten load.window_minutes."


class _Transient(CloudError):
    """A failure that may pass."""


class Client:
    def __init__(self, options: LoadOptions, sleep: Callable[[float], None], warn: Callable[[str], None]) -> None:
        self._options, self._sleep, self._warn = options, sleep, warn
        self._url = (options.url or "").rstrip("/")
        self._name = f"Prometheus at {self._url}"
        self._authorization = _authorization(options)

    def query(self, name: str, promql: str, grid: Grid) -> list[Series]:
        """`name` is the option that sets the query."""
        for delay in RETRY_DELAYS_SECONDS:
            try:
                return self._once(name, promql, grid)
            except _Transient:
                self._sleep(delay)
        return self._once(name, promql, grid)

    def _once(self, name: str, promql: str, grid: Grid) -> list[Series]:
        response = self._get({"query": promql, "start": grid.start, "end": grid.end, "step": grid.step_seconds})
        try:
            body = response.json()
        except ValueError:
            body = None
        if not isinstance(body, dict):
            body = {}
        if response.status_code != 200 or body.get("status") != "success":
            raise self._refusal(name, response, body)
        try:
            for warning in body.get("warnings") or ():
                self._warn(f"{self._name} warns of {name}: {self._quoted(warning)}.")
            return [_series(each, grid) for each in body["data"]["result"]]
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            raise self._stranger(response) from None

    def _get(self, params: dict[str, Any]) -> requests.Response:
        options = self._options
        certificate = options.client_cert
        try:
            return requests.get(
                f"{self._url}/api/v1/query_range",
                params={**params, "timeout": options.timeout_seconds},
                auth=self._sign,
                verify=options.validate_certs and (options.ca_cert or True),
                cert=(certificate, options.client_key) if certificate and options.client_key else certificate,
                timeout=(min(CONNECT_SECONDS, options.timeout_seconds), options.timeout_seconds),
                allow_redirects=False,
            )
        except (OSError, ValueError) as error:  # requests' own errors are OSErrors
            raise self._no_reply(error) from None

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Used even without credentials, or requests would send those of ~/.netrc."""
        if self._authorization:
            request.headers["Authorization"] = self._authorization
        return request

    def _no_reply(self, error: Exception) -> CloudError:
        *_, root = causes = list(_causes(error))
        reason = self._quoted(getattr(root, "strerror", None) or root)
        if any(isinstance(cause, ssl.SSLError | requests.exceptions.SSLError) for cause in causes):
            cure = "Check load.ca_cert, load.client_cert, load.client_key and the scheme of load.url."
            return CloudError(f"TLS with {self._name} failed: {reason}. {cure}")
        if isinstance(root, TimeoutError) and not isinstance(error, requests.ConnectTimeout):
            return CloudError(f"{self._name} did not answer in {self._options.timeout_seconds:g} s. {_LIGHTEN}")
        cure = "Check load.url, that this machine can reach it, and whether it needs load.client_cert."
        return _Transient(f"{self._name} is unreachable: {reason}. {cure}")

    def _refusal(self, name: str, response: requests.Response, body: dict[str, Any]) -> Exception:
        status, kind = response.status_code, body.get("errorType")
        if status in (401, 403):
            problem = "refused the credentials" if self._authorization else "needs credentials"
            cure = "Check load.username and load.password, or load.bearer_token."
            return CloudError(f"{self._name} {problem} (HTTP {status}). {cure}")
        if response.is_redirect:
            target = self._quoted(response.headers["Location"].partition("?")[0].rpartition("@")[2])
            return CloudError(f"{self._name} redirects to {target}, which is not followed. Correct load.url.")
        reason = self._quoted(body.get("error") or response.reason)
        if kind == "timeout":
            return CloudError(f"{self._name} gave up on {name}: {reason}. {_LIGHTEN}")
        if kind in ("bad_data", "execution"):
            return InputError(f"{name}: {self._name} refused the query: {reason}. Correct it, or ask for less.")
        if status in _TRANSIENT_STATUSES:
            return _Transient(f"{self._name} answered HTTP {status}: {reason}. Check its health, then run again.")
        return self._stranger(response)

    def _stranger(self, response: requests.Response) -> CloudError:
        return CloudError(
            f"{self._url} does not answer as Prometheus does (HTTP {response.status_code}). "
            "Check the scheme, port and path of load.url, which ends before /api/v1."
        )

    def _quoted(self, said: object) -> str:
        """What the other side said, which may repeat what it was sent."""
        text = str(said)
        for secret in filter(None, (self._authorization.partition(" ")[2], *self._options.secrets)):
            text = text.replace(secret, "********")
        return " ".join(text.split())[:300].rstrip(".")


def _authorization(options: LoadOptions) -> str:
    if options.bearer_token:
        return f"Bearer {options.bearer_token.strip()}"
    if options.username:  # requests would encode it as Latin-1, and Prometheus expects UTF-8
        return "Basic " + base64.b64encode(f"{options.username}:{options.password}".encode()).decode()
    return ""


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _series(result: dict[str, Any], grid: Grid) -> Series:
    labels = {name: str(value) for name, value in result["metric"].items()}
    return Series(labels, {grid.age(moment): float(value) for moment, value in result["values"]})
