"""The gathering benchmark works, and calls grow with hosts, not servers. Nothing here is timed."""

from tools.benchmarks.gathering import measure_gathering
from tools.benchmarks.replies import IMAGES


def test_a_replayed_cloud_is_gathered_whole_in_few_calls():
    run, traffic = measure_gathering(120)
    assert (run.hosts, run.servers, run.leaks, run.warnings) == (120, 1200, 6, [])
    assert traffic.requests < 1.5 * run.hosts + IMAGES
