"""The short cuts that descent takes in a large cloud."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import compile_problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.walk import Walk
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.ordering import descent

from tests.clouds import cloud, crowd


@pytest.mark.parametrize("short_cut", ["TARGETS_EXAMINED", "MOST_EXACT_SHAPES"])
def test_a_short_cut_leaves_the_steps_as_they_are(monkeypatch, short_cut):
    servers = [each for count, on in enumerate("BCDEFGHIJ") for each in crowd(count // 2, on)] + crowd(8)
    load = {"servers": {each["id"]: {"cpu": 1 + number / 1000} for number, each in enumerate(servers)}}
    policy = read_policy({"costs": {"cpu_load_balance": 1000, "moves": 1}})
    problem = compile_problem(Context(cloud("ABCDEFGHIJ", servers, load=load), policy)).problem
    descent.descend(exact := Walk(problem))
    monkeypatch.setattr(descent, short_cut, 4)
    descent.descend(quick := Walk(problem))
    assert exact.steps
    assert quick.steps == exact.steps
