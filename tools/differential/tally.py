"""How often each rule was seen to accept and to refuse, with Nova agreeing."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.filters.masks import FilterMasks
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.filters.policy import POLICY_FILTERS
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.filters.registry import FILTERS

from .cautions import is_needless, is_unsafe
from .comparing import POLICIES, Opinion, Trial

# The operator's own wishes, and what these clouds lack.
UNKNOWN_TO_THE_LAB = (
    *("target_drained", "target_out_of_scope", "storage_domain", *(each.code for each in POLICY_FILTERS)),
    *("cell", "network_segment", "device_traits", "pinned_cpus", "blazar", "cpu_architecture"),
    *("numa_unknown", "huge_page_host"),
)


def _has_a_limit(trial: Opinion) -> bool:
    aggregates = trial.context.snapshot.aggregates
    return any("max_instances_per_host" in each.metadata and trial.target.name in each.hosts for each in aggregates)


# The rules that are not filters, and when each has something to judge.
OTHER_RULES: dict[str, Callable[[Opinion], bool]] = {
    "server_state": lambda trial: True,
    "source_down": lambda trial: True,
    "affinity_group": lambda trial: trial.server.id in trial.context.groups_of,
    "no_room_vcpus": lambda trial: trial.server.vcpus > 0,
    "no_room_memory": lambda trial: trial.server.memory_mb > 0,
    "no_room_resource": lambda trial: bool(trial.server.resources),
    "instance_count": _has_a_limit,
    "anti_affinity": lambda trial: any(
        group.policy == "anti-affinity" for group in trial.context.groups_of.get(trial.server.id, ())
    ),
    "different_host": lambda trial: "different_host" in trial.server.scheduler_hints,
}


@dataclass
class Count:
    accepted: int = 0  # it applied and passed, and Nova accepted
    refused: int = 0  # and so did Nova
    alone: int = 0  # of those, with no other objection of ours


def count_rules(trials: Iterable[Trial]) -> dict[str, Count]:
    modelled = [*(each.code for each in FILTERS if each.code not in UNKNOWN_TO_THE_LAB), *OTHER_RULES]
    counts = {code: Count() for code in modelled}
    for trial in (each for each in trials if each.policy == "declared"):
        if trial.nova_accepts:
            for code in (applied(trial) - trial.codes) & counts.keys():
                counts[code].accepted += 1
        else:
            for code in trial.codes & counts.keys():
                counts[code].refused += 1
                counts[code].alone += len(trial.codes) == 1
    return counts


def unexercised(trials: Iterable[Trial]) -> list[str]:
    return [code for code, count in count_rules(trials).items() if not (count.accepted and count.refused)]


def applied(trial: Opinion) -> set[str]:
    source = trial.context.hosts[trial.server.host]
    filters = {each.code for each, _ in trial.context.shared(FilterMasks).needs(trial.server, source).pairs}
    return filters | {code for code, applies in OTHER_RULES.items() if applies(trial)}


def report(trials: Sequence[Trial]) -> str:
    by_policy = {name: [each for each in trials if each.policy == name] for name in POLICIES}
    cautions = {
        name: Counter(code for each in group if each.nova_accepts for code in each.codes)
        for name, group in by_policy.items()
    }
    outcomes: dict[str, Callable[[Trial], bool]] = {
        "Pairs": lambda trial: True,
        "Both accept": lambda trial: trial.nova_accepts and not trial.codes,
        "Both refuse": lambda trial: not trial.nova_accepts and bool(trial.codes),
        "Only Evenkeel refuses, by a caution": lambda each: (
            each.nova_accepts and bool(each.codes) and not is_needless(each)
        ),
        "Only Evenkeel refuses, by another rule": is_needless,
        "Only Nova refuses": is_unsafe,
    }
    return "\n\n".join(
        (
            _table(
                ("outcome", *POLICIES),
                [(name, *(sum(map(holds, each)) for each in by_policy.values())) for name, holds in outcomes.items()],
            ),
            _table(
                ("rule", "accepted", "refused", "refused alone"),
                [
                    (f"`{code}`", count.accepted, count.refused, count.alone)
                    for code, count in count_rules(trials).items()
                ],
            ),
            _table(
                ("refused though Nova accepts", *POLICIES),
                [
                    (f"`{code}`", *(each[code] for each in cautions.values()))
                    for code in sorted(set().union(*cautions.values()))
                ],
            ),
        )
    )


def _table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = (heading, ["---", *["---:"] * (len(heading) - 1)], *rows)
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
