"""The lab's own JSON client. It shares no code with the collection, so it can judge it."""

import copy
from typing import Any

import requests

from .settings import LabError, State

Json = dict[str, Any]
MICROVERSIONS = {"nova": "compute 2.96", "placement": "placement 1.39"}
TIMEOUT_SECONDS = 300  # a request waits in the listen queue while its service starts


class Client:
    """One service, as the admin user in one project."""

    def __init__(self, state: State, service: str, token: str) -> None:
        self.state = state
        self._url = state.url(service)
        self._headers = {"X-Auth-Token": token}
        if service in MICROVERSIONS:
            self._headers["OpenStack-API-Version"] = MICROVERSIONS[service]

    def at(self, microversion: str) -> "Client":
        other = copy.copy(self)
        other._headers = {**self._headers, "OpenStack-API-Version": microversion}
        return other

    def get(self, path: str, **params: object) -> Json:
        return self._json("GET", path, params=params)

    def post(self, path: str, body: Json) -> Json:
        return self._json("POST", path, json=body)

    def put(self, path: str, body: Json | None = None) -> Json:
        return self._json("PUT", path, json=body)

    def patch(self, path: str, body: Json) -> Json:
        return self._json("PATCH", path, json=body)

    def delete(self, path: str) -> None:
        self._json("DELETE", path)

    def attempt(self, path: str, body: Json) -> requests.Response:
        """A POST whose refusal is an answer, not an error."""
        return _exchange("POST", self._url + path, json=body, headers=self._headers)

    def upload(self, path: str, data: bytes) -> None:
        _send("PUT", self._url + path, data=data, headers={**self._headers, "Content-Type": "application/octet-stream"})

    def list_all(self, path: str, key: str, **params: object) -> list[Json]:
        """Every item of a Nova list that pages by marker."""
        page = self.get(path, **params)
        items: list[Json] = page[key]
        while page.get(f"{key}_links"):
            page = self.get(path, **params, marker=items[-1].get("uuid", items[-1]["id"]))
            items += page[key]
        return items

    def _json(self, method: str, path: str, **arguments: Any) -> Json:
        response = _send(method, self._url + path, headers=self._headers, **arguments)
        return response.json() if response.content else {}


def log_in(state: State, project: str = "admin", username: str = "admin") -> str:
    user = {"name": username, "domain": {"id": "default"}, "password": state.password}
    auth = {
        "identity": {"methods": ["password"], "password": {"user": user}},
        "scope": {"project": {"name": project, "domain": {"id": "default"}}},
    }
    return _send("POST", f"{state.url('keystone')}/auth/tokens", json={"auth": auth}).headers["X-Subject-Token"]


def _send(method: str, url: str, **arguments: Any) -> requests.Response:
    response = _exchange(method, url, **arguments)
    if not response.ok:
        raise LabError(f"{method} {url} gave {response.status_code}: {response.text}")
    return response


def _exchange(method: str, url: str, **arguments: Any) -> requests.Response:
    with requests.Session() as session:
        session.trust_env = False  # no proxy for loopback
        try:
            return session.request(method, url, timeout=TIMEOUT_SECONDS, **arguments)
        except requests.RequestException as error:
            raise LabError(f"{method} {url} got no answer: {error}") from error
