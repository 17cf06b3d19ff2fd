"""Whether the rules say the same of two clouds whose hosts and servers are listed in the same order."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cache

from .._policy.budgets import project_limits
from .._policy.context import Context
from .._policy.filters.masks import FilterMasks
from .._policy.filters.needs import Needs
from .._policy.new_servers import nova_refusals, unplaced_server
from .._policy.pins import moves_only_for_drain, pins
from .._policy.spreads import spread_limits


def first_difference(one: Context, other: Context) -> str | None:
    for (subject, verdict), (_, other_verdict) in zip(_Decisions(one).all(), _Decisions(other).all(), strict=True):
        if verdict != other_verdict:
            return subject
    return None


class _Decisions:
    """All that rules decide, with places and first appearances instead of names."""

    def __init__(self, context: Context) -> None:
        self._context, self._hosts = context, context.snapshot.hosts
        self._place = {server.id: place for place, server in enumerate(context.everyone)}
        self._masks, self._numbers = context.shared(FilterMasks), dict[Hashable, int]()
        self._host_numbers = [self._masks.bit[host.name].bit_length() - 1 for host in self._hosts]

    def all(self) -> Iterator[tuple[str, object]]:
        yield from self._of_hosts()
        yield from self._of_servers()
        yield from self._of_new_servers()
        yield from self._of_rules()

    def _number(self, *key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _of_hosts(self) -> Iterator[tuple[str, object]]:
        context = self._context
        for host in self._hosts:
            position = self._number("class", self._masks.source_class(host)), self._number("zone", host.zone)
            state = host.name in context.in_scope, host.name in context.drained, context.instance_limit(host)
            yield f"the limits of the host {host.name}", (position, state)

    def _of_servers(self) -> Iterator[tuple[str, object]]:
        context, limits = self._context, project_limits(self._context)
        closed_to = cache(self._closed_to)
        for server in context.snapshot.servers:
            held = [each.code for each in pins(context, server)], moves_only_for_drain(context, server)
            yield f"whether the server {server.id} can move", held
            groups = [(self._number("group", g.id), g.policy) for g in context.groups_of.get(server.id, ())]
            shunned = [self._place[each.id] for each in context.hinted(server, "different_host")]
            project = self._number("project", server.project_id), limits.get(server.project_id)
            yield f"the groups, hints or project of the server {server.id}", (groups, shunned, project)
            needs = self._masks.needs(server, context.hosts[server.host])
            yield f"which hosts can take the server {server.id}", closed_to(needs)

    def _of_new_servers(self) -> Iterator[tuple[str, object]]:
        if space := self._context.policy.make_space:
            new = unplaced_server(self._context.snapshot, space, "make_space", "policy: make_space")
            refusals = nova_refusals(self._context, new)
            refused = [bool(refusals[host.name]) for host in self._hosts]
            yield "which hosts can take the servers of make_space", (new.vcpus, new.memory_mb, refused)

    def _closed_to(self, needs: Needs) -> dict[str, bytes]:
        """By filter: a flag for each host."""
        masks = self._masks
        closed = {each.code: masks.flags(hosts) for each, need in needs.pairs if (hosts := masks.closed_by(each, need))}
        return {code: bytes(map(flags.__getitem__, self._host_numbers)) for code, flags in closed.items()}

    def _of_rules(self) -> Iterator[tuple[str, object]]:
        rulebook = self._context.rulebook
        for number, (rule, *sides) in enumerate(rulebook.selections):
            selected = [[(p, self._number(number, captures)) for p, captures in side] for side in sides]
            yield f"the servers of the rule '{rule.label}'", (rule.kind, rule.weight, selected)
        for each in rulebook.host_rules:
            yield f"the hosts of the rule '{each.rule.label}'", [host.name in each.shunned for host in self._hosts]
        for number, group in enumerate({id(group.rule): group for group in rulebook.spreads}.values()):
            names = [group.domain_of.get(host.name) for host in self._hosts]
            yield f"the domains of the rule '{group.rule.label}'", [n and self._number(number, n) for n in names]
        yield (
            "the limits of the spread rules",
            sorted(sorted(each.values()) for each in self._context.shared(spread_limits)),
        )
