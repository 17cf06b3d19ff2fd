"""How many members of a spread rule's group each domain may hold."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from .context import NOWHERE, Context
from .filters.masks import FilterMasks, HostSet
from .pins import pins
from .pools import is_lasting
from .rules.spread_groups import SpreadGroup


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

    @cache
    def alike(layout: int, most: int) -> dict[str, DomainLimit]:
        return dict.fromkeys(domains(layout, everywhere), DomainLimit(0, most))

    def limits(group: SpreadGroup) -> dict[str, DomainLimit]:
        most = group.rule.domains.max_per_domain if group.rule.domains else None
        if most and not group.cluster:
            return alike(id(group.domain_of), most)
        reaches = {member: reach(group, member) for member in group.members}
        if most:
            return alike(
                id(group.domain_of), most if _can_be_met(group, most, reaches) else sum(group.members.values())
            )
        # While a campaign runs, a control plane has one host fewer, or no host with one of its nodes could be emptied.
        out = context.to_service if group.cluster else frozenset()
        return _shared_out(group, domains(id(group.domain_of), everywhere), Counter(reaches.values()), out)

    everywhere = masks.set_of(context.hosts)
    return list(map(limits, context.rulebook.spreads))


def _can_be_met(group: SpreadGroup, most: int, reaches: Mapping[str, frozenset[str]]) -> bool:
    """False only if it is certain that some domain must have more than `most`."""
    total = sum(group.members.values())
    for reach in (each for each in set(reaches.values()) if 0 < len(each) < total):
        counts = [group.members[member] for member, other in reaches.items() if other and other <= reach]
        if sum(counts) > most * len(reach) or sum(2 * count > most for count in counts) > len(reach):
            return False
    return True


def _shared_out(
    group: SpreadGroup, domains: frozenset[str], reaches: Counter[frozenset[str]], out: frozenset[str]
) -> dict[str, DomainLimit]:
    """The members that can reach only some domains are shared out among those, less one if it may be `out`."""
    settings = group.rule.domains
    shares = {
        reach: sum(count for other, count in reaches.items() if other and other <= reach)
        / max(1, len(reach) - bool(reach & out))
        for reach in reaches
        if reach
    }
    elsewhere = DomainLimit(0, math.ceil(max(shares.values(), default=len(group.members))))
    limits = dict.fromkeys(domains, elsewhere)
    for domain in frozenset[str]().union(*shares):
        own = [share for reach, share in shares.items() if domain in reach]
        limits[domain] = DomainLimit(int(min(own)) if settings and settings.even else 0, math.ceil(max(own)))
    return limits
