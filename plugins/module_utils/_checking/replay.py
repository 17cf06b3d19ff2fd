"""A cloud on which moves are tried one by one, in plain Python that shares no arithmetic with the search."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Set
from copy import copy, deepcopy

from .._model.numa import SMALL_PAGE_KB
from .._model.plan import HostLoad, Move
from .._model.rules import Rule, RuleKind
from .._model.snapshot import Host, Server, ServerGroup
from .._policy.balancers import ceilings_of
from .._policy.ceilings import Ceiling
from .._policy.context import NOWHERE, Context, Refusal, moves_cold
from .._policy.filters.masks import FilterMasks
from .._policy.numa.guests import Shares, guest_of, shares_at_start, small_memory, small_memory_of
from .._policy.pins import pins
from .._policy.rules.spread_groups import SpreadGroup
from .._policy.spreads import DomainLimit, spread_limits
from .numa import claim


class Replay:
    """Between `start` and `finish` a server counts on both hosts, as it does in Placement."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.host_of = {server.id: server.host for server in context.snapshot.servers}
        self.servers_on: dict[str, dict[str, Server]] = {name: {} for name in context.hosts}
        self.profile_of = context.profile_of
        self._vcpus = Counter({host.name: host.unlisted_vcpus for host in context.snapshot.hosts})
        self._memory_mb = Counter({host.name: host.unlisted_memory_mb for host in context.snapshot.hosts})
        self._others: Counter[Hashable] = Counter()  # by store, and by host and ceiling
        self.ceilings = context.shared(ceilings_of)
        self._spreads_of = context.rulebook.hard_spreads_of
        self._in_domain: dict[tuple[int, str | None], Counter[str]] = defaultdict(Counter)
        self.numa_shares: dict[str, Shares] = {host: {} for host in context.shared(shares_at_start)}
        self._small_memory = context.shared(small_memory)
        for server in context.snapshot.servers:
            self.charge(server, server.host)

    def copy(self) -> Replay:
        twin = copy(self)
        twin.host_of, twin.servers_on = dict(self.host_of), {h: dict(each) for h, each in self.servers_on.items()}
        twin._vcpus, twin._memory_mb, twin._others = self._vcpus.copy(), self._memory_mb.copy(), self._others.copy()
        twin.numa_shares = {host: dict(each) for host, each in self.numa_shares.items()}
        twin._in_domain = deepcopy(self._in_domain)
        return twin

    def load(self, host: str) -> HostLoad:
        return HostLoad(servers=len(self.servers_on[host]), vcpus=self._vcpus[host], memory_mb=self._memory_mb[host])

    def balanced_load(self, host: str) -> HostLoad:
        """The part of the load that the policy wants even."""
        load, servers = self.load(host), self.servers_on[host].values()
        stopped = [] if self.context.policy.balance_stopped else [each for each in servers if each.is_stopped]
        return HostLoad(
            servers=load.servers - len(stopped),
            vcpus=load.vcpus - sum(each.vcpus for each in stopped),
            memory_mb=load.memory_mb - sum(each.memory_mb for each in stopped),
        )

    def free_vcpus(self, host: str) -> int:
        return self.context.hosts[host].vcpu_capacity - self._vcpus[host]

    def free_memory_mb(self, host: str) -> int:
        return self.context.hosts[host].memory_capacity_mb - self.context.policy.headroom_mb - self._memory_mb[host]

    def free(self, host: str, resource: str) -> int | None:
        """Of a class other than VCPU and MEMORY_MB, on the host or in its shared pool. None if it has no inventory."""
        pool = self.context.pool_of.get((host, resource))
        inventory = pool.inventory if pool else self.context.hosts[host].resources.get(resource)
        if inventory is None:
            return None
        return inventory.capacity - inventory.unlisted - self._others[self._store(host, resource)]

    def free_small_memory_mb(self, host: str) -> int | None:
        """None if the host is not known to have huge pages."""
        return self._small_memory[host] - self._others[host, SMALL_PAGE_KB] if host in self._small_memory else None

    def lacks_nodes(self, server: Server, host: str) -> bool:
        guest = guest_of(self.context, server) if host in self.numa_shares else None
        return bool(guest and not claim(self.context.hosts[host], self.numa_shares[host], guest))

    def overloads(self, host: str) -> Iterator[tuple[str, int]]:
        """Each of the host's own resources that is over its limit, and by how much."""
        free = {"vCPUs": self.free_vcpus(host), "MB of memory": self.free_memory_mb(host)}
        free |= {resource: self.free(host, resource) or 0 for resource in self.context.hosts[host].resources}
        return ((resource, -amount) for resource, amount in free.items() if amount < 0)

    def foes(self, server: Server, host: str) -> Iterator[tuple[Server, Rule]]:
        """The servers on a host that never_with keeps from this one."""
        return self._related(server, host, "never_with")

    def partners(self, server: Server, host: str) -> Iterator[tuple[Server, Rule]]:
        """The servers on a host that always_with ties to this one."""
        return self._related(server, host, "always_with")

    def _related(self, server: Server, host: str, kind: RuleKind) -> Iterator[tuple[Server, Rule]]:
        relations, profile = self.context.relations, self.profile_of[server.id]
        if any(relations.profiles[profile]):
            for other in self.servers_on[host].values():
                if other is not server and (rule := relations.between(profile, self.profile_of[other.id], kind)):
                    yield other, rule

    def full_groups(self, server: Server, host: str) -> Iterator[ServerGroup]:
        """The server's anti-affinity groups whose other members use up the host's allowance."""
        for group in self.context.groups_of.get(server.id, ()):
            if group.policy == "anti-affinity" and len(self.peers(server, group, host)) >= group.max_server_per_host:
                yield group

    def peers(self, server: Server, group: ServerGroup, host: str) -> Set[str]:
        """The ids of the group's other members on the host."""
        return (self.servers_on[host].keys() & self.context.members_of[group.id]) - {server.id}

    def full_domains(self, server: Server, host: str) -> Iterator[tuple[SpreadGroup, int]]:
        """The server's hard spread rules whose other members use up the limit of the host's domain, with the limit."""
        for group, limit, others in self._spreads(server, host):
            if others >= limit.most:
                yield group, limit.most

    def needing_domains(self, server: Server, host: str) -> Iterator[SpreadGroup]:
        """The server's hard spread rules by which the host's domain has too few without it."""
        return (group for group, limit, others in self._spreads(server, host) if others < limit.least)

    def on_host(self, group: SpreadGroup, host: str) -> int:
        return sum(count for member, count in group.members.items() if member in self.servers_on[host])

    def in_domain(self, place: int, domain: str) -> int:
        return sum(map(self.context.rulebook.spreads[place].members.__getitem__, self._in_domain[place, domain]))

    def _spreads(self, server: Server, host: str) -> Iterator[tuple[SpreadGroup, DomainLimit, int]]:
        """With what the domain counts if the server is in it, less one."""
        for place in self._spreads_of.get(server.id, ()):
            if domain := (group := self.context.rulebook.spreads[place]).domain_of.get(host):
                own = group.members[server.id]
                with_it = self.in_domain(place, domain) + own * (server.id not in self._in_domain[place, domain])
                yield group, self.context.shared(spread_limits)[place][domain], with_it - 1

    def under_ceiling(self, ceiling: Ceiling, host: str) -> int:
        return ceiling.room(self.context.hosts[host]) - self._others[host, ceiling.code]

    def source_of(self, server: Server) -> Host:
        return self.context.hosts[self.host_of[server.id]] if server.id in self.host_of else NOWHERE

    def objections(self, move: Move) -> list[Refusal]:
        """Why the move is not safe now; empty if it is."""
        server = self.context.servers.get(move.server_id)
        if server is None:
            return [Refusal("server_missing", "no server on any host has this id")]
        if move.target not in self.context.hosts:
            return [Refusal("target_missing", f"no compute service has the host name {move.target}")]
        found = pins(self.context, server)
        if move.kind == "cold" and not moves_cold(self.context, server):
            found.append(Refusal("cold_move", "only drain_stopped moves a server cold, and only off a host to drain"))
        elif move.kind == "live" and moves_cold(self.context, server):
            found.append(Refusal("server_state", "it is SHUTOFF, and cannot move live"))
        if self.host_of[server.id] != move.source:
            found.append(Refusal("not_on_source", f"it is on {self.host_of[server.id]}, not on {move.source}"))
        if self.host_of[server.id] == move.target:
            return [*found, Refusal("already_on_target", f"it is already on {move.target}")]
        # A server that breaks a rule on hosts already breaks it no further by waiting on another such host.
        before, after = (self.context.rulebook.broken_on(server.id, h) for h in (self.host_of[server.id], move.target))
        waived = "host_rule" if before == after else None
        refusals = self.refusals(server, move.target)
        return [*found, *(each for each in refusals if not each.last_resort and each.code != waived)]

    def refusals(self, server: Server, target: str) -> Iterator[Refusal]:
        """Why a host other than its own would not take the server now."""
        context, source = self.context, self.source_of(server)
        for each, need in context.shared(FilterMasks).needs(server, source).pairs:
            if why := each.refuses(context, need, context.hosts[target]):
                yield Refusal(each.code, f"{target} {why}", each.kind, each.at_restart, each.last_resort)
        yield from self.shortages(server, target)
        yield from self.clashes(server, target)

    def shortages(self, server: Server, target: str) -> Iterator[Refusal]:
        def lacks(code: str, amount: str, free: int) -> Refusal:
            return Refusal(code, f"it needs {amount}, of which {target} has {max(free, 0)} free", "does_not_fit")

        if server.vcpus > (free := self.free_vcpus(target)):
            yield lacks("no_room_vcpus", f"{server.vcpus} vCPUs", free)
        if server.memory_mb > (free := self.free_memory_mb(target)):
            yield lacks("no_room_memory", f"{server.memory_mb} MB", free)
        for resource, amount in server.resources.items():
            if amount and (left := self.free(target, resource)) is not None and amount > left:
                yield lacks("no_room_resource", f"{amount} {resource}", left)
        if (left := self.free_small_memory_mb(target)) is not None and small_memory_of(self.context, server) > max(
            left, 0
        ):
            yield lacks("no_room_small_pages", f"{server.memory_mb} MB outside huge pages", left)
        if self.lacks_nodes(server, target):
            yield Refusal("no_room_numa", f"it fits no NUMA node of {target}", "does_not_fit")
        host = self.context.hosts[target]
        limit = self.context.instance_limit(host)
        if limit is not None and len(self.servers_on[target]) + host.unlisted_servers >= limit:
            yield Refusal("instance_count", f"{target} has reached max_instances_per_host ({limit})", "does_not_fit")
        for ceiling in self.ceilings:
            if ceiling.of_server(server) > self.under_ceiling(ceiling, target):
                yield Refusal(ceiling.code, f"{target} would be over {ceiling.name}", at_restart=False)

    def clashes(self, server: Server, target: str) -> Iterator[Refusal]:
        for other in self.context.hinted(server, "different_host") if server.scheduler_hints else ():
            if other.id in self.servers_on[target]:
                yield Refusal("different_host", f"{other.name} is on {target}, against its different_host hint")
        for group in self.full_groups(server, target):
            yield Refusal("anti_affinity", f"{target} can take no more of the anti-affinity group {group.name}")
        source = self.source_of(server).name
        for spread in self.needing_domains(server, source):
            if (domain := spread.domain_of[source]) != spread.domain_of.get(target):
                reason = f"{target} is outside {domain}, which would have too few by the rule '{spread.rule.label}'"
                yield Refusal("spread", reason, at_restart=False)
        for spread, _ in self.full_domains(server, target):
            if (domain := spread.domain_of[target]) != spread.domain_of.get(source):
                full = f"{target} is" if domain == target else f"{target} is in {domain}, which is"
                reason = f"{full} full by the rule '{spread.rule.label}'"
                yield Refusal("spread", reason, at_restart=False)
        for other, rule in self.foes(server, target):
            yield Refusal("never_with", f"{other.name} is on {target}, against the rule '{rule.label}'")
            break

    def start(self, move: Move) -> None:
        self.charge(self.context.servers[move.server_id], move.target, anew=True)

    def finish(self, move: Move) -> None:
        server, source = self.context.servers[move.server_id], self.host_of[move.server_id]
        self.release(server, source)
        self.host_of[server.id] = move.target

    def apply(self, move: Move) -> None:
        """Make the move at once, safe or not; one that names nothing real, or goes nowhere, has no effect."""
        if move.target in self.servers_on and self.host_of.get(move.server_id, move.target) != move.target:
            self.start(move)
            self.finish(move)

    def charge(self, server: Server, host: str, *, own_only: bool = False, anew: bool = False) -> None:
        """Count the server on a host, wherever else it is. `own_only` leaves shared pools out.

        On its host in the snapshot it gets the NUMA nodes that it has there, unless Nova is to choose `anew`.
        """
        if host in self.numa_shares and (guest := guest_of(self.context, server)):
            held, own = (
                self.numa_shares[host],
                None if anew else self.context.shared(shares_at_start)[host].get(server.id),
            )
            held[server.id] = own or claim(self.context.hosts[host], held, guest) or ()
        self.servers_on[host][server.id] = server
        self._count(server, host, 1, own_only)

    def release(self, server: Server, host: str, *, own_only: bool = False) -> None:
        del self.servers_on[host][server.id]
        if host in self.numa_shares:
            self.numa_shares[host].pop(server.id, None)
        self._count(server, host, -1, own_only)

    def _count(self, server: Server, host: str, sign: int, own_only: bool) -> None:
        self._vcpus[host] += sign * server.vcpus
        self._memory_mb[host] += sign * server.memory_mb
        for resource, amount in server.resources.items():
            if not (own_only and (host, resource) in self.context.pool_of):
                self._others[self._store(host, resource)] += sign * amount
        if host in self._small_memory:
            self._others[host, SMALL_PAGE_KB] += sign * small_memory_of(self.context, server)
        for ceiling in self.ceilings:
            self._others[host, ceiling.code] += sign * ceiling.of_server(server)
        for place in self._spreads_of.get(server.id, ()):
            present = self._in_domain[place, self.context.rulebook.spreads[place].domain_of.get(host)]
            present[server.id] += sign
            if not present[server.id]:
                del present[server.id]

    def _store(self, host: str, resource: str) -> Hashable:
        pool = self.context.pool_of.get((host, resource))
        return ("pool", pool.name, resource) if pool else (host, resource)
