"""Says why a plan has no moves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping

from ..._model.plan import Idleness, Plan
from ..._policy.context import Refusal
from ..._policy.pins import pinned_servers
from ..compile.compiler import Compiled
from ..goals.goal import Goal
from ..stages.pools import has_uneven_zone
from .unresolved import UnresolvedViolations
from .warnings import hosts_down


def why_empty(
    plan: Plan, goal: Goal, compiled: Compiled, left: UnresolvedViolations, resting: Mapping[str, Refusal]
) -> Idleness:
    context, refusals = left.context, left.refusals
    servers = [server for server in context.snapshot.servers if server.host in context.in_scope]
    held = {**resting, **context.shared(pinned_servers)}
    blocked = Counter(held[server.id].code for server in servers if server.id in held)
    narrowed: Counter[str] = Counter()  # servers that can move, but are not allowed everywhere
    examples: dict[str, Callable[[], str]] = {}
    for server, count in refusals.examples(each for each in servers if each.id not in held):
        closing, has_target = refusals.closing(server)
        examples = {each.code: each.example for each in closing} | examples
        for code in [each.code for each in closing if each.kind == "not_allowed"] if has_target else ():
            narrowed[code] += count
        if not has_target:
            blocked[closing[0].code if closing else "no_other_host"] += count

    def told(counter: Counter[str]) -> str:
        return ", ".join(
            f"{count} by {code}" + (f" ({examples[code]()})" if code in examples else "")
            for code, count in counter.most_common()
        )

    counts = told(blocked)
    held_back = f" Of {len(servers)} servers, some are held back: {counts}." if blocked else ""
    held_back += f" Some servers are kept from some hosts: {told(narrowed)}." if narrowed else ""
    if not servers:
        code, reason = "no_servers", "There is no server in scope."
    elif (gap := next((each for each in resting.values() if each.code == "min_gap"), None)) and not plan.unresolved:
        code, reason = gap.code, f"No rule is broken, and {gap.reason}."
    elif blocked.total() == len(servers):
        code, reason = "nothing_can_move", f"None of the {len(servers)} servers can move. They are held: {counts}."
    elif not plan.unresolved and (content := goal.why_met(plan)):
        code, reason = content.code, f"No rule is broken, and {content.reason}.{held_back}"
        if code == "well_placed" and goal.balancer.follows_costs and has_uneven_zone(compiled):
            code, reason = (
                "stuck",
                f"No rule is broken. The hosts are uneven, but no allowed move would help.{held_back}",
            )
    elif plan.search and plan.search.stopped_by == "time_limit":
        code, reason = "time_limit", "The search ran out of time before it found a move. Raise time_limit."
    elif limit := left.spent_limit:
        code, reason = limit.code, f"{limit.code} allows no move."
        reason = "The limits on each project's moves allow none." if code == "project_limit" else reason
    elif plan.unresolved:
        code, reason = "no_safe_move", f"No safe move was found that fixes a rule or is worth making.{held_back}"
    elif goal.empties_hosts:
        code, reason = "none_to_empty", f"No rule is broken, and no way was found to empty a further host.{held_back}"
    else:
        code = "not_worth_it"
        reason = f"No rule is broken. A lower cost is out of reach, or not worth a move under min_gain.{held_back}"
    reason = f"{note} Apart from that: {reason}" if (note := hosts_down(context)) else reason
    return Idleness(code=code, reason=reason, blocked_by=dict(blocked.most_common()))
