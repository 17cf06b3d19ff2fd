"""Random safe plans on tight clouds, judged at each request by arithmetic of the test's own."""

import random

import pytest

from tests.unit.migration.stand_in import StandIn, outcomes

HOSTS, ROOM = "ABCDEF", 3
NAMES = ["web1", "web2", "web3", "db1", "db2", "db3", *(f"vm{number}" for number in range(7))]
POLICY = {"rules": [{"servers": "db.", "never_with": "db."}]}


def fits(name, neighbours):
    shuns = not name.startswith("vm") and any(other[:2] == name[:2] for other in neighbours)
    return len(neighbours) < ROOM and not shuns


def open_hosts(name, where):
    on = {host: [other for other in where if where[other] == host] for host in HOSTS}
    return [host for host in HOSTS if host != where.get(name) and fits(name, on[host])]


def random_case(rng):
    start = {}
    for name in NAMES:
        start[name] = rng.choice(open_hosts(name, start))
    end, moves = dict(start), []
    for name in rng.choices(NAMES, k=25):
        if targets := open_hosts(name, end):
            moves.append(f"{name} {end[name]} {(target := rng.choice(targets))}")
            end[name] = target
    seconds = {name: rng.choice([1, 10, 60]) for name in NAMES}
    return StandIn(start, room=ROOM, groups={"web": NAMES[:3]}, seconds=seconds), moves, end


@pytest.mark.parametrize("seed", range(150))
def test_every_request_is_safe_and_within_the_throttles(seed):
    rng = random.Random(seed)
    cloud, moves, end = random_case(rng)
    limits = {
        "max_parallel": rng.randint(1, 6),
        "max_per_source": rng.randint(1, 3),
        "max_per_target": rng.randint(1, 3),
    }
    batch_size = rng.choice([0, 1, 4])
    if failing := rng.choice([None, rng.choice(moves).split()[0]]):
        cloud.faults[failing] = "rollback"
        assert cloud.apply(moves, policy=POLICY, **limits).result.status == "failed"
        cloud.faults.clear()
    while (applied := cloud.apply(moves, policy=POLICY, batch_size=batch_size, **limits)).remaining:
        assert applied.changed

    assert (applied.result.status, outcomes(applied)) == ("complete", ["completed"] * len(moves))
    assert {name: state.host for name, state in cloud.servers.items()} == end
    assert not cloud.apply(moves, policy=POLICY).changed
    assert len(cloud.requests) == len(moves) + bool(failing)
    for request in cloud.requests:
        assert fits(request.server_id, request.on_target)
        assert len(request.others) < limits["max_parallel"]
        assert sum(other.source == request.source for other in request.others) < limits["max_per_source"]
        assert sum(other.target == request.target for other in request.others) < limits["max_per_target"]
        assert not (request.server_id[:3] == "web" and any(other.server_id[:3] == "web" for other in request.others))


def test_a_later_move_overtakes_one_that_waits_for_its_source():
    cloud = StandIn({"a": "A", "b": "A", "c": "B"})
    cloud.apply(["a A C", "b A D", "c B E"])
    assert [(request.server_id, len(request.others)) for request in cloud.requests[:2]] == [("a", 0), ("c", 1)]


def test_members_of_a_soft_group_also_move_one_at_a_time():
    cloud = StandIn({"a": "A", "b": "B"}, groups={"g": ["a", "b"]}, group_policy="soft-affinity")
    assert cloud.apply(["a A C", "b B D"]).result.status == "complete"
    assert [request.others for request in cloud.requests] == [[], []]
