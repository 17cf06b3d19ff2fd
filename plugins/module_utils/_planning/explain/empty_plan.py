"""Says why a plan has no moves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ..._model.plan import Idleness, Plan
from ..._policy.context import Context, Refusal
from ..._policy.pins import pins
from ..stages.spares import empties_hosts
from .unresolved import UnresolvedViolations


def why_empty(plan: Plan, left: UnresolvedViolations, resting: Mapping[str, Refusal]) -> Idleness:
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
    elif not plan.unresolved and (content := _goal_is_met(plan, context)):
        code, reason = content.code, f"No rule is broken, and {content.reason}.{held_back}"
    elif limit := left.spent_limit:
        code, reason = limit.code, f"{limit.code} allows no move."
        reason = "The limits on each project's moves allow none." if code == "project_limit" else reason
    elif plan.unresolved:
        code, reason = "no_safe_move", f"No safe move was found that mends a rule or is worth making.{held_back}"
    elif empties_hosts(context):
        code, reason = "none_to_empty", f"No rule is broken, and no way was found to empty a further host.{held_back}"
    else:
        code = "not_worth_it"
        reason = f"No rule is broken. A lower cost is out of reach, or not worth a move under min_gain.{held_back}"
    return Idleness(code=code, reason=reason, blocked_by=dict(blocked.most_common()))


def _goal_is_met(plan: Plan, context: Context) -> Refusal | None:
    policy = context.policy
    if empties_hosts(context):
        return None
    if plan.balancer and not plan.balancer.over_used:
        return Refusal("none_over_used", "no host has been over-used for long enough")
    if policy.goal == "make_space" and policy.balancer == "none":
        return Refusal("enough_space", "the room that make_space asks for is there")
    if policy.balancer == "none":
        return Refusal("well_placed", "the policy asks for nothing more")
    bounds = plan.lower_bounds
    least = {"vcpu_balance": bounds.vcpu_deviation, "memory_balance": bounds.memory_deviation_gib} if bounds else {}
    unbounded = any(plugin.kind == "cost" for plugin in policy.plugins)  # its costs may be below zero
    if not unbounded and all(cost.before <= (least.get(cost.name) or 0) for cost in plan.costs):
        return Refusal("well_placed", "no move could lower the policy's costs")
    return None
