"""The `load` option of placement_facts, checked before anything is asked of the cloud."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from .._model.load import Pressure
from .._model.reading.records import Between, Invalid, read_record

Source = Literal["prometheus", "diagnostics", "file", "none"]
Preset = Literal["ceilometer", "libvirt_inovex", "libvirt_tinkoff", "node_exporter"]
Figure = Literal["cpu", "cpu_steal", "disk_bytes_per_second", "network_bytes_per_second", "host_cpu", Pressure]
Minutes = Annotated[float, Between(1, 31 * 24 * 60)]


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    source: Source

    url: str | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    bearer_token: str | None = field(default=None, repr=False)
    validate_certs: bool = True
    ca_cert: str | None = None
    client_cert: str | None = None
    client_key: str | None = None
    timeout_seconds: Annotated[float, Between(0.1, 3_600)] = 60

    preset: Preset | None = None
    queries: Mapping[Figure, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    server_label: str | None = None
    host_label: str | None = None
    window_minutes: Minutes = 60
    percentile: Annotated[float, Between(0, 100)] | None = None
    rate_minutes: Minutes | None = None
    recent_minutes: Annotated[int, Between(30, 720)] = 30
    max_age_minutes: Minutes = 5

    interval_seconds: Annotated[float, Between(1, 3_600)] = 30

    file: str | None = None
    file_max_age_hours: Annotated[float, Between(0, 10**6)] = 24
    traffic_file: str | None = None
    traffic_query: str | None = None

    def __post_init__(self) -> None:
        self._check_source()
        self._check_url()
        self._check_credentials()
        self._check_paths()
        for name in self.labels:
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise Invalid(f"{name[:60]!r} is not a label's name. Use letters, digits and underscores.", "labels")

    @property
    def secrets(self) -> list[str]:
        return [each for each in (self.password, self.bearer_token) if each]

    def _check_source(self) -> None:
        for key, source in (("preset", "prometheus"), ("queries", "prometheus"), ("file", "file")):
            if getattr(self, key) and self.source != source:
                raise Invalid(f"belongs to the source {source!r}, not {self.source!r}. Remove one of them.", key)
        if self.source == "prometheus" and not (self.preset or any(map(str.strip, self.queries.values()))):
            raise Invalid("the source 'prometheus' needs a 'preset' or 'queries'. Name the exporter that you run.")
        if self.source == "file" and not self.file:
            raise Invalid("the source 'file' needs 'file'. Give its path.")
        if self.source == "none" and not (self.traffic_file or self.traffic_query):
            raise Invalid("the source 'none' is for traffic alone. Give 'traffic_file' or 'traffic_query'.")

    def _check_url(self) -> None:
        """Never quotes the URL, which may hold a password."""
        if self.source != "prometheus" and not self.traffic_query:
            return
        if "@" in (self.url or ""):
            raise Invalid("must not hold credentials. Give them as 'username' and 'password'.", "url")
        try:
            parts = urlsplit(self.url or "")
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound or parts.query or parts.fragment:
            raise Invalid("expected the address of Prometheus, such as https://prometheus.example.org:9090.", "url")

    def _check_credentials(self) -> None:
        if bool(self.username) != bool(self.password):
            raise Invalid("'username' and 'password' go together. Give both.")
        if self.username and self.bearer_token:
            raise Invalid("give either 'username' and 'password', or 'bearer_token'.")
        if self.bearer_token and not re.fullmatch(r"[!-~]+", self.bearer_token.strip()):
            raise Invalid("expected the token alone, in ASCII, with no spaces and without 'Bearer'.", "bearer_token")
        if self.client_key and not self.client_cert:
            raise Invalid("needs 'client_cert'. Give both.", "client_key")

    def _check_paths(self) -> None:
        for key in ("ca_cert", "client_cert", "client_key", "file", "traffic_file"):
            path = getattr(self, key)
            if path and "-----BEGIN" in path:
                raise Invalid("expected the path of a PEM file, not its content.", key)
            if path and not os.access(Path(path), os.R_OK):
                raise Invalid(f"{path} cannot be read. Check the path.", key)


def read_options(given: Mapping[str, object]) -> LoadOptions:
    """An empty value counts as not given, except in `queries`, where it turns one off."""
    present = {key: value for key, value in given.items() if value != ""}
    if isinstance(queries := present.get("queries"), Mapping):
        present["queries"] = {figure: query for figure, query in queries.items() if query is not None}
    return read_record(LoadOptions, present, "load")
