"""Evenkeel and Nova's real scheduler agree on random clouds. `make differential` asks about many more pairs."""

import json

import pytest

from tools.differential.cautions import CAUTIONS, is_needless, is_unsafe
from tools.differential.comparing import DECLARED, build_visible, compare
from tools.differential.sampling import Sampler
from tools.differential.tally import unexercised
from tools.lab.settings import PROJECT_ROOT

SEEDS = (0, 1)  # between them they reach every rule


@pytest.fixture(scope="module")
def trials(lab):
    sampler = Sampler(examples=1)
    return [trial for seed in SEEDS for trial in compare(lab, seed, sampler)]


def test_nova_refuses_nothing_that_we_allow(trials):
    assert [str(trial) for trial in trials if is_unsafe(trial)] == []


def test_only_cautions_refuse_what_nova_allows(trials):
    assert [str(trial) for trial in trials if is_needless(trial)] == []


def test_every_rule_is_seen_to_accept_and_to_refuse(trials):
    if not any(server.scheduler_hints for server in trials[0].context.snapshot.servers):
        pytest.skip("the seeds are chosen for clouds with scheduler hints, which this API does not show")
    assert unexercised(trials) == []


def test_each_caution_is_documented():
    page = (PROJECT_ROOT / "docs/development/differential.md").read_text()
    section = page.partition("## Cautions")[2].partition("\n## ")[0]
    assert [code for code in CAUTIONS if f"| `{code}` |" not in section] == []


def test_nova_accepts_every_move_of_a_rebalance(lab, playbook, tmp_path):
    build_visible(lab, SEEDS[0], movable=True)
    (tmp_path / "policy.yml").write_text(json.dumps({**DECLARED, "min_gain": 0, "max_moves": 6}))
    variables = {"evenkeel_policy_file": "policy.yml", "migrate_poll_interval": 0.3}

    run = playbook("rebalance", extra_vars=variables, env=lab.env)

    assert run.rc == 0, run.output
    moves = json.loads((tmp_path / "evenkeel-output/result.json").read_text())["moves"]
    assert len(moves) >= 3
    assert [record["status"] for record in lab.migrations()] == ["completed"] * len(moves)
