"""What a plan carries of the Kubernetes clusters, and what it cannot do for them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from .._model.errors import abridge
from .._model.kubernetes import Cluster
from .._model.rules import Criteria, Selector
from .context import Context
from .rules.spread_groups import MAX_CONTROL_PLANE
from .spreads import spread_limits


def clusters_for(context: Context) -> tuple[Cluster, ...]:
    """A plan is applied without access to the clusters, and must still know the hard rules that come from them."""
    policy = context.policy
    selectors: list[str | Criteria | None] = [each for rule in policy.rules for each in (rule.servers, rule.others)]
    selectors.append(policy.maintenance.stop if policy.maintenance else None)
    selectors += [entry for each in selectors if isinstance(each, Selector) for entry in each.not_]
    keys = {key.casefold() for each in selectors if isinstance(each, Criteria) for key in each.node_labels}
    return tuple(
        replace(
            cluster,
            nodes=tuple(
                replace(node, labels={key: value for key, value in node.labels.items() if key.casefold() in keys})
                for node in cluster.nodes
            ),
            workloads=cluster.workloads if policy.kubernetes_workloads == "hard" else (),
        )
        for cluster in context.snapshot.kubernetes
    )


def unmet_budgets(context: Context) -> Iterator[str]:
    """For each cluster, the workloads that no placement of its nodes can protect."""
    names = defaultdict(list)
    for cluster, workload in context.rulebook.clusters.hopeless:
        names[cluster.name].append(workload)
    for group, limits in zip(context.rulebook.spreads, context.shared(spread_limits), strict=True):
        if group.cluster and group.workloads and next(iter(limits.values())).most >= sum(group.members.values()):
            names[group.cluster.name] += group.workloads
    for name, workloads in names.items():
        yield (
            f"In the cluster {name}, no placement lets {abridge(sorted(workloads))} survive the loss of any one host. "
            "One node has too many of the replicas, or there are too few hosts. No move is made for that."
        )


def unheeded(context: Context) -> Iterator[str]:
    for name, count in context.rulebook.clusters.oversized.items():
        yield (
            f"The cluster {name} has {count} control-plane nodes, and the hard rule is for at most "
            f"{MAX_CONTROL_PLANE}. They count as a workload that must keep its majority."
        )
    for name, count in context.rulebook.clusters.left_out.items():
        yield f"The cluster {name} has more workloads than can be planned for, so {count} of them were left out."
    for cluster in (each for each in context.snapshot.kubernetes if each.unread):
        held = "its known nodes" if cluster.nodes else "all servers of its project"
        yield f"The cluster {cluster.name} could not be read, so {held} stay in place."
