"""The made-up names of an anonymised cloud."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from .._model.nova_settings import MODELLED_FILTERS
from .._model.snapshot import Snapshot
from .vocabulary import STANDARD_NAME, is_public

_PCI = "CUSTOM_PCI_"


class NameSeries:
    """Numbers what it is asked for. Aliases are counted, not hashed, so that a guess cannot be tested against one."""

    def __init__(self, prefix: str, taken: Collection[str], ordered: Iterable[str] = ()) -> None:
        """The aliases of `ordered` sort as the originals do. None is among `taken`, which is in lower case."""
        ordered, start = sorted(ordered), re.compile(rf"{prefix.lower()}(\d+)")
        longest = max((len(found[1]) for word in taken if (found := start.match(word))), default=0)
        self.prefix, self.width = prefix, max(len(str(len(ordered))), longest + 1)
        self._aliases: dict[str, str] = {}
        for each in ordered:
            self(each)

    def __call__(self, original: str) -> str:
        if original not in self._aliases:
            self._aliases[original] = f"{self.prefix}{len(self._aliases) + 1:0{self.width}}"
        return self._aliases[original]

    def of(self, original: str | None) -> str | None:
        return original and self(original)


class Aliases:
    """The planner breaks ties by the order of hosts, servers, groups and resource classes, so that is kept."""

    def __init__(self, snapshot: Snapshot, words: Iterable[str]) -> None:
        self._taken = [word.lower() for word in words if "-" in word or "_" in word]
        self._series: dict[str, NameSeries] = {}
        self.host = NameSeries("host-", self._taken, (host.name for host in snapshot.hosts))
        self.server = NameSeries("server-", self._taken, (server.id for server in snapshot.servers))
        self.group = NameSeries("group-", self._taken, (group.id for group in snapshot.server_groups))
        classes = {name for host in snapshot.hosts for name in host.resources}
        classes |= {name for server in snapshot.servers for name in server.resources}
        self._classes = NameSeries("_", self._class_numbers(), classes)

    def __getitem__(self, kind: str) -> NameSeries:
        """For the things whose order means nothing."""
        if kind not in self._series:
            self._series[kind] = NameSeries(kind if kind.endswith("_") else f"{kind}-", self._taken)
        return self._series[kind]

    def _class_numbers(self) -> list[str]:
        return [found[1] for word in self._taken if (found := re.match(r"custom_(?:class|pci|resource)(_\d+)", word))]

    def resource(self, name: str) -> str:
        """CUSTOM_PCI_ marks a device, and the other two prefixes sort before and after it."""
        if STANDARD_NAME.fullmatch(name):
            return name
        kind = "PCI" if name.startswith(_PCI) else "CLASS" if name < _PCI else "RESOURCE"
        return f"CUSTOM_{kind}{self._classes(name)}"

    def trait(self, name: str) -> str:
        return name if STANDARD_NAME.fullmatch(name) else self["CUSTOM_TRAIT_"](name)

    def scheduler_filter(self, name: str) -> str:
        return name if name.lower() in MODELLED_FILTERS else self["filter_"](name)

    def value(self, text: str) -> str:
        """Of a setting or a state: kept if it is one of Nova's."""
        return text if is_public(text) else self["value"](text)
