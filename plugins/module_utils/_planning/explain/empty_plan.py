"""Says why a plan has no moves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ..._model.plan import Idleness, Plan
from ..._policy.context import Refusal
from ..._policy.pins import pins
from ..goals.goal import Goal
from .unresolved import UnresolvedViolations


def why_empty(plan: Plan, goal: Goal, left: UnresolvedViolations, resting: Mapping[str, Refusal]) -> Idleness:
    context, refusals = left.context, left.refusals
    servers = [server for server in context.snapshot.servers if server.host in context.in_scope]
    blocked: Counter[str] = Counter()
    narrowed: Counter[str] = Counter()  # servers that can move, but are not allowed everywhere
    examples: dict[str, str] = {}
    for server in servers:
        if held := pins(context, server):
            blocked[held[0].code] += 1
        elif server.id in resting:
            blocked[resting[server.id].code] += 1
        else:
            refused = refusals.counts(server)
            examples = {each.filter: each.example for each in refused} | examples
            if refusals.has_target(server):
                narrowed.update(each.filter for each in refused if each.kind == "not_allowed")
            else:
                blocked[refused[0].filter if refused else "no_other_host"] += 1

    def told(counter: Counter[str]) -> str:
        return ", ".join(
            f"{count} by {code}" + (f" ({examples[code]})" if code in examples else "")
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
    return Idleness(code=code, reason=reason, blocked_by=dict(blocked.most_common()))
