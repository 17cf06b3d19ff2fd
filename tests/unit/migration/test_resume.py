"""Going on after a kill, with no local state."""

import pytest

from tests.unit.migration.stand_in import Killed, StandIn, outcomes, started

MOVES = ["a A C", "p B D", "p D A"]


def killed(after, **settings):
    cloud = StandIn({"a": "A", "p": "B"}, room=1, **settings)
    cloud.kill_after(after)
    with pytest.raises(Killed):
        cloud.apply(MOVES, max_parallel=1, poll_interval=1)
    return cloud


@pytest.mark.parametrize("seconds", range(0, 60, 2))
def test_a_kill_at_any_moment_repeats_nothing(seconds):
    cloud = killed(seconds)
    assert (outcomes(cloud.apply(MOVES)), len(cloud.requests)) == (["completed"] * 3, 3)


def test_an_adopted_migration_ends_before_another_starts():
    cloud = killed(5, seconds={"a": 100, "p": 100})
    result = cloud.apply(MOVES).result
    assert sum(move.adopted for move in result.moves) == 1
    assert (result.status, cloud.requests[1].others) == ("complete", [])


def test_an_adopted_failure_halts_and_the_result_still_knows_what_was_made():
    cloud = StandIn({"a": "A", "b": "A", "c": "A"}, faults={"b": "rollback"}, seconds={"b": 100})
    moves = ["a A B", "b A C", "c A D"]
    cloud.kill_after(50)
    with pytest.raises(Killed):
        cloud.apply(moves)
    assert (outcomes(cloud.apply(moves)), started(cloud)) == (
        ["completed", "migration_failed", "run_stopped"],
        ["a", "b"],
    )


def test_check_mode_rebuilds_a_killed_runs_result():
    cloud = killed(50)
    applied = cloud.apply(MOVES, check_only=True)
    assert (outcomes(applied), applied.result.problems) == (["completed", "completed", "in_flight"], ())
    assert (applied.result.status, len(cloud.requests), cloud.remedies) == ("partial", 3, [])
