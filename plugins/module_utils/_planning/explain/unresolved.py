"""Says why each violation is left."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations

from ..._checking.violations import Violation
from ..._model.errors import abridge
from ..._model.plan import Move, Unresolved
from ..._model.snapshot import Server, ServerGroup
from ..._policy.budgets import budgets_of, project_limits
from ..._policy.context import Refusal
from ..._policy.pins import pinned_servers, pins
from ..._policy.remedies import remedy_for
from ..compile.blocks import Partition
from .nearest import Nearest, nearest_host
from .refusals import Refusals

MAX_ENTRIES = 10_000
_FAMILY_MEMBERS_COMPARED = 200
_SERVERS_ASKED = 50
_OF_GROUPS = ("spread", "soft_anti_affinity", "kubernetes_workload")


class UnresolvedViolations:
    """`refusals` is of the cloud as `moves` leave it."""

    def __init__(self, refusals: Refusals, moves: Sequence[Move]) -> None:
        self.refusals, self.cloud, self.context = refusals, refusals.cloud, refusals.context
        moved = [self.context.servers[move.server_id] for move in moves]
        self.budgets_left = [
            b._replace(limit=b.limit - sum(map(b.of_server, moved))) for b in budgets_of(self.context.policy)
        ]
        spent = Counter(server.project_id for server in moved)
        self.spent_projects = {each for each, limit in project_limits(self.context).items() if spent[each] >= limit}
        self.families = Partition()
        self.bond_of: dict[int, str] = {}
        for one, other, rule in self.context.relations.bonded_profiles():
            self.families.join(one, other)
            self.bond_of[one] = self.bond_of[other] = rule.label
        self.family_members: dict[object, list[Server]] = defaultdict(list)
        for server in self.context.snapshot.servers if self.bond_of else ():
            self.family_members[self._family(server)].append(server)
        self._strife: dict[object, str | None] = {}

    def entries(self, violations: Sequence[Violation]) -> Iterator[Unresolved]:
        yield from map(self._entry, violations[:MAX_ENTRIES])
        if len(violations) > MAX_ENTRIES:
            yield Unresolved(code="more", reason=f"{len(violations) - MAX_ENTRIES:,} more are not listed.")

    @cached_property
    def spent_limit(self) -> Refusal | None:
        """A limit that leaves no server a further move."""
        if not (self.budgets_left or self.spent_projects):
            return None
        pinned = self.context.shared(pinned_servers)
        servers = [each for each in self.context.snapshot.servers if each.id not in pinned]
        for budget in self.budgets_left if servers else ():
            if all(budget.of_server(server) > budget.limit for server in servers):
                return Refusal(budget.key, f"The plan has used up {budget.key}.")
        if servers and all(server.project_id in self.spent_projects for server in servers):
            return Refusal("project_limit", "The plan has used up the moves that each project is allowed.")
        return None

    def obstacle(self, resting: Mapping[str, Refusal]) -> Refusal:
        """The likely reason why a goal is not reached."""
        found = self.spent_limit or Refusal("no_safe_move", "No safe way was found.")
        gap = next((each for each in resting.values() if each.code == "min_gap"), None)
        return found._replace(reason=f"{found.reason} Servers are resting, as {gap.reason}.") if gap else found

    def _entry(self, violation: Violation) -> Unresolved:
        if violation.kind == "failover":
            code, why, *_ = self.spent_limit or Refusal("no_safe_move", "No safe way was found to make that room.")
            return Unresolved(code="failover", cause=code, reason=f"{violation.reason}. {why}", host=violation.host)
        involved = [self.context.servers[each] for each in violation.server_ids[:_SERVERS_ASKED]]
        involved = involved if violation.kind in _OF_GROUPS else involved[:2]
        present = self.cloud.servers_on.get(violation.host, {}).values()
        involved = involved or sorted(present, key=lambda s: (s.memory_mb, s.id))
        loose = [server for server in involved if not pins(self.context, server)]
        subject = next(iter(loose or involved), None)
        refused = self.refusals.counts(loose[0]) if loose else ()
        rules = self._contradiction(violation, involved)
        cause, nearest, remedy = self._cause(involved, loose, rules), None, None
        if not cause:
            nearest = None if self.refusals.has_target(loose[0]) else nearest_host(self.refusals, loose[0])
            cause = Refusal("no_safe_move", self._obstacles(violation, loose[0], nearest))
            remedy = nearest.remedy if nearest else None
        elif subject and not loose and not rules:
            remedy = (
                remedy_for(subject.status, pins(self.context, subject)[0].code) if violation.kind == "drain" else None
            )
        return Unresolved(
            code=violation.kind,
            cause=cause.code,
            reason=" ".join(filter(None, (f"{violation.reason}.", cause.reason, remedy))),
            obstacle=cause.reason,
            nearest_host=nearest.host if nearest else None,
            remedy=remedy,
            server_id=subject.id if subject else None,
            server_name=subject.name if subject else None,
            host=self.cloud.host_of[subject.id] if subject else violation.host,
            refusals=refused,
            rules=rules,
        )

    def _cause(self, involved: list[Server], loose: list[Server], rules: tuple[str, ...]) -> Refusal | None:
        if rules:
            return Refusal("contradiction", f"Nothing can satisfy both {rules[0]} and {rules[1]}. Change one of them.")
        if not involved:
            return Refusal("nothing_to_move", "No server there accounts for it.")
        if not loose:
            held = (f"{server.name} stays: {pins(self.context, server)[0].reason}" for server in involved)
            return Refusal("cannot_move", abridge(held, 3, "; ") + ".")
        if self.context.policy.drain_nothing_else and all(s.host not in self.context.drained for s in loose):
            return Refusal("drain_nothing_else", "With drain_nothing_else, only the servers of drained hosts move.")
        if (only := self.context.move_only) is not None:
            if all(server.id not in only for server in loose):
                return Refusal("move_only", "Only the servers that were named move.")
            for partner, rule in self.cloud.partners(loose[0], self.cloud.host_of[loose[0].id]):
                if partner.id not in only:
                    return Refusal("move_only", f"The rule '{rule.label}' ties it to {partner.name}. Name that too.")
        for budget in self.budgets_left:
            if all(budget.of_server(server) > budget.limit for server in loose):
                return Refusal(budget.key, f"The plan has used up {budget.key}.")
        if all(server.project_id in self.spent_projects for server in loose):
            return Refusal("project_limit", "The plan has used up the moves that its project is allowed.")
        return None

    def _obstacles(self, violation: Violation, server: Server, nearest: Nearest | None) -> str:
        if violation.kind == "always_with":
            other = next(each for each in violation.server_ids[:2] if each != server.id)
            if first := next(self.cloud.refusals(server, self.cloud.host_of[other]), None):
                return f"{server.name} cannot join its partner, as {first.reason}, and no other safe way was found."
        if violation.kind == "kubernetes_workload" and self.refusals.has_target(server):
            return "No move was found that fixes this and is worth its cost. kubernetes_workloads: hard would insist."
        if self.refusals.has_target(server):
            return f"A host could take {server.name}, but no safe sequence of moves was found that fixes this."
        if not nearest:
            return f"There is no other host for {server.name}."
        return f"No host can take {server.name}. The nearest is {nearest.host}, but {nearest.reason}."

    def _family(self, server: Server) -> object:
        profile = self.cloud.profile_of[server.id]
        return self.families.find(profile) if profile in self.bond_of else None

    def _groups(self, server: Server, policy: str) -> list[ServerGroup]:
        return [group for group in self.context.groups_of.get(server.id, ()) if group.policy == policy]

    def _contradiction(self, violation: Violation, involved: list[Server]) -> tuple[str, ...]:
        """What ties the servers together and what keeps them apart, if both hold."""
        if violation.kind == "never_with":
            one, other = involved
            for group in self._groups(one, "affinity"):
                if group in self._groups(other, "affinity"):
                    return f"Nova's affinity group {group.name}", f"the rule '{violation.about}'"
        if violation.kind not in ("always_with", "never_with", "anti_affinity"):
            return ()
        if (family := self._family(involved[0])) is None or self._family(involved[-1]) != family:
            return ()
        bond = (
            violation.about if violation.kind == "always_with" else self.bond_of[self.cloud.profile_of[involved[0].id]]
        )
        if violation.kind == "never_with":
            return f"the rule '{bond}'", f"the rule '{violation.about}'"
        if family not in self._strife:
            self._strife[family] = self._what_parts(self.family_members[family][:_FAMILY_MEMBERS_COMPARED])
        strife = self._strife[family]
        return (f"the rule '{bond}'", strife) if strife else ()

    def _what_parts(self, members: list[Server]) -> str | None:
        groups = [group for server in members for group in self._groups(server, "anti-affinity")]
        for group in groups:
            if sum(each is group for each in groups) > group.max_server_per_host:
                return f"Nova's anti-affinity group {group.name}"
        for one, other in combinations((self.cloud.profile_of[server.id] for server in members), 2):
            if rule := self.context.relations.between(one, other, "never_with"):
                return f"the rule '{rule.label}'"
        return None
