"""Ranks the hosts for one server after another, by the filters and costs that a plan obeys."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._checking.replay import Replay
from ..._checking.violations import partner_sets
from ..._model.new_servers import HostRequest
from ..._model.plan import RefusalKind
from ..._model.policy import Policy
from ..._model.ranking import RankedHost, Ranking, RefusedHosts
from ..._model.snapshot import Server, Snapshot
from ..._policy.context import NOWHERE, Context, Refusal
from ..._policy.costs.definition import MoveCost
from ..._policy.costs.weighting import costs_of
from ..._policy.pins import pins
from ..._policy.plugins import with_verdicts
from ..._policy.pools import least_gain
from ..._policy.restarts import RestartSearch
from ..cost_sheet import CostSheet
from ..goals.registry import goal_of
from .requests import requested_servers

_MOST_FAILOVER_TRIALS = 20
_FAILOVER: tuple[str, RefusalKind] = "failover", "not_allowed"


def rank_hosts(snapshot: Snapshot, policy: Policy, requests: Sequence[HostRequest], shown: int) -> list[Ranking]:
    """At most `shown` hosts are listed in a table or under a filter."""
    snapshot, servers = requested_servers(snapshot, requests)
    new = tuple(server for server in servers if server.host == NOWHERE.name)
    ranker = _Ranker(with_verdicts(Context(snapshot, policy, planning=True, unplaced=new), servers), shown)
    return [ranker.place(server) for server in servers]


class _Ranker:
    def __init__(self, context: Context, shown: int) -> None:
        self.context, self.shown = context, shown
        self.cloud, self.sheet, self.least_gain = Replay(context), CostSheet(context), least_gain(context)
        self.packs = goal_of(context).empties_hosts
        self.stranded = self._stranded()

    def place(self, server: Server) -> Ranking:
        """Leaves the server on its best host, for those that follow to see."""
        home = self.cloud.host_of.get(server.id)
        ranking = Ranking(name=server.name, id=home and server.id, current_host=home, host=None)
        if home and (held := pins(self.context, server)):
            return replace(self._on(ranking, home), reason=f"It must stay: {held[0].reason}.")
        if home:
            self._count(server, home, -1)
        refused: dict[tuple[str, RefusalKind], dict[str, str]] = defaultdict(dict)
        table = []
        companions = list(self._companions(server))
        for host in sorted(self.context.hosts):
            for code, reason, kind, *_ in (refusals := list(self._refusals(server, host, companions))):
                refused[code, kind].setdefault(host, reason)
            table += [] if refusals else [self._row(server, host, home)]
        table.sort(key=self._turn)
        while table and not self._keeps_headroom(server, table[0].name, len(refused[_FAILOVER])):
            name = table.pop(0).name
            refused[_FAILOVER][name] = f"{name} was not found to leave enough failover head-room"
        ranking = replace(ranking, hosts=tuple(table[: self.shown]), refused=self._by_filter(refused))
        if chosen := table[0].name if table else home:
            self._count(server, chosen, 1)
            self.cloud.host_of[server.id] = chosen
        return self._on(ranking, table[0].name) if table else replace(ranking, reason="No host passes every filter.")

    def _on(self, ranking: Ranking, name: str) -> Ranking:
        host = self.context.hosts[name]
        return replace(ranking, host=name, zone=host.zone, hypervisor_hostname=host.hypervisor_hostname)

    def _count(self, server: Server, host: str, sign: int) -> None:
        (self.cloud.charge if sign > 0 else self.cloud.release)(server, host)
        self.sheet.count(server, host, sign)

    def _companions(self, server: Server) -> Iterator[tuple[str, str, set[str]]]:
        """For each rule or group that ties the server to others: a code, its name, and their hosts."""
        where = self.cloud.host_of
        for left, right, rule in partner_sets(self.cloud, self.context.everyone):
            partners = [*(right if server in left else ()), *(left if server in right else ())]
            if hosts := {where[each.id] for each in partners if each is not server and each.id in where}:
                yield "always_with", f"the rule '{rule.label}'", hosts
        for group in self.context.groups_of.get(server.id, ()):
            hosts = {where[each] for each in group.members if each != server.id and each in where}
            if group.policy == "affinity" and hosts:
                yield "affinity_group", f"the affinity group {group.name}", hosts

    def _refusals(self, server: Server, host: str, companions: list[tuple[str, str, set[str]]]) -> Iterator[Refusal]:
        yield from self.cloud.refusals(server, host)
        # A plan may move a member within a crowded domain, but no rebalance would leave it there.
        for (rule, _, domain_of, *_), _ in self.cloud.full_domains(server, host):
            yield Refusal("spread", f"{host} is in {domain_of[host]}, which is full by the rule '{rule.label}'")
        for code, tie, hosts in companions:
            if host not in hosts:
                yield Refusal(code, f"{host} holds no server that {tie} ties it to")

    def _row(self, server: Server, host: str, home: str | None) -> RankedHost:
        without = self.sheet.weighted()
        self.sheet.count(server, host, 1)
        costs: dict[str, float] = defaultdict(float)
        for each, old, new in zip(self.sheet.costs, without, self.sheet.weighted(), strict=True):
            costs[each.name] += new - old
        self.sheet.count(server, host, -1)
        if home:
            prices = {each.name: each.factor * each.shape.price(server) for each in costs_of(self.context, MoveCost)}
            prices["min_gain"] = max(0.0, self.least_gain - sum(prices.values()))
            costs |= {name: price * (host != home) for name, price in prices.items() if price}
        return RankedHost(
            name=host,
            cost=round(sum(costs.values()), 3) + 0.0,
            costs={name: round(cost, 3) + 0.0 for name, cost in costs.items()},
            soft_group_breaches=self._soft_group_breaches(server, host),
            was_empty=not self.cloud.servers_on[host],
        )

    def _soft_group_breaches(self, server: Server, host: str) -> int:
        counts: Counter[str] = Counter()
        for group in self.context.groups_of.get(server.id, ()):
            peers = [self.cloud.host_of[m] for m in group.members if m != server.id and m in self.cloud.host_of]
            counts[group.policy] += sum((each == host) != (group.policy == "soft-affinity") for each in peers)
        return counts["soft-affinity"] + counts["soft-anti-affinity"]

    def _turn(self, row: RankedHost) -> tuple[int, bool, float, int]:
        """Among equals comes the host with most room, or where hosts are being emptied, the one with least."""
        packs, free = self.packs, self.cloud.free_memory_mb(row.name)
        return row.soft_group_breaches, packs and row.was_empty, row.cost, free if packs else -free

    def _stranded(self) -> int:
        return (
            RestartSearch(self.context, self.cloud.servers_on, self.cloud.numa_shares).count_stranded()
            if self.context.policy.failover
            else 0
        )

    def _keeps_headroom(self, server: Server, host: str, trials: int) -> bool:
        """If so, the host is the one chosen, and the next server is judged from there."""
        if trials >= _MOST_FAILOVER_TRIALS:
            return False
        home = self.cloud.host_of.get(server.id)
        self.cloud.charge(server, host)
        self.cloud.host_of[server.id] = host
        stranded = self._stranded()
        keeps, self.stranded = stranded <= self.stranded, min(stranded, self.stranded)
        self.cloud.release(server, host)
        del self.cloud.host_of[server.id]
        self.cloud.host_of |= {server.id: home} if home else {}
        return keeps

    def _by_filter(self, refused: dict[tuple[str, RefusalKind], dict[str, str]]) -> tuple[RefusedHosts, ...]:
        return tuple(
            RefusedHosts(
                filter=code,
                kind=kind,
                count=len(hosts),
                hosts=tuple(hosts)[: self.shown],
                example=next(iter(hosts.values())),
            )
            for (code, kind), hosts in sorted(refused.items(), key=lambda each: (-len(each[1]), each[0]))
            if hosts
        )
