"""A plan that has waited too long is refused, unless it has begun."""

from datetime import timedelta

import pytest

from tests.unit.migration.stand_in import START, Killed, StandIn

MOVES = ["a A B", "b A C"]
DAY = 86400


@pytest.fixture
def cloud():
    return StandIn({"a": "A", "b": "A"})


@pytest.mark.parametrize("check_only", [False, True])
def test_an_old_plan_is_refused(cloud, check_only):
    result = cloud.apply(MOVES, created_at=START - timedelta(seconds=DAY + 1), check_only=check_only).result
    assert (result.status, [each.code for each in result.problems], cloud.requests) == ("failed", ["plan_too_old"], [])


@pytest.mark.parametrize(
    "given",
    [
        {"created_at": START - timedelta(seconds=DAY)},
        {"created_at": START - timedelta(days=400), "max_plan_age": 0},
        {"created_at": None, "max_plan_age": 1},
    ],
    ids=["a day old", "no limit", "by hand"],
)
def test_others_are_applied(cloud, given):
    assert cloud.apply(MOVES, **given).result.status == "complete"


@pytest.mark.parametrize(("cloud_ahead", "status"), [(2, "failed"), (-2, "complete")])
def test_the_cloud_s_clock_decides(cloud, cloud_ahead, status):
    cloud.now = lambda: START + timedelta(days=cloud_ahead)
    created_at = START + timedelta(days=min(0, cloud_ahead))
    assert cloud.apply(MOVES, created_at=created_at).result.status == status


def test_a_plan_that_has_begun_is_resumed(cloud):
    cloud.apply(MOVES, batch_size=1)
    cloud.clock.sleep(3 * DAY)
    assert cloud.apply(MOVES).result.status == "complete"


def test_a_plan_whose_only_attempt_failed_has_begun(cloud):
    cloud.faults["a"] = "rollback"
    assert [move.outcome for move in cloud.apply(MOVES).result.moves] == ["failed", "not_started"]
    cloud.faults.clear()
    cloud.clock.sleep(3 * DAY)
    assert cloud.apply(MOVES).result.status == "complete"


def test_a_plan_whose_first_move_is_in_flight_has_begun(cloud):
    cloud.seconds["a"] = 200
    cloud.kill_after(60)
    with pytest.raises(Killed):
        cloud.apply(MOVES)
    cloud.calls_to_live = float("inf")
    assert cloud.apply(MOVES, max_plan_age=30).result.status == "complete"
