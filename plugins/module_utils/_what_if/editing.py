"""A snapshot with hosts resized, added, removed and crashed."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, replace
from typing import Any

from .._model.errors import InputError, abridge, suggest
from .._model.scheduling import Aggregate, Inventory
from .._model.snapshot import MAX_HOSTS, WHAT_IF, CloudIdentity, Host, Snapshot
from .._policy.filters.placement import DISABLED_TRAIT
from .._policy.host_names import Groups, HostNames
from .._policy.rules.matching import Matcher
from .changes import Addition, Changes, Sizes

_HOST_KEYS = frozenset(field.name for field in fields(Host)) - {"name"}


def edited(snapshot: Snapshot, changes: Changes, groups: Groups | None = None) -> Snapshot:
    """Names and patterns stand for the hosts that were there before, so a host can be replaced by its like."""
    if (total := len(snapshot.hosts) + sum(each.count or 1 for each in changes.add)) > MAX_HOSTS:
        raise InputError(f"changes: add: {total:,} hosts are past the limit of {MAX_HOSTS:,}. Add fewer.")
    hosts = {host.name: host for host in snapshot.hosts}
    for number, change in enumerate(changes.change):
        for name in _named(change.hosts, snapshot, groups or {}, f"change[{number}].hosts"):
            hosts[name] = _resized(hosts[name], change, f"change[{number}]")
    removed = _named(changes.remove, snapshot, groups or {}, "remove")
    hosts |= {name: replace(hosts[name], up=False) for name in _named(changes.crash, snapshot, groups or {}, "crash")}
    snapshot = replace(snapshot, hosts=tuple(hosts.values()))
    for number, addition in enumerate(changes.add):
        snapshot = _with_hosts(snapshot, addition, f"add[{number}]")
    # Up, so that the plan finds places for the servers of a host that has failed, too.
    left = (replace(h, removed=True, enabled=False, up=True) if h.name in removed else h for h in snapshot.hosts)
    return _as_what_if(replace(snapshot, hosts=tuple(left)))


def doubts(snapshot: Snapshot, changes: Changes) -> Iterator[str]:
    """For each described host: what all the cloud's own hosts have, and it lacks."""
    hosts = {host.name: host for host in snapshot.hosts}
    added = {name for each in changes.add for name in each.names}
    usual = [_equipment(host) for host in snapshot.hosts if host.name not in added]
    for each in changes.add if usual else ():
        if lacking := set.intersection(*usual) - _equipment(hosts[each.names[0]]):
            yield f"The new host {each.name} has no {abridge(sorted(lacking))}, so it may take no server. Try like."


def _equipment(host: Host) -> set[str]:
    keys = ("zone", "hypervisor_type", "hypervisor_version", "cpu_model", "traits", "config")
    return {key for key in keys if getattr(host, key)} | set(host.resources)


def _named(entries: Iterable[str], snapshot: Snapshot, groups: Groups, key: str) -> set[str]:
    """No real host is touched, so here a lone dot may also stand for any character, as in a policy."""
    found, matcher, names = set[str](), Matcher(), [host.name for host in snapshot.hosts]
    for entry in entries:
        try:
            matched = [entry] if entry in names else matcher.names(entry, names, f"changes: {key}")
        except (re.error, RecursionError, OverflowError):
            matched = []
        found.update(matched or HostNames.of(snapshot, groups).resolve([entry], f"changes: {key}"))
    return found


