import random
from functools import cache

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort

from tests.brute_force import COSTS, best_merit, merit_of
from tests.clouds import GENETIC_ONLY, cloud, host, random_cloud, server

SEEDS = range(60)


@cache
def tiny_case(seed):
    rng = random.Random(seed)
    hosts = rng.randint(2, 4)
    servers = rng.randint(4, {2: 9, 3: 7, 4: 5}[hosts])
    limit = rng.choice([None, None, None, rng.randint(1, 4)])
    snapshot, policy = random_cloud(seed, hosts, servers, rng.choice([0.5, 0.7, 0.9]), max_moves=limit, **COSTS)
    return snapshot, policy, best_merit(snapshot, policy)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tiny_cloud_gets_the_plan_of_brute_force(seed):
    snapshot, policy, best = tiny_case(seed)
    assert merit_of(snapshot, policy, make_plan(snapshot, policy).moves) == best


@pytest.mark.parametrize("seed", SEEDS)
def test_so_it_does_from_the_genetic_algorithm_alone(seed):
    snapshot, policy, best = tiny_case(seed)
    assert merit_of(snapshot, policy, make_plan(snapshot, policy, solver=GENETIC_ONLY).moves) == best


def test_an_end_state_that_cannot_be_reached_gives_way_to_the_best_that_can():
    # Trading `heavy` for `light` would be best, but neither fits anywhere else.
    servers = [server("heavy", "A", 8, 60), server("small", "A", 2, 2), server("fixed", "A", 4, 1, locked=True)]
    servers += [server("light", "B", 2, 60)]
    plan = make_plan(cloud("AB", servers), read_policy(COSTS), solver=GENETIC_ONLY)
    assert [move.server_id for move in plan.moves] == ["small"]


@pytest.mark.parametrize("seed", range(40))
def test_no_plan_beats_the_lower_bounds(seed):
    balanced = make_plan(*random_cloud(seed, 3, 8, fill=0.5, **COSTS))
    least = balanced.lower_bounds.vcpu_deviation or 0  # none if no host is open
    assert least <= min(balanced.after.vcpu_deviation, balanced.before.vcpu_deviation)
    repaired = make_plan(*random_cloud(seed, 3, 8, fill=0.5, goal="repair"))
    assert repaired.after.violations or repaired.lower_bounds.repair_moves <= len(repaired.moves)


def test_the_bounds_know_of_whole_servers_pins_zones_and_cliques():
    def bounds(hosts, servers, **policy):
        return make_plan(cloud(hosts, servers), read_policy(policy)).lower_bounds

    three = [server(f"db-{number}", "A", 4) for number in range(3)]
    assert bounds("AB", three).vcpu_deviation == 2
    assert bounds("AB", [server("big", "A", 12, locked=True), server("web", "A", 2)]).vcpu_deviation == 5
    zones = [host("A", zone="east"), host("B", zone="east"), host("C", zone="west"), host("D", zone="west")]
    assert bounds(zones, [*three, server("web", "C", 4)]).vcpu_deviation == 2
    assert bounds("ABC", three, affinity={"db-.*": {"never_with": "db-.*"}}).repair_moves == 2
    assert bounds([host("A", 4), "B"], three).repair_moves == 2
    assert bounds("AB", three, drain="A").repair_moves == 3


def test_a_large_family_is_not_given_up_because_its_first_members_cannot_move():
    hosts = [f"h{number:02}" for number in range(70)]
    servers = [server(f"kin-{name}", name, locked=name != "h69") for name in hosts]
    policy = read_policy({"goal": "repair", "affinity": {"kin-.*": {"always_with": "kin-.*"}}})
    plan = make_plan(cloud(hosts, servers), policy, effort=Effort(0))
    assert [move.server_id for move in plan.moves] == ["kin-h69"]
