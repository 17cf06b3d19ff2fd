"""Budgets, the order of moves, when a search stops, and the classic algorithm."""

from itertools import count

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import compile_problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort, Timer
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.walk import Step, Walk
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.ordering.priority import best_first

from tests.brute_force import COSTS
from tests.clouds import RULES, cloud, host, random_cloud, server


def test_a_memory_budget_steers_the_search():
    servers = [server("wide", "A", 6, 32), server("fixed", "A", 6, 1, locked=True)]
    servers += [server(f"light-{number}", "A", 2, 2) for number in range(2)]

    def moved(**budget):
        return {move.server_id for move in make_plan(cloud("AB", servers), read_policy({**COSTS, **budget})).moves}

    assert moved(max_moves=1) == {"wide"}
    assert moved(max_moved_gib=4) == {"light-0", "light-1"}


def test_the_checker_and_the_plan_name_a_spent_memory_budget():
    snapshot = cloud("AB", [server("db-1", "A"), server("db-2", "A")])
    plan = make_plan(snapshot, read_policy({"affinity": RULES, "max_moved_gib": 3.9}))
    assert [each.cause for each in plan.unresolved] == ["max_moved_gib"]
    overspent = Plan(moves=make_plan(snapshot, read_policy({})).moves, policy=plan.policy)
    assert [problem.code for problem in check_plan(snapshot, overspent).problems] == ["max_moved_gib"]


def test_rules_are_mended_first_and_then_the_largest_gains_are_taken():
    servers = [server(f"web-{n}", "A", vcpus) for n, vcpus in enumerate([1, 2, 4, 8])]
    servers += [server("fixed", "A", 15, locked=True), server("db-1", "B", 1), server("db-2", "B", 1)]
    moves = make_plan(
        cloud([host(name, 32) for name in "ABCDEFG"], servers), read_policy({**COSTS, "affinity": RULES})
    ).moves
    assert [move.code for move in moves] == ["never_with", *["balance"] * 4]
    assert [move.vcpus for move in moves[1:]] == [8, 4, 2, 1]


def test_moves_off_one_crowded_host_are_not_compared_in_pairs(monkeypatch):
    snapshot = cloud([host(name, 4096, 8192) for name in "AB"], [server(f"web-{n}", "A") for n in range(1000)])
    problem = compile_problem(Context(snapshot, read_policy({}))).problem
    steps, valued, change = [Step(block, 0, 1) for block in range(500)], count(), Walk.change
    monkeypatch.setattr(Walk, "change", lambda *args: (next(valued), change(*args))[1])
    assert sorted(best_first(problem, steps)) == steps
    assert next(valued) < 80 * len(steps)


@pytest.mark.parametrize("hosts", [10, 70])
def test_a_time_limit_gives_the_best_safe_plan_so_far_and_progress_is_shown(hosts):
    snapshot, policy = random_cloud(2, hosts, 6 * hosts, fill=0.7)
    lines = []
    plan = make_plan(snapshot, policy, effort=Effort(1000, timer=Timer(120, lines.append, count().__next__)))
    assert plan.search.stopped_by == "time_limit"
    assert "time_limit" in plan.warnings[-1]
    assert plan.after.violations < plan.before.violations
    assert not check_plan(snapshot, plan).problems
    assert lines


def test_a_search_says_why_it_stopped():
    def stopped_by(snapshot, policy, factor=1):
        return make_plan(snapshot, policy, effort=Effort(factor)).search.stopped_by

    webs = [server(f"web-{number}", "A") for number in range(8)]
    one_clash = cloud("ABCDEF", [*webs, server("db-1", "B"), server("db-2", "B")])
    assert stopped_by(one_clash, read_policy({"affinity": RULES, "goal": "repair"})) == "bound"
    assert stopped_by(*random_cloud(2, 8, 40, fill=0.7), 0.05) == "work"
    assert stopped_by(*random_cloud(2, 8, 40, fill=0.7), 1000) == "stall"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"first_population": "random"},
        *({"selection": each} for each in ("rws", "sus", "rank", "random", "tournament")),
        *({"crossover": each} for each in ("two_points", "uniform", "scattered")),
        *({"mutation": each} for each in ("swap", "inversion", "scramble", "adaptive")),
    ],
    ids=str,
)
def test_the_classic_algorithm_gives_a_safe_and_repeatable_plan(options):
    classic = {"generations": 12, "population": 40, **options}
    snapshot, policy = random_cloud(22, 4, 14, fill=0.4, algorithm="classic", classic=classic)
    plan = make_plan(snapshot, policy)
    assert plan.policy.costs == {"vcpu_balance": 1000, "moves": 1}
    assert plan.search.generations == 12
    assert not check_plan(snapshot, plan).problems
    assert plan == make_plan(snapshot, policy)
    assert options or plan.after.vcpu_deviation < plan.before.vcpu_deviation


@pytest.mark.parametrize("servers", [1, 2])
@pytest.mark.parametrize("crossover", ["single_point", "two_points"])
@pytest.mark.parametrize("mutation", ["random", "swap", "inversion", "scramble", "adaptive"])
def test_the_classic_algorithm_takes_the_smallest_cloud(servers, crossover, mutation):
    snapshot = cloud("AB", [server(f"web-{number}", "A") for number in range(servers)])
    classic = {"generations": 9, "population": 10, "first_population": "random", "crossover": crossover}
    policy = read_policy({"algorithm": "classic", "classic": {**classic, "mutation": mutation}})
    assert len(make_plan(snapshot, policy).moves) == servers - 1


def test_the_classic_algorithm_refuses_a_large_cloud():
    snapshot = cloud("AB", [server(f"web-{number}", "A") for number in range(5001)])
    with pytest.raises(InputError, match="limited to 5,000 servers"):
        make_plan(snapshot, read_policy({"algorithm": "classic"}))