def _resized(host: Host, sizes: Sizes, key: str) -> Host:
    given: dict[str, Any] = {
        field.name: value
        for field in fields(sizes)
        if field.name in _HOST_KEYS and (value := getattr(sizes, field.name)) not in (None, "")
    }
    totals = {"VCPU": sizes.vcpus, "MEMORY_MB": sizes.memory_mb, "DISK_GB": sizes.disk_gb}
    if resized := {name for name, total in totals.items() if total is not None}:
        # Placement's limits on one server went with the old size, and would hold a larger server on the host.
        given |= {"provider_id": None, "units": {n: units for n, units in host.units.items() if n not in resized}}
    if resized - {"DISK_GB"}:  # nothing says how the new size is spread over the nodes
        given["numa_nodes"] = ()
    if given.get("cpu_model", host.cpu_model) != host.cpu_model:
        given["hypervisor_cpu"] = None
    if sizes.disk_gb is not None or sizes.disk_allocation_ratio is not None:
        if sizes.disk_gb is None and "DISK_GB" not in host.resources:
            raise InputError(f"changes: {key}: {host.name} has no disk of its own for that ratio. Set disk_gb.")
        disk = host.resources.get("DISK_GB", Inventory(total=0))
        total = disk.total if sizes.disk_gb is None else sizes.disk_gb
        ratio = disk.allocation_ratio if sizes.disk_allocation_ratio is None else sizes.disk_allocation_ratio
        given["resources"] = {**host.resources, "DISK_GB": replace(disk, total=total, allocation_ratio=ratio)}
    return replace(host, **given)


def _with_hosts(snapshot: Snapshot, addition: Addition, key: str) -> Snapshot:
    hosts, names, like = {host.name: host for host in snapshot.hosts}, addition.names, addition.like
    if taken := hosts.keys() & names:
        raise InputError(f"changes: {key}.name: there is a host {min(taken)!r} already. Choose another name.")
    _check_known([like], hosts, f"{key}.like")
    _check_known([addition.cpu_model], {each.id for each in snapshot.cpu_models}, f"{key}.cpu_model")
    _check_known(addition.aggregates or (), {each.name for each in snapshot.aggregates}, f"{key}.aggregates")
    blank = _unused(hosts[like]) if like else Host(name=addition.name, vcpus=0, memory_mb=0)
    model = _resized(blank, addition, key)

    def joins(aggregate: Aggregate) -> bool:
        return like in aggregate.hosts if addition.aggregates is None else aggregate.name in addition.aggregates

    return replace(
        snapshot,
        hosts=(*snapshot.hosts, *(replace(model, name=name) for name in names)),
        aggregates=tuple(replace(a, hosts=(*a.hosts, *names)) if joins(a) else a for a in snapshot.aggregates),
        shared_pools=tuple(
            replace(p, hosts=(*p.hosts, *names)) if like in p.hosts else p for p in snapshot.shared_pools
        ),
    )


def _check_known(values: Iterable[str | None], known: Collection[str], key: str) -> None:
    for value in values:
        if value and value not in known:
            raise InputError(f"changes: {key}: the snapshot has no {value!r}. {suggest(value, known)}")


def _unused(host: Host) -> Host:
    """The same hardware, empty and in service. Its address stands for the subnet, which hints can ask for."""
    return replace(
        host,
        enabled=True,
        up=True,
        removed=False,
        unlisted_vcpus=0,
        unlisted_memory_mb=0,
        unlisted_servers=0,
        hypervisor_hostname=None,
        inventory_name=None,
        provider_id=None,
        resources={name: replace(each, unlisted=0) for name, each in host.resources.items()},
        children=tuple(replace(each, used={}) for each in host.children),
        traits=tuple(trait for trait in host.traits if trait != DISABLED_TRAIT),
    )


def _as_what_if(snapshot: Snapshot) -> Snapshot:
    if not (cloud := snapshot.cloud):
        # With an identity, a snapshot that names no project is taken to come from a Keystone that would not list them.
        projects = {server.project_id: server.project_id for server in snapshot.servers if server.project_id}
        return replace(snapshot, cloud=CloudIdentity(id=WHAT_IF), project_names=snapshot.project_names or projects)
    if cloud.id == WHAT_IF:
        return snapshot
    return replace(snapshot, cloud=replace(cloud, id=WHAT_IF, name=f"a what-if of {cloud.name or cloud.id}"))
