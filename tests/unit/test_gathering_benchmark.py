"""The gathering benchmark works, and calls grow with hosts, not servers. Nothing here is timed."""

from tools.benchmarks.gathering import measure_gathering
from tools.benchmarks.kubernetes import measure_cluster
from tools.benchmarks.replies import IMAGES


def test_a_replayed_cloud_is_gathered_whole_in_few_calls():
    run, traffic = measure_gathering(120)
    assert (run.hosts, run.servers, run.leaks, run.warnings) == (120, 1200, 6, [])
    assert traffic.requests < 1.5 * run.hosts + IMAGES


def test_a_generated_cluster_is_gathered_through_all_its_pages():
    run, _ = measure_cluster(20)
    assert (run.nodes, run.workloads) == (20, 120)
