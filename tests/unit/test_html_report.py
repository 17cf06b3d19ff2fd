"""What the HTML report says, as read with no browser."""

import html
import json
import os
import re
import sys
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.load import HostUse, Load, ServerUse
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Generation, Progress, read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import FailedCheck, read_result
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import CloudIdentity
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.browser.cases import example, page_of, run_of
from tests.clouds import cloud, crowd, group, plan_for, server
from tools.programs import ROOT, run


@pytest.fixture(scope="module")
def planned():
    return example()


def verdict(page):
    tone, title = re.search(r'id="verdict" class="card (\w+)".*?<h1>(.*?)</h1>', page, re.DOTALL).groups()
    return tone, html.unescape(title)


def drawn(page):
    return json.loads(re.search(r'id="cloud">(.*?)</script>', page).group(1))


def test_a_sound_plan_and_its_run_are_good(planned):
    snapshot, plan = planned
    assert verdict(page_of(snapshot, plan, None)) == ("good", "Safe to apply: 4 moves")
    assert verdict(page_of(snapshot, plan, run_of(plan))) == ("good", "Run complete: 4 moves")
    assert verdict(page_of(snapshot, None, run_of(plan))) == ("good", "Run complete: 4 moves")


def test_an_unsafe_move_is_found_whatever_the_plan_claims(planned):
    snapshot, plan = planned
    locked = next(each for each in snapshot.servers if each.locked)
    move = replace(plan.moves[0], server_id=locked.id, source=locked.host)
    page = page_of(snapshot, replace(plan, moves=(move, *plan.moves[1:])), None)
    assert verdict(page) == ("bad", "Do not apply: this plan is not safe")
    assert "unsafe: server_locked" in page


@pytest.mark.parametrize(
    ("change", "says"),
    [({"cloud": CloudIdentity(id="other")}, "another cloud"), ({"policy": read_policy({"drain": ["cmp99"]})}, "cmp99")],
)
def test_a_plan_that_does_not_fit_the_snapshot_gets_no_page(planned, change, says):
    with pytest.raises(InputError, match=says):
        page_of(planned[0], replace(planned[1], **change), None)


@pytest.mark.parametrize(
    ("change", "tone", "says"),
    [
        ({"warnings": ("A rule matches nothing.",)}, "warn", "A rule matches nothing."),
        ({"moves": ()}, "warn", "The plan was edited"),
    ],
)
def test_a_doubtful_plan_is_not_good(planned, change, tone, says):
    page = page_of(planned[0], replace(planned[1], **change), None)
    assert verdict(page)[0] == tone
    assert says in page


@pytest.mark.parametrize(
    ("status", "last", "change", "tone", "title"),
    [
        ("failed", ["failed"], {}, "bad", "Run failed: 3 of 4 moves completed"),
        ("complete", ["unknown"], {}, "bad", "Run failed: 3 of 4"),
        ("failed", [], {}, "bad", "Run failed: 4 of 4"),
        ("complete", [], {"problems": (FailedCheck(code="parked", reason="it is parked"),)}, "bad", "Run failed"),
        ("failed", ["unknown"], {"ended_at": None}, "bad", "Run failed, and unfinished"),
        ("partial", ["skipped"], {}, "warn", "Run partial: 3 of 4"),
        ("partial", [], {"stopped_by": "cancelled"}, "warn", "Run partial: 4 of 4"),
        ("complete", ["not_started"], {}, "warn", "Run partial: 3 of 4"),
        ("complete", [], {"ended_at": None}, "warn", "Run unfinished"),
        ("complete", [], {"after": None}, "warn", "Run complete: 4 moves, with warnings"),
    ],
)
def test_a_run_is_as_bad_as_its_worst_part(planned, status, last, change, tone, title):
    found = verdict(page_of(*planned, replace(run_of(planned[1], status, *last), **change)))
    assert found[0] == tone
    assert found[1].startswith(title)


def test_a_run_is_judged_by_what_it_achieved(planned):
    snapshot, plan = planned
    page = page_of(snapshot, plan, replace(run_of(plan), after=plan.before))
    assert verdict(page) == ("warn", "Run complete: 4 moves, with 2 rule violations left")
    assert "2 more" in page


def test_a_server_is_drawn_where_the_run_left_it(planned):
    snapshot, plan = planned
    data = drawn(page_of(snapshot, plan, run_of(plan, "failed", "failed", "not_started")))
    where = {each["id"]: data["hosts"][each["on"][1]]["name"] for each in data["servers"]}
    expected = [move.target for move in plan.moves[:2]] + [move.source for move in plan.moves[2:]]
    assert [where[move.server_id] for move in plan.moves] == expected


