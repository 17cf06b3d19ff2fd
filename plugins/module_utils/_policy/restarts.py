"""Searches for hosts on which the servers of a failed host could restart. The checker trusts none of its answers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from .._model.snapshot import Server
from .context import Context
from .filters.masks import FilterMasks

_MOST_TRIES = 2_000  # of a server on a host, for one failure, once the first attempt has failed
_SLOTS = "servers"  # what max_instances_per_host limits


class Restart(NamedTuple):
    placed: list[tuple[Server, str]]  # in the order in which they start
    stranded: list[Server]


def largest_first(servers: Collection[Server]) -> list[Server]:
    return sorted(servers, key=lambda server: (-server.memory_mb, -server.vcpus, server.id))


class RestartSearch:
    """For the servers as `servers_on` places them now. Hosts in `off` are powered off."""

    def __init__(self, context: Context, servers_on: Mapping[str, Mapping[str, Server]]) -> None:
        self._context, self._servers_on, self._masks = context, servers_on, context.shared(FilterMasks)
        self._free = cache(self._free_at_first)
        self._arrived: dict[str, list[Server]] = defaultdict(list)
        self._tries = 0
        self._refuges: dict[str | None, list[str]] = defaultdict(list)
        for name in sorted(context.hosts, key=lambda name: (-self._free_memory_mb(name), name)):
            if (host := context.hosts[name]).enabled and host.up and name not in context.drained:
                self._refuges[host.zone].append(name)

    def exposed(self, off: Collection[str] = ()) -> Iterator[tuple[str, list[Server]]]:
        """Each host in scope whose failure would strand servers, with those servers."""
        for host in sorted(self._context.in_scope):
            if self._context.hosts[host].up and (servers := self.restart(host, off).stranded):
                yield host, servers

    def count_stranded(self, off: Collection[str] = ()) -> int:
        return sum(len(servers) for _, servers in self.exposed(off))

    def restart(self, failed: str, off: Collection[str] = ()) -> Restart:
        found = Restart([], [])
        for server in largest_first(self._servers_on[failed].values()):
            if host := next(self._hosts_for(server, failed, off), None):
                self._arrive(server, host)
                found.placed.append((server, host))
            else:
                found.stranded.append(server)
        for _, host in found.placed:
            self._leave(host)
        self._tries = 0
        if found.stranded and all(next(self._hosts_for(server, failed, off), None) for server in found.stranded):
            return self._backtrack([*found.stranded, *(server for server, _ in found.placed)], failed, off) or found
        return found

    def could_be_cleared_for(self, server: Server, failed: str) -> list[str]:
        """The hosts that lack only room, or hold a server that never_with keeps from it. The roomiest come first."""
        passed, hosts = self._passed(server, failed), self._refuges[self._context.hosts[failed].zone]
        return [host for host in hosts if passed & self._masks.bit[host] and not self._nova_parts(server, host)]

    def _backtrack(self, servers: list[Server], failed: str, off: Collection[str]) -> Restart | None:
        """Within a limit, so a failure to find a way does not prove that there is none."""
        ways, taken = [self._hosts_for(servers[0], failed, off)], list[str]()
        while ways and len(taken) < len(servers) and self._tries < _MOST_TRIES:
            if host := next(ways[-1], None):
                self._arrive(servers[len(taken)], host)
                taken.append(host)
                ways += [self._hosts_for(server, failed, off) for server in servers[len(taken) :][:1]]
            else:
                ways.pop()
                if taken:
                    self._leave(taken.pop())
        for host in taken:
            self._leave(host)
        return Restart(list(zip(servers, taken, strict=True)), []) if len(taken) == len(servers) else None

    def _hosts_for(self, server: Server, failed: str, off: Collection[str]) -> Iterator[str]:
        passed, demand = self._passed(server, failed), _demand(server)
        for host in self._refuges[self._context.hosts[failed].zone]:
            if host in off:
                continue
            self._tries += 1
            free = self._free(host)
            if server.memory_mb > free["MEMORY_MB"] or not passed & self._masks.bit[host]:
                continue
            fits = all(amount <= free.get(name, amount) for name, amount in demand)
            if fits and not self._nova_parts(server, host) and not self._has_foe(server, host):
                yield host

    def _passed(self, server: Server, failed: str) -> int:
        masks = self._masks
        needs = masks.needs(server, self._context.hosts[failed])
        return masks.open_to(needs, lambda each: each.at_restart) & ~masks.bit[failed]

    def _present(self, host: str) -> list[str]:
        return [*self._servers_on[host], *(server.id for server in self._arrived[host])]

    def _nova_parts(self, server: Server, host: str) -> bool:
        """Whether a different_host hint or an anti-affinity group keeps the server from those on the host."""
        groups = [each for each in self._context.groups_of.get(server.id, ()) if each.policy == "anti-affinity"]
        if not (groups or server.scheduler_hints):
            return False
        present = set(self._present(host))
        shunned = any(other.id in present for other in self._context.hinted(server, "different_host"))
        return shunned or any(len(present.intersection(each.members)) >= each.max_server_per_host for each in groups)

    def _has_foe(self, server: Server, host: str) -> bool:
        relations, profile_of = self._context.relations, self._context.profile_of
        others = self._present(host) if any(relations.profiles[own := profile_of[server.id]]) else ()
        return any(relations.between(own, profile_of[other], "never_with") for other in others)

    def _arrive(self, server: Server, host: str) -> None:
        self._arrived[host].append(server)
        self._take(server, host, 1)

    def _leave(self, host: str) -> None:
        self._take(self._arrived[host].pop(), host, -1)

    def _take(self, server: Server, host: str, sign: int) -> None:
        """What the server holds in a shared pool, it holds already."""
        free = self._free(host)
        for name, amount in _demand(server):
            if name in free and (host, name) not in self._context.pool_of:
                free[name] -= sign * amount

    def _free_memory_mb(self, name: str) -> int:
        host, used = self._context.hosts[name], sum([server.memory_mb for server in self._servers_on[name].values()])
        return host.memory_capacity_mb - host.unlisted_memory_mb - self._context.policy.headroom_mb - used

    def _free_at_first(self, name: str) -> dict[str, int]:
        """A resource that is left out has no limit here."""
        host, servers = self._context.hosts[name], self._servers_on[name].values()
        free = {
            resource: own.capacity - own.unlisted - sum(server.resources.get(resource, 0) for server in servers)
            for resource, own in host.resources.items()
        }
        for pool in self._context.snapshot.shared_pools:
            if self._context.pool_of.get((name, pool.resource_class)) is pool:
                held = self._held_in_pools[pool.name, pool.resource_class]
                free[pool.resource_class] = pool.inventory.capacity - pool.inventory.unlisted - held
        if (limit := self._context.instance_limit(host)) is not None:
            free[_SLOTS] = limit - host.unlisted_servers - len(servers)
        free["VCPU"] = host.vcpu_capacity - host.unlisted_vcpus - sum(server.vcpus for server in servers)
        return free | {"MEMORY_MB": self._free_memory_mb(name)}

    @cached_property
    def _held_in_pools(self) -> Counter[tuple[str, str]]:
        held: Counter[tuple[str, str]] = Counter()
        for (host, resource), pool in self._context.pool_of.items():
            held[pool.name, resource] += sum(s.resources.get(resource, 0) for s in self._servers_on[host].values())
        return held


def _demand(server: Server) -> list[tuple[str, int]]:
    others = (each for each in server.resources.items() if each[1])
    return [("VCPU", server.vcpus), ("MEMORY_MB", server.memory_mb), (_SLOTS, 1), *others]
