"""Putting the same (server, target) pairs to Evenkeel and to Nova."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial

from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Host, Server, Snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.gather import gather
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tools.lab import Lab, LabError
from tools.lab.asking import Pair, ask_all
from tools.lab.configuration import FILTERS, MAX_INSTANCES_PER_HOST, PREFILTERS

from .clouds import build

DECLARED = {
    "cross_zones": True,
    "move_unchecked": ["numa", "host_state"],
    "nova": {
        "enabled_filters": list(FILTERS),
        "max_instances_per_host": MAX_INSTANCES_PER_HOST,
        **dict.fromkeys(PREFILTERS, True),
    },
}
POLICIES = {"declared": DECLARED, "default": {}}


@dataclass(frozen=True)
class Opinion:
    """What Evenkeel says of one pair under one policy."""

    policy: str
    context: Context
    server: Server
    target: Host
    codes: frozenset[str]  # of our objections

    @property
    def pair(self) -> Pair:
        return self.server.id, self.target.name


@dataclass(frozen=True)
class Trial(Opinion):
    seed: int
    nova_accepts: bool

    def __str__(self) -> str:
        return (
            f"cloud {self.seed}, {self.policy} policy, {self.server.name} from {self.server.host} to "
            f"{self.target.name}: Nova {'accepts' if self.nova_accepts else 'refuses'}, and our objections are "
            f"{sorted(self.codes)}"
        )


def build_visible(lab: Lab, seed: int, *, movable: bool = False) -> None:
    """Build a cloud, without scheduler hints if the API is too old to show them."""
    build(lab, seed, hints=connect({"cloud": {"auth": lab.auth()}}).compute.supports("2.100"), movable=movable)


def compare(lab: Lab, seed: int, choose: Callable[[list[Opinion]], Iterable[Opinion]] = list) -> list[Trial]:
    """Ask about every pair of one cloud, or those that `choose` takes from our opinions under the declared policy."""
    build_visible(lab, seed)
    snapshot = _gather(lab)
    ours = {name: opinions(snapshot, name) for name in POLICIES}
    pairs = [each.pair for each in choose(ours["declared"])]
    answers = ask_all(lab.nova, pairs, partial(_touches, ours["declared"][0].context))
    _check_unchanged(snapshot, _gather(lab), seed)
    return [
        Trial(**vars(each), seed=seed, nova_accepts=answers[each.pair])
        for group in ours.values()
        for each in group
        if each.pair in answers
    ]


def opinions(snapshot: Snapshot, policy: str) -> list[Opinion]:
    replay = Replay(Context(snapshot, read_policy(POLICIES[policy])))
    return [
        Opinion(policy, replay.context, server, host, _codes(replay, server, host))
        for server in sorted(snapshot.servers, key=lambda server: server.name)
        for host in snapshot.hosts
        if host.name != server.host
    ]


def _gather(lab: Lab) -> Snapshot:
    return gather(connect({"cloud": {"auth": lab.auth()}}), print)


def _codes(replay: Replay, server: Server, target: Host) -> frozenset[str]:
    move = Move(server_id=server.id, source=server.host, target=target.name)
    return frozenset(refusal.code for refusal in replay.objections(move))


def _touches(context: Context, pair: Pair) -> set[Hashable]:
    server_id, target = pair
    hosts = {context.servers[server_id].host, target}
    pools = (pool.name for pool in context.snapshot.shared_pools if hosts.intersection(pool.hosts))
    return {*hosts, *pools, *(group.id for group in context.groups_of.get(server_id, ()))}


def _check_unchanged(before: Snapshot, after: Snapshot, seed: int) -> None:
    """Otherwise Nova's later answers were about another cloud than ours."""
    changed = [new for old, new in zip(before.hosts, after.hosts, strict=True) if old != new]
    changed_servers = [new for old, new in zip(before.servers, after.servers, strict=True) if old != new]
    if changed or changed_servers or before.shared_pools != after.shared_pools:
        raise LabError(f"Asking changed cloud {seed}: {changed} {changed_servers} {after.shared_pools}")