def test_a_plan_and_result_written_by_hand(planned):
    move = {"server_id": "s14", "source": "cmp03", "target": "cmp04"}
    plan = read_plan({"moves": [move]})
    page = page_of(planned[0], plan, None)
    assert verdict(page) == ("warn", "Safe to apply: 1 move, with warnings")
    assert "holds no policy" in page
    result = read_result({"status": "partial", "moves": [{**move, "outcome": "not_started", "code": "check_mode"}]})
    assert verdict(page_of(planned[0], plan, result)) == ("warn", "Check mode: nothing was moved")


def test_a_snapshot_alone():
    servers = [server("a", "A"), server("b", "A")]
    assert verdict(page_of(cloud("AB", servers), None, None))[0] == "plain"
    assert verdict(page_of(cloud("", []), None, None))[0] == "plain"
    broken = cloud("AB", servers, [group("anti-affinity", "a", "b")])
    assert verdict(page_of(broken, None, None)) == ("warn", "Snapshot: 2 rule violations")


def test_a_drain_is_finished_if_the_cloud_says_so():
    snapshot = cloud("AB", crowd(2))
    plan = plan_for(snapshot, drain=["A"])
    skipped = run_of(plan, "partial", "skipped")
    assert verdict(page_of(snapshot, plan, skipped))[1] == "Drain unfinished: A is not empty"
    assert verdict(page_of(snapshot, plan, replace(skipped, after=plan.after)))[1].startswith("Run partial")


def test_what_is_stuck_is_explained():
    snapshot = cloud("AB", crowd(2, locked=True))
    plan = plan_for(snapshot, drain=["A"])
    page = html.unescape(page_of(snapshot, plan, None))
    assert verdict(page) == ("bad", "Drain cannot finish: A will not be empty")
    assert "web-A0 stays on A: it is locked. Unlock it, or set drain_locked." in page
    assert all(each.reason in page for each in (*plan.left_in_place, *plan.unchecked, plan.why_empty))


@pytest.mark.parametrize(
    ("gains", "sentence"),
    [
        ([50, 80, 90, 100], "2 moves give 80% of the gain."),
        ([89.9, 90, 95, 100], "1 move gives 89% of the gain."),
        ([-5, 1, 2, 100], "4 moves give all of the gain."),
        ([5, -1, -2, -3], "There is no gain: the costs rise by 3."),
    ],
)
def test_the_gain_in_a_sentence(planned, gains, sentence):
    snapshot, plan = planned
    steps = [Progress(gain=gain, violations=0, vcpu_deviation=0, memory_deviation_gib=0) for gain in gains]
    moves = tuple(replace(move, after=step) for move, step in zip(plan.moves, steps, strict=True))
    assert sentence in page_of(snapshot, replace(plan, moves=moves), None)


@pytest.mark.parametrize("costs", [[0], [-7.5], [0.002, 0.001], [1e15, 1e15 - 1], [5, -5]])
def test_convergence_at_any_scale(planned, costs):
    snapshot, plan = planned
    history = tuple(Generation(number=n, rules_mended=0, cost=cost) for n, cost in enumerate(costs))
    assert "Convergence" in page_of(snapshot, replace(plan, search=replace(plan.search, convergence=history)), None)


def test_load_that_was_not_measured_is_not_shown_as_measured():
    snapshot = cloud("ABCD", [*crowd(1), *crowd(2, "B"), *crowd(1, "C"), *crowd(1, "D")])
    load = Load(servers={"web-A0": ServerUse(cpu=1), "web-B0": ServerUse(cpu=1)}, hosts={"D": HostUse(cpu=5)})
    bars = [host["bars"][2] for host in drawn(page_of(replace(snapshot, load=load), None, None))["hosts"]]
    assert [(bar.get("used"), bar.get("guessed")) for bar in bars] == [
        ([1, 1], False),
        ([3, 3], True),
        (None, None),
        ([5, 5], False),
    ]


def test_the_same_input_gives_the_same_bytes_in_another_process(planned, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1")
    code = "from tests.browser.cases import *; s, p = example(); print(ascii(page_of(s, p, run_of(p))))"
    assert run(sys.executable, "-c", code, cwd=ROOT).strip() == ascii(page_of(*planned, run_of(planned[1])))
