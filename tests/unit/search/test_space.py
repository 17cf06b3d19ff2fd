"""The search for room for new servers."""

import random

import numpy as np
import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort, Timer
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.walk import Step, Walk
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.ordering.routes import pruned
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.packing.space import make_space

from tests.clouds import RULES, cloud, crowd, host, server
from tests.unit.search.test_consolidation import Case, lopsided_cloud, tiny_case, varied_case


class Wish:
    def __init__(self, case, vcpus, gib, open_hosts=None):
        self.case = case
        self.size = np.zeros(len(case.problem.demand), dtype=np.int64)
        self.size[:2] = vcpus, gib * 1024
        self.open_hosts = case.all_hosts & ~case.problem.drained if open_hosts is None else np.array(open_hosts)

    def pursue(self, count=1000, seed=1, effort=None):
        case = self.case
        found = make_space(case.problem, case.start, self.size, self.open_hosts, count, seed, effort or Effort())
        return case.check(found)

    def slots(self, placement):
        free = (self.case.problem.capacity - self.case.problem.usage(placement)).T[self.open_hosts]
        return sum(max(0, min(f // s for f, s in zip(each, self.size, strict=True) if s)) for each in free)

    def reserved(self, found):
        return (self.case.problem.capacity - found.problem.capacity)[0] // self.size[0]


def half_a_host(case):
    vcpus, memory_mb = case.problem.capacity[:2].min(axis=1)
    return Wish(case, max(1, vcpus // 2), max(1, memory_mb // 2048))


def test_a_tiny_cloud_gets_the_plan_of_brute_force():
    for case in map(tiny_case, range(30)):
        wish = half_a_host(case)
        most, price = min((-wish.slots(end), paid) for end, paid in case.reachable())
        found = wish.pursue()
        route = found.route
        assert found.stopped_by != "bound" or not route.steps
        assert wish.slots(route.end) == -most
        assert route.score.cost == pytest.approx(price)


@pytest.mark.parametrize("seed", range(45))
def test_a_route_is_safe_reserves_its_slots_and_needs_every_step(seed):
    wish = half_a_host(case := varied_case(seed))
    before = wish.slots(case.start.end)
    count = before + [1000, 1000, 2, 1, 0][seed % 5]
    found = wish.pursue(count, seed)
    after, reserved = wish.slots(found.route.end), wish.reserved(found)
    assert after > before or found.route is case.start
    assert reserved.sum() == min(after, count)
    assert (found.problem.usage(found.route.end) <= found.problem.capacity)[:2, reserved > 0].all()
    assert pruned(Walk(found.problem, found.route.steps)).steps == found.route.steps


def test_exchanges_make_room_where_no_single_move_does():
    wish = Wish(Case(lopsided_cloud(4)), 8, 32)
    found = wish.pursue()
    assert wish.slots(wish.case.start.end) == 0
    assert wish.slots(found.route.end) >= 9
    assert wish.pursue().route.steps == found.route.steps


def cloud_of(*sorts):
    """Each sort is a number of hosts, their vCPUs, their servers' vCPUs, and perhaps a zone.

    A server with a name is locked, unless it is `loud`.
    """
    rows = [sort[1:] for sort in sorts for _ in range(sort[0])]
    random.Random(1).shuffle(rows)
    hosts, servers = [], []
    for number, (vcpus, guests, *zone) in enumerate(rows):
        hosts.append(host(on := f"h{number:03}", vcpus, 360, zone=zone[0] if zone else None))
        for n, guest in enumerate(guests):
            name, size = guest if isinstance(guest, tuple) else ("web", guest)
            servers.append(server(f"{name}-{on}-{n}", on, size, 2 * size, locked=name not in ("web", "loud")))
    return cloud(hosts, servers)


DECOYS = {
    "servers as large as a slot": (4, [(4, 48, [32, 8]), (300, 44, [16])]),
    "two moves for each slot": (8, [(4, 48, [32, 4, 4]), (150, 44, [16]), (100, 44, [32]), (50, 76, [64])]),
    "few hosts with room": (4, [(8, 48, [("pet", 32), 12]), (4, 12, []), (300, 42, [16, 16])]),
    "foes on every host with room": (
        8,
        [(4, 48, [("pet", 32), 4, 4]), (150, 48, [("pet", 34), ("loud", 8)]), (150, 44, [("quiet", 32)])],
    ),
    "a zone with no room": (8, [(4, 48, [32, 4, 4], "a"), (20, 44, [16], "a"), (280, 48, [("pet", 28), 12], "b")]),
    "a move that displaces three slots": (4, [(4, 64, [56]), (4, 60, []), (300, 44, [16])]),
    "only swaps help": (8, [(4, 46, [("pet", 24), 12]), (4, 13, [6]), (150, 37, [16]), (150, 37, [32])]),
}


@pytest.mark.parametrize("decoys", DECOYS)
def test_hosts_that_look_cheap_and_gain_nothing_hide_no_slot(decoys):
    moves, sorts = DECOYS[decoys]
    wish = Wish(Case(cloud_of(*sorts), affinity=RULES, max_moves=moves), 16, 32)
    assert wish.slots(wish.pursue().route.end) - wish.slots(wish.case.start.end) == 4


def test_hosts_that_no_server_can_reach_change_no_plan():
    def plans(strangers):
        rng = random.Random(1)
        hosts = [host(f"h{n:02}", 32, 128, zone="a") for n in range(0, 24, 2)]
        sizes = [(each["name"], rng.choice([1, 2, 4, 6]), rng.choice([2, 8, 16])) for each in hosts * 5]
        servers = [server(f"web-{n}", *each) for n, each in enumerate(sizes)]
        hosts += [host(name, 32, 128, zone="b") for name in strangers]
        servers += [server(f"pet-{name}", name, locked=True) for name in strangers[::2]]
        case = Case(cloud(hosts, servers))
        for found in case.consolidate(), Wish(case, 16, 32).pursue():
            assert found.route.steps
            yield [(move.server_id, move.target) for move in case.compiled.moves(case.context, found.route.steps)]

    assert list(plans([])) == list(plans([f"h{n:02}" for n in range(1, 80, 2)]))


def test_room_that_a_repair_leaves_proves_nothing():
    case = Case(cloud("ABC", [server("db-1", "A", gib=32), server("db-2", "A")]), affinity=RULES)
    case.start = Walk(case.problem, [Step(0, 0, 1)]).route()
    assert Wish(case, 4, 1).pursue(1).stopped_by == "stall"


def test_a_budget_goes_on_the_slots_that_take_one_move():
    servers = [server(f"{on}{n}", on, 1, 1) for on in "ABC" for n in range(12)]
    servers += [server(f"{on}{n}", on, 4, 16) for on in "DE" for n in range(3)]
    wish = Wish(Case(cloud("ABCDE", servers), max_moves=2), 8, 1)
    assert wish.reserved(wish.pursue()).tolist() == [0, 0, 0, 1, 1]


def test_one_slot_is_given_up_for_two():
    servers = [server("a", "A", 9), server("b", "B", 6, locked=True)]
    wish = Wish(Case(cloud([host("A", 12), "B"], servers)), 6, 1)
    assert wish.reserved(wish.pursue()).tolist() == [2, 0]


def test_room_is_made_only_on_open_hosts():
    wish = Wish(Case(cloud("AB", [*crowd(5, "A"), *crowd(1, "B")])), 8, 1, [True, False])
    found = wish.pursue(1)
    assert (len(found.route.steps), wish.reserved(found).tolist()) == (1, [1, 0])


def test_room_that_is_there_is_reserved_where_there_is_most():
    wish = Wish(Case(cloud("ABC", [*crowd(6, "A"), *crowd(3, "C")])), 4, 1)
    found = wish.pursue(3)
    assert (found.route.steps, found.stopped_by) == ([], "bound")
    assert wish.reserved(found).tolist() == [0, 2, 1]


def test_a_search_that_is_out_of_time_returns_the_start():
    wish = Wish(Case(lopsided_cloud(3)), 8, 32)
    assert wish.pursue(effort=Effort(timer=Timer(0))).route is wish.case.start
