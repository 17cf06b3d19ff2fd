"""The operator's own filters, costs and balancers."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data

from tests.clouds import cloud, crowd, host, hosts_after, plan_for, server

EXAMPLES = Path(__file__).parents[3] / "examples/plugins"
HEADS = {"filter": "filter_hosts", "cost": "host_costs", "balancer": "mark_hosts"}


@pytest.fixture
def plugin(tmp_path):
    def write(kind, body, **more):
        (file := tmp_path / "mine.py").write_text(
            f"import os, sys, time\ndef {HEADS[kind]}(facts, options, server=None, hosts=()):\n    {body}\n"
        )
        return [{"kind": kind, "file": str(file), **more}]

    return write


def example(kind, name, **more):
    assert len((EXAMPLES / name).read_text().splitlines()) < 20
    return [{"kind": kind, "file": str(EXAMPLES / name), **more}]


def test_the_example_filter():
    servers = [server("db", "A", metadata={"licence": "oracle"})]
    snapshot = cloud("ABCD", servers, aggregates=[{"name": "oracle", "hosts": ["C"]}])
    assert hosts_after(snapshot, plan_for(snapshot, drain="A", plugins=example("filter", "licensed.py"))) == {"db": "C"}


def test_the_example_cost():
    plugins = example("cost", "power_price.py", factor=10, options={"A": 3, "B": 2, "C": 0.5})
    plan = plan_for(cloud("ABC", crowd(2)), costs={"moves": 1}, plugins=plugins)
    assert [move.target for move in plan.moves] == ["C", "C"]
    assert (plan.costs[0].name, plan.costs[0].before, plan.costs[0].after) == ("power_price", 12, 2)


def test_the_example_balancer():
    plan = plan_for(cloud("ABCD", crowd(8) + crowd(4, "B")), plugins=example("balancer", "crowding.py"))
    assert (plan.balancer.over_used, plan.balancer.under_used) == (("A",), ("C", "D"))
    assert {(move.source, move.target) for move in plan.moves} == {("A", "C"), ("A", "D")}


def test_a_plugin_runs_once_in_its_own_process_after_the_built_in_filters(plugin, tmp_path, capfd):
    body = "print(os.getpid(), server['id'], *(h['name'] for h in hosts), file=open(options['log'], 'a'), flush=True)"
    plugins = plugin("filter", f"{body}; os.write(1, b'noise'); return []", options={"log": str(tmp_path / "log")})
    snapshot = cloud(["A", "B", host("off", enabled=False)], [*crowd(2), server("locked", "A", locked=True)])
    assert plan_for(snapshot, plugins=plugins).why_empty.blocked_by == {"plugin": 2, "server_locked": 1}
    pids, calls = zip(*(line.split(" ", 1) for line in (tmp_path / "log").read_text().splitlines()), strict=True)
    assert (calls, len({*pids, str(os.getpid())})) == (("web-A0 A B", "web-A1 A B"), 2)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("filter", "return 1 / 0", "raised ZeroDivisionError at line 3"),
        ("filter", "return (", "raised SyntaxError"),
        ("filter", "sys.exit(0)", "raised SystemExit"),
        ("filter", "os._exit(0)", "crashed without an answer"),
        ("filter", "return None", "returned a NoneType, not a list"),
        ("filter", "return 'AB'", "returned a str, not a list"),
        ("filter", "return hosts", "something other than host names"),
        ("filter", "return ['off']", "'off', which is not among the hosts"),
        ("filter", "pass\ndel filter_hosts", "defines no function filter_hosts"),
        ("cost", "return {'A': 1}", "gave B no cost"),
        ("cost", "return {'A': 1, 'B': float('nan')}", "gave B no cost"),
        ("cost", "return [1, 2]", "not a dict"),
        ("balancer", "return {'over_used': ['A']}", "the keys over_used and under_used"),
        ("balancer", "return {'over_used': ['A'], 'under_used': ['A']}", "marked A as both"),
    ],
)
def test_a_crash_or_a_wrong_answer_is_an_error_that_names_the_plugin(plugin, kind, body, message):
    with pytest.raises(InputError, match=f"The {kind} plug-in mine .*{message}"):
        plan_for(cloud(["A", "B", host("off", enabled=False)], crowd(2)), plugins=plugin(kind, body))


def test_so_is_a_hang(plugin):
    with pytest.raises(InputError, match=r"mine .* time_limit of 0\.2 seconds"):
        plan_for(cloud("AB", crowd(2)), plugins=plugin("filter", "time.sleep(600)", time_limit=0.2))


def test_a_plan_is_checked_by_its_verdicts_and_loads_no_code(plugin, tmp_path):
    snapshot = cloud("ABC", crowd(1))
    plan = read_plan(to_data(plan_for(snapshot, drain="A", plugins=plugin("filter", "return ['B']"))))
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'loaded')!r}, 'w')")
    elsewhere = replace(plan, moves=(replace(plan.moves[0], target="C"),))
    unjudged = replace(plan, policy=replace(plan.policy, verdicts=None))
    problems = [[each.code for each in check_plan(snapshot, each).problems] for each in (plan, elsewhere, unjudged)]
    assert (problems, (tmp_path / "loaded").exists()) == ([[], ["plugin"], ["plugin"]], False)


def test_verdicts_in_a_policy_count_for_nothing(plugin):
    forged = {"filters": {"mine": {"web-A0": ["B"]}}}
    assert (
        plan_for(cloud("AB", crowd(1)), drain="A", plugins=plugin("filter", "return []"), verdicts=forged).moves == ()
    )


def test_an_empty_plan_claims_no_lower_bound_for_a_plugins_costs():
    plugins = example("cost", "power_price.py", options={"A": -1, "B": -2})
    assert plan_for(cloud("AB", crowd(2)), costs={"moves": 100}, plugins=plugins).why_empty.code == "not_worth_it"
