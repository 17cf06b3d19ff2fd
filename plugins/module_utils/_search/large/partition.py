"""Splits a large cloud into parts that are each small enough for dense tables."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Hashable

import numpy as np

from ..model.problem import Floats, Ints, Mask, Problem

PART_HOSTS = 32
PART_BLOCKS = 400
_MARKS_SPREAD = 8


def is_small(problem: Problem) -> bool:
    return problem.hosts <= 1.5 * PART_HOSTS and problem.blocks <= 1.5 * PART_BLOCKS


def _part_count(problem: Problem, hosts: Ints) -> int:
    """Blocks that no rule binds can be left out of a part, so only the others limit it."""
    bound_share = np.count_nonzero(problem.bound) / problem.hosts
    size = np.clip(PART_BLOCKS / max(bound_share, 1), 4, PART_HOSTS)
    return max(1, round(len(hosts) / size))


def regions(problem: Problem) -> list[Ints]:
    """The hosts of each region that a block can enter or leave."""
    in_play = np.array(problem.allowed.any(axis=0))
    in_play[problem.home[problem.movable]] = True
    return [np.flatnonzero(in_play & (problem.region == each)) for each in np.unique(problem.region[in_play])]


def alike_parts(problem: Problem, placement: Ints, rng: np.random.Generator) -> list[Ints]:
    """Parts that each resemble their whole region, so that if all are well placed, the region is."""
    traits, parts = _traits(problem, placement), []
    for hosts in regions(problem):
        count = _part_count(problem, hosts)
        centred = traits[hosts] - traits[hosts].mean(axis=0)
        centred /= np.maximum(centred.std(axis=0), 1e-9)
        centred[:, : len(problem.balances)] *= 3
        dealt: list[list[int]] = [[] for _ in range(count)]
        surplus = np.zeros((count, centred.shape[1]))
        # The most unusual hosts are dealt first, and the ordinary ones then even the parts out.
        order = np.argsort(-np.square(centred).sum(axis=1) * rng.uniform(0.9, 1.1, len(hosts)), kind="stable")
        for turn, row in enumerate(order.tolist()):
            if turn % count == 0:
                served = np.zeros(count)
            part = int(((surplus * centred[row]).sum(axis=1) + served).argmin())
            served[part] = np.inf
            surplus[part] += centred[row]
            dealt[part].append(hosts[row])
        parts += [np.sort(each) for each in dealt]
    return parts


def _traits(problem: Problem, placement: Ints) -> Floats:
    """By host: how loaded it is, how much room it has, and how many it holds of the commonest ruled kinds."""
    columns = [
        np.where(b.scale > 0, b.levels(placement), _mean_level(b.levels(placement), b.scale)) for b in problem.balances
    ]
    takes = problem.allowed.any(axis=0)
    columns += [*(problem.capacity * takes - problem.usage(placement)), problem.drained]
    classes, class_of = np.unique(problem.affinity_class, return_inverse=True)
    marks = [problem.affinity.marks(affinity_class) for affinity_class in classes.tolist()]
    common: Counter[int] = Counter()
    for each, count in zip(marks, np.bincount(class_of).tolist(), strict=True):
        common.update(dict.fromkeys(sorted(each), count))
    for mark, _ in common.most_common(_MARKS_SPREAD):
        columns.append(np.bincount(placement, np.array([mark in each for each in marks])[class_of], problem.hosts))
    return np.array(columns, dtype=np.float64).T


def _mean_level(levels: Floats, scale: Floats) -> float:
    return float(levels[scale > 0].mean())


def linked_parts(problem: Problem, placement: Ints, rng: np.random.Generator) -> list[Ints]:
    """Random parts that keep together the two ends of many a move, so that those moves can be reconsidered."""
    links: list[list[int]] = [[] for _ in range(problem.hosts)]
    moved = rng.permutation(np.flatnonzero(placement != problem.home))
    pairs = [placement[family[:2]].tolist() for family in problem.families.values()]
    if pairing := problem.pairing:
        wishes = ((b, friend) for b in rng.permutation(problem.blocks).tolist() for friend in pairing.friends[b][:1])
        pairs += [placement[list(wish)].tolist() for wish in wishes]
    for one, other in [*pairs, *zip(placement[moved].tolist(), problem.home[moved].tolist(), strict=True)]:
        links[one].append(other)
        links[other].append(one)
    parts = []
    for hosts in regions(problem):
        undealt, clusters = set(hosts.tolist()), []
        for first in rng.permutation(hosts).tolist():
            queue = deque([first])
            cluster: list[int] = []
            while queue and len(cluster) < PART_HOSTS // 4:
                if (host := queue.popleft()) in undealt:
                    undealt.remove(host)
                    cluster.append(host)
                    queue.extend(links[host])
            clusters.append(cluster)
        mixed = [host for number in rng.permutation(len(clusters)) for host in clusters[number]]
        parts += [np.sort(each) for each in np.array_split(mixed, _part_count(problem, hosts))]
    return parts


def blocks_of_part(problem: Problem, placement: Ints, hosts: Ints, rng: np.random.Generator) -> Ints:
    """The blocks on the hosts that a rule relates or that have moved, and as many others as there is room for."""
    inside = np.zeros(problem.hosts, dtype=bool)
    inside[hosts] = True
    blocks = np.flatnonzero(inside[placement])
    bound = _are_related(problem, blocks)
    pressing = (placement[blocks] != problem.home[blocks]) | (problem.misplaced(blocks, placement[blocks]) > 0)
    free = blocks[~bound & problem.movable[blocks]]
    order = np.argsort(rng.random(len(free)) - pressing[~bound & problem.movable[blocks]], kind="stable")
    room = max(PART_BLOCKS - int(bound.sum()), PART_BLOCKS // 4)
    return np.sort(np.concatenate([blocks[bound], free[order[:room]]]))


def _are_related(problem: Problem, blocks: Ints) -> Mask:
    """Which of the blocks a rule may relate to another of them."""
    holders: dict[Hashable, set[int]] = defaultdict(set)
    faced: dict[int, list[Hashable]] = {}
    for block in blocks[problem.bound[blocks]].tolist():
        marks = problem.affinity.marks(problem.plain.affinity_class[block])
        shared = [*(("quota", each) for each in problem.quotas[block])]
        shared += [("link", each) for each in problem.pairing.links[block]] if problem.pairing else []
        faced[block] = [*shared, *(mark ^ 1 for mark in marks)]
        for key in (*shared, *marks):
            holders[key].add(block)
    related = [
        block for block, keys in faced.items() if any(len(holders[key]) > (block in holders[key]) for key in keys)
    ]
    return np.isin(blocks, related)
