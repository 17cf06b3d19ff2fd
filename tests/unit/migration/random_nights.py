"""Seeded plans, settings and faults. A plan is a random walk that is safe by arithmetic of its own."""

import random

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Figures, Move, Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import CloudIdentity
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.unit.migration.stand_in import START, StandIn

HOSTS, ROOM = "ABCDE", 4
GROUP, PAIR, STRANGERS = ["web1", "web2", "web3"], ["app", "cache"], ["other1", "other2"]
GIB = {"big": 2, "db1": 2} | dict.fromkeys(["db2", *GROUP, "vm1", "vm2", *PAIR, *STRANGERS], 1)
POLICY = read_policy({"rules": [{"servers": "db.", "never_with": "db."}, {"servers": "app", "always_with": "cache"}]})
FIGURES = Figures(violations=0, vcpu_deviation=0, memory_deviation_gib=0, hosts_in_use=0)
MILD = ["conflict", "refused", "rollback", "cancelled", "stall", "slow_start", "lost_reply", "deferred", "deleted"]
GRAVE = ["crash", "post", "late_error", "stuck", "stuck_rollback", "leak", "stopped", "endless", "deaf", "lost_request"]
GRAVE += ["broken_copy", "guest_crashed"]


def fits(name, neighbours):
    shuns = name[:2] in ("db", "we") and any(other[:2] == name[:2] for other in neighbours)
    return GIB[name] + sum(GIB[other] for other in neighbours) <= ROOM and not shuns


def _open_hosts(name, where):
    return [h for h in HOSTS if h != where.get(name) and fits(name, [each for each in where if where[each] == h])]


def _walk(rng):
    where = dict.fromkeys(PAIR, "A")
    for name in (name for name in GIB if name not in PAIR):
        where[name] = rng.choice(_open_hosts(name, where))
    start, moves = dict(where), []
    for name in rng.choices([name for name in GIB if name not in ("cache", *STRANGERS)], k=rng.randint(3, 10)):
        movers = PAIR if name == "app" else [name]
        # No hop is made twice, since Nova's records could not tell the two apart.
        hops = {move.target for move in moves if (move.server_id, move.source) == (name, where[name])}
        targets = [
            h
            for h in _open_hosts(name, where)
            if h not in hops and h in _open_hosts(movers[-1], where | dict.fromkeys(movers[:-1], h))
        ]
        if targets:
            target = rng.choice(targets)
            moves += [Move(server_id=each, source=where[each], target=target) for each in movers]
            where |= dict.fromkeys(movers, target)
    return start, tuple(moves)


class Night:
    def __init__(self, seed):
        rng = self.rng = random.Random(seed)
        start, moves = _walk(rng)
        self.plan = Plan(moves=moves, policy=POLICY, created_at=START, cloud=CloudIdentity(id="here"), before=FIGURES)
        self.window_ends = rng.choice([None, None, None, 60, 120, 240])
        self.limits = Limits(
            max_parallel=rng.randint(1, 5),
            max_per_source=rng.randint(1, 3),
            max_per_target=rng.randint(1, 3),
            max_per_project=rng.choice([0, 0, 1, 2]),
            max_gib_in_flight=rng.choice([0, 0, 2, 3]),
            start_interval=rng.choice([0, 0, 0, 12]),
            max_failures=rng.choice([0, 1, 9]),
            canary=rng.random() < 0.2,
            batch_size=rng.choice([0, 0, 0, 1, 3]),
            windows=(f"01:00-02:0{self.window_ends // 60}",) if self.window_ends else (),
            move_timeout=120,
            move_timeout_per_gib=10,
            stall_timeout=60,
            force_complete=rng.random() < 0.2,
            poll_interval=rng.choice([2, 5, 10]),
            max_wait=200,
            control_aggregate="ops",
        )
        self.cloud = StandIn(
            start,
            room=ROOM,
            hosts=HOSTS,
            groups={"web": GROUP},
            gib=GIB,
            projects={name: rng.choice("pq") for name in GIB},
            seconds={name: rng.choice([1, 10, 40]) for name in GIB},
        )
        self.kills = rng.choice([0, 0, 1, 3])
        self.cancelled_at = None
        self.troubles = [self._add_trouble() for _ in range(rng.choice([0, 1, 1, 2, 4]))]

    def _add_trouble(self):
        rng, cloud = self.rng, self.cloud
        name, when = rng.choice([move.server_id for move in self.plan.moves] or ["vm1"]), rng.uniform(0, 100)
        host, stranger, lasts = rng.choice(HOSTS), rng.choice(STRANGERS), rng.choice([10, 60, 900])
        kind = rng.choice(
            ["mild"] * 3 + ["foreign"] * 2 + ["grave", "lock", "close", "outage", "control", "cancel", "delete"]
        )
        if kind in ("mild", "grave"):
            cloud.faults[name] = rng.choice(MILD if kind == "mild" else GRAVE)
        elif kind == "outage":
            cloud.at(when, reachable=False)
            cloud.at(when + lasts, reachable=True)
        elif kind == "control":
            cloud.at(when, control=rng.choice(["pause", "stop"]))
            cloud.at(when + lasts, control="")
        else:
            acts = {
                "foreign": lambda: self._migrate_stranger(stranger),
                "lock": lambda: cloud.change(name, locked=True),
                "delete": lambda: cloud.servers.pop(name, None),
                "close": lambda: cloud.closed.update({host: "disabled"}),
                "cancel": self._cancel,
            }
            cloud.clock.after(when, acts[kind])
        return kind

    def _cancel(self):
        self.cloud.cancelled, self.cancelled_at = True, self.cancelled_at or self.cloud.clock.seconds()

    def _migrate_stranger(self, name):
        cloud = self.cloud
        targets = [h for h in HOSTS if name not in cloud.occupants(h) and fits(name, cloud.occupants(h))]
        if targets and all(each.server_id != name for each in cloud.holding.values()):
            cloud.migrate(name, self.rng.choice(targets))
