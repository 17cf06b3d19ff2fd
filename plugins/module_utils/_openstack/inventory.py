"""Matches the results of hypervisor_facts to Nova's hosts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any

from .._model.errors import InputError, abridge
from .._model.host_config import WHY_NO_NODES, HostConfig, NoNodes, SchedulerConfig
from .._model.hypervisors import GuestFacts, HostFacts, Hypervisors
from .._model.numa import MAX_NODES, GuestNode, NumaNode
from .._model.reading.records import Amount, AtMostItems, Invalid, read_record
from .._model.scheduling import CpuModel
from .._model.snapshot import Host, Snapshot
from .connection import Cloud
from .fingerprints import fingerprint
from .overlay import Overlay

_ZED = (2, 93)  # from which Nova spreads guests over the nodes by default
_LONGEST_REASON = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class _Cpu:
    model: str | None = None
    named: bool = False
    features: tuple[str, ...]
    guest_models: tuple[str, ...] = ()

    def record(self) -> CpuModel:
        model = self.model if self.named else None
        key = fingerprint([model, self.features, self.guest_models])
        return CpuModel(id=key, model=model, features=self.features, guest_models=self.guest_models)


@dataclass(frozen=True, slots=True, kw_only=True)
class _Guest:
    id: str
    cpu: Amount | None = None
    numa_nodes: Annotated[tuple[GuestNode, ...], AtMostItems(MAX_NODES)] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class _Compute:
    service_host: str
    hypervisor_hostname: str | None = None
    config: HostConfig
    cpu_dedicated_set: tuple[Amount, ...] = ()
    cpu_shared_set: tuple[Amount, ...] = ()
    numa_nodes: Annotated[tuple[NumaNode, ...], AtMostItems(MAX_NODES)] = ()
    numa_packing: bool | None = None
    pci_devices: bool = False
    no_numa_nodes: NoNodes | None = None
    cpu: _Cpu | None = None
    guest_cpus: tuple[_Cpu, ...] = ()
    guests: tuple[_Guest, ...] = ()
    problems: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if any(guest.cpu is not None and guest.cpu >= len(self.guest_cpus) for guest in self.guests):
            raise Invalid("a guest's cpu is not in guest_cpus. Pass the result as it is.", "guests")


@dataclass(frozen=True, slots=True, kw_only=True)
class _Reading:
    read_at: datetime
    boot_id: str | None = None
    compute: _Compute | None = None
    scheduler: SchedulerConfig | None = None


def match_inventory(hosts: Iterable[Host], names: Mapping[str, tuple[str, str | None]]) -> dict[str, str]:
    """The inventory host of each of Nova's. `names` has the service host and hypervisor name that each one reports.

    An inventory's own names prove nothing. Both names count for more than one, and of equal rivals none is taken.
    """
    by_name: dict[tuple[int, str | None], set[str]] = defaultdict(set)
    for name, reported in names.items():
        for key in enumerate(reported):
            by_name[key].add(name)
    claims = defaultdict(list)
    for host in hosts:
        service = by_name[0, host.name]
        hypervisor = by_name[1, host.hypervisor_hostname] if host.hypervisor_hostname else set()
        if len(best := (service & hypervisor) or (service | hypervisor)) == 1:
            claims[min(best)].append(host.name)
    return {claimants[0]: name for name, claimants in claims.items() if len(claimants) == 1}


class Inventory:
    def __init__(self, results: Mapping[str, Any], warn: Callable[[str], None]) -> None:
        """`results` has what the task registered on each inventory host, whether it succeeded or not."""
        self._warn, self._readings = warn, dict[str, _Reading]()
        failures = defaultdict(list)
        for name, result in results.items():
            try:
                self._readings[name] = _reading(result)
            except InputError as error:
                failures[" ".join(str(error).split())[:_LONGEST_REASON]].append(name)
        machines: dict[tuple[str, str], tuple[str, _Compute]] = {}  # of a machine's names, the first counts
        for name, each in self._readings.items():
            if each.compute:
                machines.setdefault((each.boot_id or name, each.compute.service_host), (name, each.compute))
        self._computes = dict(machines.values())
        for reason, names in failures.items():
            warn(f"Could not read {abridge(names, 20)}: {reason}")

    def added_to(self, cloud: Cloud, snapshot: Snapshot, changed_at: Mapping[str, datetime]) -> Snapshot:
        reported = {name: (each.service_host, each.hypervisor_hostname) for name, each in self._computes.items()}
        name_of = match_inventory(snapshot.hosts, reported)
        read_at = {host: self._readings[name].read_at for host, name in name_of.items()}
        overlay = Overlay(self._facts(snapshot, name_of), read_at, warn=self._warn)
        snapshot = overlay.added_to(cloud, snapshot, changed_at)
        for warning in self._warnings(snapshot, name_of):
            self._warn(warning)
        hosts = (replace(host, inventory_name=name_of.get(host.name)) for host in snapshot.hosts)
        return replace(snapshot, hosts=tuple(hosts))

    def _facts(self, snapshot: Snapshot, name_of: Mapping[str, str]) -> Hypervisors:
        is_old = tuple(map(int, (snapshot.compute_api_version or "0.0").split("."))) < _ZED
        hosts, guests, cpus = list[HostFacts](), list[GuestFacts](), dict[str, CpuModel]()
        for host, name in name_of.items():
            read = self._computes[name]
            own, of_guests = read.cpu and read.cpu.record(), [each.record() for each in read.guest_cpus]
            cpus |= {each.id: each for each in (own, *of_guests) if each}
            why = read.no_numa_nodes or ("packing_unknown" if is_old and read.numa_packing is None else None)
            hosts.append(
                HostFacts(
                    hosts=(host,),
                    config=read.config,
                    hypervisor_cpu=own.id if own else None,
                    numa_nodes=() if why else read.numa_nodes,
                    numa_packing=bool(read.numa_packing),
                    pci_devices=read.pci_devices,
                    no_numa_nodes=why,
                )
            )
            for guest in read.guests:
                cpu = None if guest.cpu is None else of_guests[guest.cpu].id
                guests.append(GuestFacts(id=guest.id, host=host, cpu_model=cpu, numa_nodes=guest.numa_nodes))
        return Hypervisors(
            scheduler=self._scheduler(), hosts=tuple(hosts), servers=tuple(guests), cpu_models=tuple(cpus.values())
        )

    def _scheduler(self) -> SchedulerConfig | None:
        """Any scheduler may get a request, so settings in which they differ are of no use."""
        found = {
            name: replace(read, enabled_filters=tuple(sorted(read.enabled_filters)))
            for name, each in self._readings.items()
            if (read := each.scheduler)
        }
        if len(set(found.values())) > 1:
            self._warn(f"The schedulers on {abridge(found)} differ in their filters, so none is used. Make them alike.")
            return None
        return next(iter(found.values()), None)

    def _warnings(self, snapshot: Snapshot, name_of: Mapping[str, str]) -> Iterator[str]:
        if unmatched := sorted(self._computes.keys() - name_of.values()):
            yield f"The inventory's {abridge(unmatched, 20)} matched no host of Nova's, or not just one."
        if unread := [host.name for host in snapshot.hosts if host.name not in name_of]:
            yield f"Nova's hosts {abridge(unread, 20)} were not read, so only what the API shows of them is used."
        hosts_with = defaultdict(list)
        for host in snapshot.hosts:
            for problem in self._computes[name_of[host.name]].problems if host.name in name_of else ():
                hosts_with[problem].append(host.name)
            if host.no_numa_nodes not in (None, "libvirt_unread"):
                hosts_with[f"NUMA nodes are not used, because {WHY_NO_NODES[host.no_numa_nodes]}."].append(host.name)
        yield from (f"On {abridge(names, 20)}: {problem}" for problem, names in hosts_with.items())


def _reading(result: object) -> _Reading:
    given = result if isinstance(result, Mapping) else {}
    facts = given.get("ansible_facts")
    if isinstance(facts, Mapping) and "evenkeel_hypervisor" in facts:
        return read_record(_Reading, facts["evenkeel_hypervisor"], "evenkeel_hypervisor")
    raise InputError(str(given.get("msg") or "hypervisor_facts has not run there. Check --limit."))
