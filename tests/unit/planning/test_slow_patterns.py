"""A pattern that backtracks on a name is an error, in every module that matches patterns."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.rules import matching

from tests.module_call import call

SLOW = r"(?:\w+-?)+-db"
LONG = "a" * 60
RULE = {"rules": [{"servers": SLOW, "never_with": SLOW}]}
SERVER = f"the server '{LONG}' (id s0)"


@pytest.fixture(autouse=True)
def short_allowance(monkeypatch):
    monkeypatch.setattr(matching, "SPARE_SECONDS", 0.1)


def snapshot(names=(LONG,), host="B"):
    return {
        "hosts": [{"name": name, "vcpus": 8000, "memory_mb": 8192} for name in ("A", host)],
        "aggregates": [{"name": LONG, "hosts": ["A"]}],
        "servers": [
            {"id": f"s{number}", "name": name, "host": "A", "vcpus": 1, "memory_mb": 1}
            for number, name in enumerate(names)
        ],
    }


@pytest.mark.parametrize(
    ("policy", "key", "named"),
    [
        (RULE, "rules[0].servers", SERVER),
        ({"affinity": {"web": {"always_with": SLOW}}}, "rules[0].always_with", SERVER),
        ({"exclude": {"names": [SLOW]}}, "exclude.names", SERVER),
        ({"scope": {"hosts": [SLOW]}}, "scope.hosts", f"the host '{LONG}'"),
        ({"nova": {"cells": {"one": [SLOW]}}}, "nova.cells.one", f"the host '{LONG}'"),
        ({"rules": [{"servers": ".*", "avoid": SLOW}]}, "rules[0].avoid.hosts", f"the host '{LONG}'"),
        ({"rules": [{"servers": ".*", "spread": {"aggregates": SLOW}}]}, "rules[0].spread", f"the aggregate '{LONG}'"),
    ],
)
def test_planning_names_the_key_the_pattern_and_the_name(policy, key, named):
    message = call("migration_plan", snapshot=snapshot(host=LONG), policy=policy)["msg"]
    assert message.startswith(f"policy: {key}: the pattern '{SLOW}' takes too long on the name of {named}.")


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("plan_check", {"plan": {"moves": [], "policy": RULE}}),
        ("placement_report", {"plan": {"moves": [], "policy": RULE}, "format": "html"}),
        ("rank_hosts", {"policy": RULE, "servers": [{"id": "s0"}]}),
        ("snapshot_edit", {"policy": RULE, "anonymise": True}),
        ("snapshot_edit", {"changes": {"remove": [SLOW]}}),
    ],
)
def test_so_do_the_other_modules(module, options, tmp_path):
    dest = {"dest": tmp_path / "report"} if module == "placement_report" else {}
    message = call(module, snapshot=snapshot(host=LONG), **options, **dest)["msg"]
    assert f"'{SLOW}' takes too long" in message
    assert LONG in message


@pytest.mark.parametrize(("names", "rules"), [(2000, 1), (4, 500)])
def test_matches_that_are_each_a_little_slow_add_up(names, rules):
    cloud = snapshot([f"{number:018}" for number in range(names)])
    policy = {"rules": [{"servers": SLOW, "avoid": "B"}] * rules}
    assert "takes too long" in call("migration_plan", snapshot=cloud, policy=policy)["msg"]


def test_ordinary_names_never_use_up_the_allowance():
    names, matcher = [f"shop-db-{number}" for number in range(100_000)], matching.Matcher()
    for _ in range(10):
        assert matcher.names(r"(\w+)-db-\d+", names, "key") == names
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_another_thread_gets_the_same_answers():
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(matching.Matcher().names, SLOW, ["web", "shop-db"], "key").result() == ["shop-db"]
        with pytest.raises(InputError, match="takes too long"):
            thread.submit(matching.Matcher().names, SLOW, [LONG], "key").result()
