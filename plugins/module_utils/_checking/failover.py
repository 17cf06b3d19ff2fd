"""Whether the servers of any one host could restart elsewhere in their zone, shown by finding a host for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from .._model.errors import abridge
from .._model.snapshot import Server
from .replay import Replay
from .violations import Violation, violations

# A restart needs no likeness to the failed host, and an emergency heeds neither the scope nor comfort.
_WAIVED = frozenset(
    [
        "target_out_of_scope",
        "hypervisor_version",
        "same_hypervisor_version",
        "cpu_compatibility",
        "shared_pool",
        "same_host",
        "plugin",
        "cpu_steal",
        "no_domain",
        "spread",
    ]
)
_BY_OTHERS = frozenset(["no_room_vcpus", "no_room_memory", "no_room_resource", "instance_count", "never_with"])
_MOST_TRIES = 2_000  # of a server on a host, for one failure, once the first attempt has failed


class Failures:
    """Of the cloud as it is now, with the hosts in `off` powered off."""

    def __init__(self, cloud: Replay, off: Collection[str] = ()) -> None:
        self.cloud, context = cloud, cloud.context
        self._waived = _WAIVED | {each.code for each in cloud.ceilings}
        self._refuges: dict[str | None, list[str]] = defaultdict(list)
        for name in sorted(context.hosts, key=lambda name: (-cloud.free_memory_mb(name), name)):
            if (host := context.hosts[name]).enabled and host.up and name not in off and name not in context.drained:
                self._refuges[host.zone].append(name)
        self._tries = 0

    def exposed(self) -> Iterator[tuple[str, list[Server]]]:
        """Each host in scope whose failure would strand servers, with those servers."""
        context = self.cloud.context
        for host in sorted(context.in_scope):
            if context.hosts[host].up and (servers := self.stranded(host)):
                yield host, servers

    def count_stranded(self) -> int:
        return sum(len(servers) for _, servers in self.exposed())

    def stranded(self, failed: str) -> list[Server]:
        cloud = self.cloud
        servers = sorted(cloud.servers_on[failed].values(), key=lambda s: (-s.memory_mb, -s.vcpus, s.id))
        placed: list[tuple[Server, str]] = []
        left = []
        for server in servers:
            if host := next(self._hosts_for(server, failed), None):
                cloud.charge(server, host, own_only=True)
                placed.append((server, host))
            else:
                left.append(server)
        for server, host in placed:
            cloud.release(server, host, own_only=True)
        self._tries = 0
        hopeful = left and all(next(self._hosts_for(server, failed), None) for server in left)
        return [] if hopeful and self._can_place([*left, *(server for server, _ in placed)], failed) else left

    def could_be_cleared_for(self, server: Server, failed: str) -> list[str]:
        """The hosts that only other servers keep it from, those with most room first."""
        cloud, passing = self.cloud, self._waived | _BY_OTHERS
        hosts = (host for host in self._refuges[cloud.context.hosts[failed].zone] if host != failed)
        return [host for host in hosts if all(each.code in passing for each in cloud.refusals(server, host))]

    def _can_place(self, servers: list[Server], failed: str) -> bool:
        """Backtracks, within a limit, so a failure to find a way does not prove that there is none."""
        ways, taken = [self._hosts_for(servers[0], failed)], list[str]()
        while ways and len(taken) < len(servers) and self._tries < _MOST_TRIES:
            if host := next(ways[-1], None):
                self.cloud.charge(servers[len(taken)], host, own_only=True)
                taken.append(host)
                ways += [self._hosts_for(server, failed) for server in servers[len(taken) :][:1]]
            else:
                ways.pop()
                if taken:
                    self.cloud.release(servers[len(taken) - 1], taken.pop(), own_only=True)
        for server, host in zip(servers, taken, strict=False):
            self.cloud.release(server, host, own_only=True)
        return len(taken) == len(servers)

    def _hosts_for(self, server: Server, failed: str) -> Iterator[str]:
        cloud = self.cloud
        for host in self._refuges[cloud.context.hosts[failed].zone]:
            self._tries += 1
            roomy = server.memory_mb <= cloud.free_memory_mb(host) and server.vcpus <= cloud.free_vcpus(host)
            if roomy and host != failed and all(each.code in self._waived for each in cloud.refusals(server, host)):
                yield host


def all_violations(cloud: Replay, off: Collection[str] = ()) -> list[Violation]:
    """With the lack of failover head-room, which no single move can be blamed for, if the policy asks for it."""
    found = violations(cloud)
    for host, servers in Failures(cloud, off).exposed() if cloud.context.policy.failover else ():
        reason = f"if {host} failed, no room was found in its zone for {abridge(s.name for s in servers)}"
        found.append(Violation("failover", host, tuple(server.id for server in servers), "", reason))
    return found
