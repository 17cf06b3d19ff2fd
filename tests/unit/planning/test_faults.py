"""Small inputs that a planner easily gets wrong, each with the right result."""

from collections import Counter

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.files import read_file
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot

from tests.clouds import hosts_after, plan_for
from tools.programs import ROOT

FIXTURES = ROOT / "tests/fixtures"


def case(name):
    folder = FIXTURES / "faults" / name
    return read_snapshot(read_file(str(folder / "snapshot.yml"))), read_file(str(folder / "policy.yml"))


def routes(plan):
    return sorted((move.server_id, move.source, move.target) for move in plan.moves)


@pytest.fixture
def planned(plan_by_either):
    def plan(name, **more):
        snapshot, policy = case(name)
        return plan_by_either(snapshot, **policy | more)

    return plan


def test_blazars_free_pool_takes_no_server(planned):
    assert [each[1:] for each in routes(planned("blazar-freepool"))] == [("A", "B")] * 2


def test_a_cold_move_may_go_to_an_older_hypervisor(planned):
    assert [(move.kind, move.target) for move in planned("cold-move-held-by-live-checks").moves] == [("cold", "B")]


def test_an_overridden_rule_is_reported(planned):
    assert "'a|b never_with a|b' does not hold" in planned("contradicting-rules-silent").warnings[0]


def test_a_drain_warns_of_the_hosts_that_it_fills(planned):
    plan = planned("drain-fills-hosts-no-warning")
    assert len(plan.moves) == 8
    assert "B ends at 100% of its memory" in plan.warnings[0]


@pytest.mark.parametrize("more", [{}, {"costs": {"moves": 1}}])
def test_a_drain_goes_to_the_empty_host(planned, more):
    plan = planned("drain-piles-on-one-host", **more)
    assert ([move.target for move in plan.moves], plan.warnings) == (["C", "C"], ())


def test_an_excluded_server_can_be_drained_and_is_never_balanced(planned):
    assert not planned("excluded-cannot-be-drained").moves
    assert routes(planned("excluded-cannot-be-drained", drain_excluded=True, goal="balance")) == [("a", "A", "C")]


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"costs": {"vcpu_balance": 1000, "moves": 1}},
        {"goal": "repair", "rules": [{"servers": ".*", "never_with": ".*"}]},
    ],
)
def test_the_server_without_a_local_disk_moves(planned, more):
    assert routes(planned("local-disk-is-free", **more)) == [("on-volume", "A", "B")]


def test_make_space_looks_past_hosts_that_can_gain_nothing(planned):
    plan = planned("make-space-gives-up")
    assert (plan.slots.after, len(plan.moves)) == (30, 4)


def test_idle_hosts_of_another_zone_leave_an_even_zone_alone(planned):
    assert planned("other-zone-skews-balance").why_empty.code == "well_placed"


def test_a_pattern_that_backtracks_is_refused():
    snapshot, policy = case("pattern-hangs")
    with pytest.raises(InputError, match=r"the pattern .* the server 'a+' \(id s\)"):
        plan_for(snapshot, **policy)


def test_a_paused_server_is_not_parked(planned):
    assert routes(planned("paused-moved-twice")) == [("paused", "A", "B"), ("run", "B", "C"), ("run", "C", "A")]


def test_a_server_that_breaks_require_may_wait_where_it_still_does(planned):
    plan = planned("pinned-swap-no-parking")
    assert (len(plan.moves), plan.moves[0].target, plan.after.violations) == (3, "C", 0)


def test_a_projects_one_move_is_the_best_one(planned):
    assert planned("project-limit-false-optimum").after.vcpu_deviation == 2.055


def test_a_small_drift_is_tolerated(planned):
    assert planned("small-drift-no-threshold", tolerance=25).why_empty.code == "within_tolerance"
    assert planned("small-drift-no-threshold", tolerance=9).moves


def test_a_drain_parts_a_soft_group(planned):
    assert sorted(move.target for move in planned("soft-group-drained-together").moves) == ["B", "C"]


def test_a_rack_out_of_reach_does_not_lower_a_spreads_limit(planned):
    for scope in {"zones": "az1"}, {}:
        plan = planned("spread-counts-unreachable-racks", scope=scope)
        assert ([move.server_id for move in plan.moves], plan.unresolved) == (["db-1"], ())


def test_an_even_spread_leaves_no_rack_empty(planned):
    plan = planned("spread-leaves-a-rack-empty", rules=[{"servers": "db-.*", "spread": {"key": "rack", "even": True}}])
    racks = Counter(host[1] for host in hosts_after(case("spread-leaves-a-rack-empty")[0], plan).values())
    assert (sorted(racks.values()), [move.code for move in plan.moves]) == ([1, 1, 2], ["spread"])


def test_stopped_servers_can_be_left_out_of_the_balance(planned):
    assert not planned("stopped-servers-pile-running-ones", balance_stopped=False).moves
