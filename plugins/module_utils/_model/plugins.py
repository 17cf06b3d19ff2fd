"""The operator's own Python, as a policy names it, and its answers, as a plan keeps them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from .reading.records import Between, Factor, Invalid, Setting

MAX_PLUGINS = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Plugin:
    kind: Literal["filter", "cost", "balancer"]
    file: str
    name: str | None = None  # by default the file's, with no folder or ending
    factor: Factor | None = None
    options: Mapping[str, Setting] = field(default_factory=dict)
    time_limit: Annotated[float, Between(0.1, 3600)] = 30.0

    def __post_init__(self) -> None:
        if self.factor is not None and self.kind != "cost":
            raise Invalid(f"only a cost takes a factor, and this is a {self.kind}. Leave it out.", "factor")

    @property
    def label(self) -> str:
        return self.name or self.file.rpartition("/")[2].removesuffix(".py")


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdicts:
    """Each is by the plug-in's name, then the server's id. A host that a filter's verdict leaves out is closed."""

    filters: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)
    costs: Mapping[str, Mapping[str, Mapping[str, float]]] = field(default_factory=dict)
    over_used: tuple[str, ...] = ()
    under_used: tuple[str, ...] = ()
