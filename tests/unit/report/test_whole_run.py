"""The page of a run of several rounds, and of a cloud that others change meanwhile."""

from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.action.placement_report import report_files
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.formats import render
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.subject import subject_of
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.whole_run import with_ending, with_rounds

from tests.pages import heading, hosts_after
from tests.unit.migration.stand_in import StandIn


def run(cloud, *moves):
    plan = read_plan({"moves": [dict(zip(("server_id", "source", "target"), each, strict=True)) for each in moves]})
    return plan, cloud.apply_plan(plan, Limits(max_parallel=1)).result


def page(subject):
    return render(subject, "html", report_files()).content


def hosts(cloud):
    return {name: state.host for name, state in cloud.servers.items()}


def test_servers_that_others_moved_deleted_or_created_are_drawn_as_they_are():
    cloud = StandIn({"a": "A", "b": "B", "c": "C"})
    before = cloud.snapshot()
    cloud.change("b", host="E")
    cloud.servers["n"] = replace(cloud.servers.pop("c"), host="D")
    drawn = page(subject_of(before, *run(cloud, "aAF")))
    assert hosts_after(drawn) == {"a": "F", "b": "E", "n": "D"}
    assert all(each in drawn for each in ("b was moved to E by someone else", "c was deleted", "n is new"))


def test_a_cancelled_run_draws_the_moves_that_it_completed():
    cloud = StandIn({"a": "A", "b": "B"}, seconds={"a": 10, "b": 1000})
    before = cloud.snapshot()
    cloud.at(100, cancelled=True)
    assert hosts_after(page(subject_of(before, *run(cloud, "aAF", "bBF")))) == hosts(cloud) == {"a": "F", "b": "B"}


@pytest.mark.parametrize(
    ("again", "title"),
    [
        (["aAE", "bBF", "nDC"], "Run complete: 3 moves, after 1 failed attempt"),
        (["bBF"], "Run failed: 1 of 2 moves completed"),
    ],
)
def test_one_page_tells_every_round_with_the_failure(again, title):
    cloud = StandIn({"a": "A", "b": "B"}, faults={"a": "rollback"})
    first = subject_of(cloud.snapshot(), *run(cloud, "aAF", "bBF"))
    cloud.faults.clear()
    cloud.servers["n"] = replace(cloud.servers["b"], host="D")
    drawn = page(with_rounds(first, [run(cloud, *again)]))
    assert (heading(drawn), hosts_after(drawn), "a to F, failed" in drawn) == (title, hosts(cloud), True)


@pytest.mark.parametrize("status", ["failed", "partial"])
def test_an_ending_overrules_moves_that_went_well(status):
    cloud = StandIn({"a": "A"})
    drawn = page(with_ending(subject_of(cloud.snapshot(), *run(cloud, "aAF")), status, "Your task failed."))
    assert (heading(drawn).startswith(f"Run {status}"), "Your task failed" in drawn) == (True, True)


@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_server_that_was_deleted_is_no_longer_in_error(is_deleted):
    cloud = StandIn({"a": "A", "b": "B"})
    cloud.change("b", status="ERROR")
    before = cloud.snapshot()
    if is_deleted:
        del cloud.servers["b"]
    assert ("In ERROR: b" in page(subject_of(before, *run(cloud, "aAF")))) != is_deleted
