"""One service's API as raw JSON, always at an explicit microversion."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from . import paging
from .failures import ApiError
from .paging import Json
from .transport import Transport


@dataclass(frozen=True)
class Api:
    transport: Transport
    service_type: str
    url: str
    default_version: str
    newest_version: str

    def supports(self, version: str) -> bool:
        return _numbers(version) <= _numbers(self.newest_version)

    def at_most(self, version: str) -> str:
        """That version, or the service's newest if it is older."""
        return min(version, self.newest_version, key=_numbers)

    def now(self) -> datetime:
        """The time in the cloud. It costs no request."""
        return self.transport.clock.now()

    def get(self, path: str, *, params: Mapping[str, Any] | None = None, version: str | None = None) -> Json:
        return self.transport.read(self._reading(path), lambda: self._get_once(path, params, version))

    def pages(
        self,
        path: str,
        key: str,
        *,
        params: Mapping[str, Any] | None = None,
        version: str | None = None,
        page_size: int | None = None,
    ) -> Iterator[Json]:
        """Each item under `key`, through all pages. `page_size` is for a service that sets none of its own."""
        size = paging.PageSize(page_size)

        def attempt(place: Mapping[str, Any]) -> Json:
            try:
                page = self._get_once(path, {**(params or {}), **size.params(), **place}, version)
            except ApiError as error:
                if error.too_slow and size.shrink():
                    error.transient = True  # even a time-out is worth another try, for less
                if error.status == 404 and place:
                    error.status = None  # the marker's item was deleted, which must not pass for "no such list"
                raise
            size.note_success()
            return page

        return paging.items(lambda place: self.transport.read(self._reading(path), lambda: attempt(place)), key)

    def post(self, path: str, body: Mapping[str, Any], *, version: str | None = None) -> None:
        """Send a request once. After an error with no status or a 5xx, it may still have been accepted."""
        self.transport.once(
            f"post to {path} of the {self.service_type} API",
            lambda: self.transport.send("POST", self.url + path, json=body, headers=self._headers(version)),
        )

    def put(self, path: str, body: Mapping[str, Any], operation: str) -> None:
        """Repeated as a read is, since a second PUT changes nothing more."""
        self.transport.read(
            operation, lambda: self.transport.send("PUT", self.url + path, json=body, headers=self._headers(None))
        )

    def delete(self, path: str) -> None:
        self.transport.once(
            f"delete {path} of the {self.service_type} API",
            lambda: self.transport.send("DELETE", self.url + path, headers=self._headers(None)),
        )

    def _reading(self, path: str) -> str:
        return f"read {path} from the {self.service_type} API"

    def _get_once(self, path: str, params: Mapping[str, Any] | None, version: str | None) -> Json:
        operation, headers = self._reading(path), self._headers(version)
        response = self.transport.once(
            operation, lambda: self.transport.send("GET", self.url + path, params=params, headers=headers)
        )
        try:
            body = response.json()
        except ValueError:
            body = None
        if not isinstance(body, dict):
            problem = f"Could not {operation}: the answer is not JSON. Check for a proxy in front of {self.url}."
            raise ApiError(problem, response.status_code)
        return body

    def _headers(self, version: str | None) -> dict[str, str]:
        if not self.default_version:  # a service without microversions
            return {"Accept": "application/json"}
        microversion = f"{self.service_type} {version or self.default_version}"
        return {"Accept": "application/json", "OpenStack-API-Version": microversion}


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))  # 2.100 is later than 2.68
