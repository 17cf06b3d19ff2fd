"""What the hosts' own settings add to a policy, and where they contradict it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from .._model.errors import abridge
from .._model.nova_settings import NovaSettings
from .._model.snapshot import Snapshot


def storage_read(snapshot: Snapshot) -> dict[str, str]:
    return {host.name: host.config.storage for host in snapshot.hosts if host.config and host.config.storage}


def storage_domains(snapshot: Snapshot) -> dict[str, str]:
    """Nothing while the hosts that were read are alike. Once they differ, one that was not read could be either."""
    read = storage_read(snapshot)
    if len(set(read.values())) < 2:
        return {}
    return {host.name: read.get(host.name, f"unknown:{host.name}") for host in snapshot.hosts}


def contradictions(snapshot: Snapshot, nova: NovaSettings, storage_of: Mapping[str, str]) -> Iterator[str]:
    for key, found in _contradicted(snapshot, nova, storage_of):
        yield f"The policy's nova.{key} is used, but {found}. Correct the key, or take it out."


def _contradicted(snapshot: Snapshot, nova: NovaSettings, storage_of: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for key, read in (asdict(snapshot.scheduler) if snapshot.scheduler else {}).items():
        declared = getattr(nova, key)
        if isinstance(read, tuple):
            if {name.lower() for name in read} != {name.lower() for name in declared}:
                yield key, f"the scheduler has {', '.join(read)}"
        elif read != declared:
            yield key, f"the scheduler has {str(read).lower()}"
    configs = {host.name: host.config for host in snapshot.hosts if host.config}
    baselines = {each.cpu_baseline: name for name, each in reversed(configs.items())}
    if nova.one_cpu_baseline and () in baselines:
        yield "one_cpu_baseline", f"{baselines[()]} does not have cpu_mode = custom"
    elif nova.one_cpu_baseline and len(baselines) > 1:
        yield "one_cpu_baseline", f"{abridge(sorted(baselines.values()))} have different cpu_models"
    comparing = [name for name, each in configs.items() if not each.skip_cpu_compare_on_dest]
    if nova.skip_cpu_compare_on_dest and comparing:
        yield "skip_cpu_compare_on_dest", f"it is off on {abridge(comparing)}"
    if nova.storage_domains:
        yield from (("storage_domains", each) for each in _unlike_storage(snapshot, storage_of))


def _unlike_storage(snapshot: Snapshot, storage_of: Mapping[str, str]) -> Iterator[str]:
    """To part hosts that are alike only forbids moves, and may be meant."""
    examples: dict[str | None, dict[str, str]] = defaultdict(dict)
    for host, storage in storage_read(snapshot).items():
        examples[storage_of.get(host)].setdefault(storage, host)
    for kinds in examples.values():
        if len(kinds) > 1:
            hosts = abridge(f"{host} ({storage})" for storage, host in kinds.items())
            yield f"it puts {hosts} in one domain, and a move between them can lose a disk"
