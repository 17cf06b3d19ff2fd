"""Maintenance windows and estimates."""

from datetime import datetime, timedelta

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.scheduling.estimates import Estimates
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.windows import Windows
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import Invalid

from tests.unit.migration.stand_in import StandIn, in_batches, outcomes, problems, started


@pytest.mark.parametrize(
    ("windows", "now", "hours"),
    [
        ("22:00-06:00", "2026-01-05T22:00+01", 8),
        ("22:00-06:00", "2026-01-05T21:59+01", 0),
        ("22:00-06:00", "2026-01-06T05:00+01", 1),
        ("22:00-06:00", "2026-01-06T06:00+01", 0),
        ("22:00-24:00;00:00-01:00", "2026-01-05T23:00+01", 2),
        ("Fri 22:00-06:00", "2026-01-10T01:00+01", 5),  # a Saturday
        ("Sat 22:00-06:00", "2026-01-10T01:00+01", 0),
        ("Sat-Mon,Wed 01:00-02:00", "2026-01-05T01:00+01", 1),
        ("Sat-Mon,Wed 01:00-02:00", "2026-01-06T01:00+01", 0),
        ("22:00-06:00", "2026-03-28T22:00+01", 7),  # 02:00 becomes 03:00
        ("01:00-02:30", "2026-03-29T01:00+01", 1),
        ("02:30-04:00", "2026-03-29T03:00+02", 1),
        ("22:00-06:00", "2026-10-24T22:00+02", 9),  # 03:00 becomes 02:00
        ("01:00-02:30", "2026-10-25T02:15+01", 0),
        ("02:30-04:00", "2026-10-25T02:45+02", 0),
        ("02:30-04:00", "2026-10-25T02:30+01", 1.5),
    ],
)
def test_time_left_in_a_window(windows, now, hours):
    assert Windows(windows.split(";"), "Europe/Berlin").seconds_left(datetime.fromisoformat(now)) == hours * 3600


@pytest.mark.parametrize(
    "text", ["", "1-5", "01:00-01:00", "24:00-01:00", "01:60-02:00", "Mo 01:00-02:00", "mon, 1:00-2:00"]
)
def test_a_bad_window_is_refused(text):
    with pytest.raises(Invalid, match="is not a window"):
        Windows([text], "UTC")


@pytest.mark.parametrize("zone", ["Europe/Berlim", "", "Europe"])
def test_a_bad_time_zone_is_refused(zone):
    with pytest.raises(Invalid, match="is not a time zone"):
        Windows([], zone)


def test_a_closed_window_starts_nothing():
    cloud = StandIn({"a": "A"})
    for check_only in (True, False):
        applied = cloud.apply(["a A B"], windows=("03:00-04:00",), check_only=check_only)
        assert (applied.result.stopped_by, applied.changed, cloud.requests) == ("window", False, [])


def test_only_a_move_that_should_end_inside_the_window_starts():
    cloud = StandIn({"big": "A", "small": "B"}, room=64, gib={"big": 60})
    applied = cloud.apply(["big A C", "small B D"], windows=("01:00-02:01",))
    assert (outcomes(applied), applied.result.stopped_by) == (["run_stopped", "completed"], "window")


def test_the_window_is_checked_again_after_slow_checks():
    cloud = StandIn({"a": "A"})
    cloud.servers_on = lambda host: cloud.clock.sleep(90) or set()
    assert (outcomes(cloud.apply(["a A B"], windows=("01:00-02:01",))), cloud.requests) == (["run_stopped"], [])


@pytest.mark.parametrize("batch_size", [0, 1])
def test_a_server_is_not_parked_without_time_to_finish(batch_size):
    cloud = StandIn({"p": "A"}, gib={"p": 4})
    applied = cloud.apply(["p A B", "p B C"], windows=("01:00-02:01",), batch_size=batch_size)
    assert (applied.result.stopped_by, problems(applied), started(cloud)) == ("window", [], [])


def test_estimates_follow_size_and_ignore_a_wild_sample():
    estimates = Estimates()
    for gib in range(1, 12):
        estimates.learn(gib * 1024, 0, 5000 if gib == 5 else 10 + 7 * gib)
    assert estimates.seconds(20 * 1024, 0) == pytest.approx(150)


@pytest.mark.parametrize("samples", [1, 12])
@pytest.mark.parametrize("copied", [1, 0])
def test_estimates_count_disk_unless_the_history_shows_that_it_is_shared(copied, samples):
    estimates = Estimates()
    for gib in range(1, samples + 1):
        disk_gb = 100 * (1 + gib % 3)
        estimates.learn(gib * 1024, disk_gb, 20 + 4 * (gib + copied * disk_gb))
    assert estimates.seconds(4096, 500) == pytest.approx(36 + 2000 * copied)
    assert estimates.seconds(4096, 500, cold=True) == pytest.approx(2036)


def test_a_disk_that_the_window_has_no_time_for_is_not_copied():
    cloud = StandIn({"a": "A"}, disk_gb={"a": 500})
    assert cloud.apply(["a A B"], windows=("01:00-02:10",)).result.stopped_by == "window"


def test_estimates_are_learnt_from_completed_migrations_in_the_history():
    cloud = StandIn({"a": "A", "b": "B", "c": "C"}, seconds={"b": 93}, faults={"c": "rollback"})
    cloud.migrate("b", "E")
    cloud.migrate("c", "F")
    cloud.clock.sleep(timedelta(hours=1).total_seconds())
    assert cloud.apply(["a A D"], check_only=True).result.moves[0].estimated_seconds == 100


@pytest.mark.parametrize("batch_size", [0, 1, 2])
def test_a_move_too_long_for_the_window_leaves_no_server_parked(batch_size):
    cloud = StandIn({"p": "A", "big": "A"}, room=64, gib={"big": 60})
    applied = in_batches(cloud, ["p A B", "big A D", "p B C"], windows=("01:00-02:02",), batch_size=batch_size)
    assert (applied.result.stopped_by, problems(applied), started(cloud)) == ("window", [], ["p", "p"])


def test_no_further_batch_is_announced_once_the_window_has_closed():
    cloud = StandIn({"p": "A", "z": "A"}, seconds={"p": 200})
    applied = cloud.apply(["p A B", "z A D", "p B C"], windows=("01:00-02:02",), batch_size=2)
    assert (applied.result.stopped_by, problems(applied), applied.remaining) == ("window", ["left_parked"], 0)


def test_statistics_give_durations_throughput_and_the_time_left():
    cloud = StandIn(dict.fromkeys("abc", "A"), gib=dict.fromkeys("abc", 2))
    cloud.at(25, control="stop")
    found = cloud.apply(["a A B", "b A C", "c A D"], control_aggregate="ops").result.statistics
    assert (found.seconds, found.completed, found.mean_seconds) == (40, 2, 18)
    assert (found.gib_per_minute, found.seconds_left) == (6, 18)
