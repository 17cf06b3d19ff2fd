"""The benchmark's claims, on plans small enough for every run of the tests."""

import pytest

from tools.benchmarks.clouds import scattered_cloud
from tools.benchmarks.cycle import DEFAULT, WIDER, random_plan, time_plan


def timing(copies, limits):
    snapshot = scattered_cloud(1, copies)
    return time_plan(snapshot, random_plan(snapshot, 80, 1), limits, 1)


def test_the_cycle_comes_near_the_bound_and_beats_waves():
    run = timing(1, DEFAULT)
    assert run.plain_bound <= run.bound + 1e-6
    assert run.bound <= run.cycle <= 1.15 * run.plain_bound < run.waves


@pytest.mark.parametrize("copies", [1, 8])
@pytest.mark.parametrize("limits", [DEFAULT, WIDER])
def test_calls_follow_the_moves_in_flight_and_not_the_cloud(copies, limits):
    run = timing(copies, limits)
    assert run.snapshots == 2
    assert run.most_calls <= 11 * limits.max_parallel
