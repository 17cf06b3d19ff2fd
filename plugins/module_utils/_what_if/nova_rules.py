"""Flavors, images and aggregates that hold none of the original's text, and open the same hosts to each server.

A comparison of free text (`<in> ssd`, `s>= b`) would not survive a renaming, so it is replaced by its outcome.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from .._model.scheduling import Aggregate, Flavor, Image
from .._policy.blazar import OWNER_KEY
from .._policy.context import Context
from .._policy.failures import failover_of
from .._policy.filters.registry import FILTERS
from .._policy.requests import request_of
from .aliases import Aliases
from .vocabulary import ANONYMISED, SETTING

_REFUSES = {each.code: each.refuses for each in FILTERS}
_PLACEMENT_KEY = re.compile(r"(resources|trait)([\w-]{1,64})?:(.*)")


class NovaRules:
    def __init__(self, context: Context, aliases: Aliases) -> None:
        self._context, self._aliases = context, aliases
        self._outcomes: dict[str, Aggregate] = {}
        self.flavors = tuple(map(self._flavor, context.snapshot.flavors))
        self.images = tuple(map(self._image, context.snapshot.images))
        self.aggregates = (
            *map(self._aggregate, context.snapshot.aggregates),
            *self._outcomes.values(),
            *self._leases(),
        )

    def _flavor(self, flavor: Flavor) -> Flavor:
        aliases, request = self._aliases, request_of(flavor, {})
        # A key with no scope is compared with aggregates, whatever it is called.
        specs = {key: value for key, value in self._settings(flavor.extra_specs) if ":" in key}
        for spec in request.aggregate_specs:
            specs[self._outcome("spec", "aggregate_specs", spec, refused=False, value="true")] = "true"
        if request.capabilities:
            capable = self._hosts("capabilities", request.capabilities, refused=False)
            specs["capabilities:host"] = " ".join(f"<or> {host}" for host in capable) or "none"
        if "host_state" in request.hidden:
            specs["capabilities:stats"] = "unknown"
        return replace(
            flavor,
            id=aliases["flavor"](flavor.id),
            name=aliases["flavor-name"].of(flavor.name),
            extra_specs=specs,
            resources={aliases.resource(name): amount for name, amount in flavor.resources.items()},
        )

    def _image(self, image: Image) -> Image:
        properties = dict(self._settings(image.properties))
        for key, value in request_of(Flavor(id=""), image.properties).image_properties.items():
            if value and key in self._context.aggregate_keys:
                name = self._outcome("property", "image_isolation", (key, value), refused=True, value="other")
                properties[name] = "true"
        return replace(image, id=self._aliases["image"](image.id), properties=properties)

    def _settings(self, settings: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        aliases = self._aliases
        for key, value in settings.items():
            if SETTING.fullmatch(key):
                yield key, aliases.value(value)
            elif found := _PLACEMENT_KEY.fullmatch(key):
                kind, suffix, name = found.groups()
                name = aliases.trait(name) if kind == "trait" else aliases.resource(name)
                yield f"{kind}{aliases['_'].of(suffix) or ''}:{name}", aliases.value(value)

    def _outcome(self, kind: str, code: str, asked: tuple[str, str], *, refused: bool, value: str) -> str:
        """A new key, which an aggregate of its own gives to the hosts that a filter refused, or passed."""
        if (key := self._aliases[kind](repr(asked))) not in self._outcomes:
            hosts = self._hosts(code, (asked,), refused=refused)
            self._outcomes[key] = Aggregate(name=key, hosts=hosts, metadata={key: value})
        return key

    def _hosts(self, code: str, need: object, *, refused: bool) -> tuple[str, ...]:
        context, refuses = self._context, _REFUSES[code]
        return tuple(
            self._aliases.host(h.name) for h in context.snapshot.hosts if bool(refuses(context, need, h)) == refused
        )

    def _leases(self) -> Iterator[Aggregate]:
        """Blazar's are known by their zones or their owners, and both are renamed."""
        blazar, hosts = self._context.blazar, defaultdict(list)
        for name in sorted(blazar.hosts):
            for lease in sorted(blazar.leases_of(name)):
                hosts[lease].append(self._aliases.host(name))
        for lease, names in hosts.items():
            yield Aggregate(name=self._aliases["lease"](lease), hosts=tuple(names), metadata={OWNER_KEY: ANONYMISED})

    def _aggregate(self, aggregate: Aggregate) -> Aggregate:
        return Aggregate(
            name=self._aliases["aggregate"](aggregate.name),
            hosts=tuple(self._aliases.host(name) for name in aggregate.hosts if name in self._context.hosts),
            metadata=dict(self._metadata(aggregate.metadata)),
        )

    def _metadata(self, metadata: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        aliases = self._aliases
        policy = self._context.policy
        domains = [failover_of(self._context).domains, *(rule.domains for rule in policy.rules)]
        domains.append(policy.maintenance.domains if policy.maintenance else None)
        domain_keys = {each.key for each in domains if each}
        for key, value in metadata.items():
            if key.startswith("filter_tenant_id"):
                yield aliases["filter_tenant_id_"](key), _each_entry(value, aliases["project"])
            elif key == "instance_type":
                yield key, _each_entry(value, aliases["flavor-name"])
            elif key == "max_instances_per_host":
                yield key, aliases.value(value)
            elif key.startswith("trait:"):
                yield f"trait:{aliases.trait(key.removeprefix('trait:'))}", aliases.value(value)
            if key in domain_keys:
                yield aliases["key"](key), value and aliases["domain"](value)


def _each_entry(text: str, rename: Callable[[str], str]) -> str:
    """Commas and spaces stay, since some of Nova's filters split at them and some do not."""
    return re.sub(r"[^,\s](?:[^,]*[^,\s])?", lambda found: rename(found[0]), text)
