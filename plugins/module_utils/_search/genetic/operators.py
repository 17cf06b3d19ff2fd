"""The genetic operators. They may break rules; local search and ordering mend what they break."""

from __future__ import annotations

import numpy as np

from ..model.problem import Ints, Mask, Problem

CLEARING_NOISE = 0.8
UNDONE_SHARE = (0.05, 0.25)


def join_partners(problem: Problem, placement: Ints) -> Ints:
    """Put the blocks of each family on one host, where they could ever share one."""
    joined, affinity_class = placement.copy(), problem.plain.affinity_class
    for family in problem.families.values():
        anchor, *others = sorted(family, key=lambda b: (problem.movable[b], -problem.size[b], -problem.demand[1, b]))
        gathered, demand, hosts = [anchor], problem.demand[:, anchor], _open_to(problem, anchor)
        for block in others:
            both = demand + problem.demand[:, block]
            shared = hosts & _open_to(problem, block) & (both[:, None] <= problem.capacity).all(axis=0)
            if shared.any() and not any(
                problem.affinity.between(affinity_class[block], affinity_class[other])[0] for other in gathered
            ):
                gathered, demand, hosts = [*gathered, block], both, shared
        if len(gathered) > 1:
            joined[gathered] = next((host for host in placement[gathered] if hosts[host]), hosts.argmax())
    return joined


def _open_to(problem: Problem, block: int) -> Mask:
    hosts = problem.allowed[problem.kind[block]].copy()
    hosts[problem.home[block]] = True
    return np.asarray(hosts)


def inherit_hosts(problem: Problem, one: Ints, other: Ints, rng: np.random.Generator) -> Ints:
    """A child with the whole contents of some hosts from one parent, and the rest from the other.

    The hosts are grown along the moves on which the parents differ, so that few blocks are left with no place.
    """
    differing = np.flatnonzero(one != other)
    if not differing.size:
        return one.copy()
    links = np.zeros((problem.hosts, problem.hosts))
    np.add.at(links, (one[differing], other[differing]), 1)
    links += links.T
    taken = np.zeros(problem.hosts, dtype=bool)
    taken[one[rng.choice(differing)]] = True
    for _ in range(int(np.count_nonzero(links.any(axis=0)) * rng.uniform(0.2, 0.5))):
        pull = links[taken].sum(axis=0) - 0.5 * links.sum(axis=0) + 2 * rng.random(problem.hosts)
        taken[np.where(taken | ~links.any(axis=0), -np.inf, pull).argmax()] = True
    # A block that the other parent puts on a taken host would have no place, so it follows the first parent too.
    return np.where(taken[one] | taken[other], one, other)


def clear_a_host(problem: Problem, placement: Ints, rng: np.random.Generator) -> tuple[Ints, int] | None:
    """Give another host to a block that shuns many others. Returns the child, and the block to hold there.

    Every single step of such a change looks worse, so local search never finds it. The choice weighs the blocks
    that must then leave against those that may come home.
    """
    edges, apart = problem.edges, np.tile(problem.edges.apart > 0, 2)
    ends, foes = np.concatenate([edges.one, edges.other])[apart], np.concatenate([edges.other, edges.one])[apart]
    shunned = np.bincount(ends, minlength=problem.blocks) * problem.movable
    troubled = np.bincount(ends, placement[ends] == placement[foes], problem.blocks) > 0
    at_home = placement == problem.home
    # A partner that has another host to go to is evicted for nothing, as one of the two moves anyway.
    eviction = np.where(problem.movable, np.where(at_home & (problem.family < 0), 1.0, 0.3), np.inf)
    effort = np.zeros((problem.blocks, problem.hosts))
    np.add.at(effort, (ends, placement[foes]), eviction[foes])
    returning = ~at_home[foes] & (problem.home[foes] == placement[ends]) & (problem.family[foes] < 0)
    effort += (at_home - np.bincount(ends, returning, problem.blocks) - 10 * troubled)[:, None]
    effort[np.arange(problem.blocks), problem.home] -= 1
    # A block as hard to place as this one would only hand the trouble on.
    peers = shunned[foes] >= shunned[ends]
    np.add.at(effort, (ends[peers], placement[foes[peers]]), 3)
    effort -= CLEARING_NOISE * rng.gumbel(size=effort.shape) + 2 * np.log(np.maximum(shunned, 1))[:, None]
    effort[~problem.allowed[problem.kind] | (shunned == 0)[:, None]] = np.inf
    effort[np.arange(problem.blocks), placement] = np.inf
    block, host = np.unravel_index(effort.argmin(), effort.shape)
    if not np.isfinite(effort[block, host]):
        return None
    child = placement.copy()
    child[block] = host
    return child, int(block)


def send_home(problem: Problem, placement: Ints, rng: np.random.Generator) -> Ints:
    """Undo every move into or out of a few hosts."""
    chosen = rng.random(problem.hosts) < rng.uniform(*UNDONE_SHARE)
    chosen[rng.integers(problem.hosts)] = True
    return np.where(chosen[placement] | chosen[problem.home], problem.home, placement)


def keep_shared_moves(problem: Problem, placement: Ints, other: Ints) -> Ints:
    """Undo the moves of the blocks that another good plan leaves alone."""
    return np.where(other == problem.home, problem.home, placement)
