"""How many members of a spread rule's group each domain may hold."""

from __future__ import annotations

import math
from collections import Counter
from functools import cache
from typing import NamedTuple

from .context import NOWHERE, Context
from .filters.masks import FilterMasks, HostSet
from .pins import pins
from .pools import is_lasting
from .rules.rulebook import SpreadGroup


class DomainLimit(NamedTuple):
    least: int
    most: int


def spread_limits(context: Context) -> list[dict[str, DomainLimit]]:
    """For each of the rulebook's spread groups, by domain. Take it from `Context.shared`."""
    masks, layouts = context.shared(FilterMasks), {id(g.domain_of): g.domain_of for g in context.rulebook.spreads}

    @cache
    def domains(layout: int, hosts: HostSet) -> frozenset[str]:
        return frozenset(filter(None, map(layouts[layout].get, masks.names(hosts))))

    def reach(group: SpreadGroup, member: str) -> frozenset[str]:
        """From where the plan began: a move can be one-way, and must not change the limits for the later ones."""
        server = context.servers[member]
        host = context.hosts.get(context.began_on.get(member, server.host), NOWHERE)
        if host is not NOWHERE and host.name not in context.in_scope:
            return domains(id(group.domain_of), masks.bit[host.name])
        hosts = masks.open_to(masks.needs(server, host), is_lasting)
        misplaced = hosts and context.rulebook.broken_on(member, host.name)
        must_leave = misplaced and (member in context.began_on or not pins(context, server))
        stays = host is not NOWHERE and context.takes_servers(host) and not must_leave
        return domains(id(group.domain_of), hosts | (masks.bit[host.name] if stays else 0))

    everywhere = masks.set_of(context.hosts)
    return [
        _limits(group, domains(id(group.domain_of), everywhere), Counter(reach(group, each) for each in group.members))
        for group in context.rulebook.spreads
    ]


def _limits(group: SpreadGroup, domains: frozenset[str], reaches: Counter[frozenset[str]]) -> dict[str, DomainLimit]:
    """The members that can reach only some domains are shared out among those."""
    settings = group.rule.domains
    if settings and settings.max_per_domain:
        return dict.fromkeys(domains, DomainLimit(0, settings.max_per_domain))
    shares = {
        reach: sum(count for other, count in reaches.items() if other and other <= reach) / len(reach)
        for reach in reaches
        if reach
    }
    elsewhere = DomainLimit(0, math.ceil(max(shares.values(), default=len(group.members))))
    limits = dict.fromkeys(domains, elsewhere)
    for domain in frozenset[str]().union(*shares):
        own = [share for reach, share in shares.items() if domain in reach]
        limits[domain] = DomainLimit(int(min(own)) if settings and settings.even else 0, math.ceil(max(own)))
    return limits
