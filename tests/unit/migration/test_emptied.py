"""The hosts that a result offers to the operator's power tasks."""

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.text.result_text import digest, result_lines

from tests.unit.migration.stand_in import StandIn


def pack(cloud, sources, emptied, batch_size=0, **options):
    moves = [{"server_id": source.lower(), "source": source, "target": "F"} for source in sources]
    plan = read_plan({"moves": moves, "emptied_hosts": list(emptied)})
    return cloud.apply_plan(plan, Limits(batch_size=batch_size, max_failures=1), **options).result


def test_only_hosts_that_are_seen_to_be_empty_are_listed():
    cloud = StandIn({"a": "A", "b": "B", "x": "E"}, faults={"b": "rollback", "x": "endless"})
    cloud.migrate("x", "C")
    result = pack(cloud, "AB", "ABCD")
    assert (result.emptied_hosts, digest(result)["emptied_hosts"]) == (("A", "D"), ["A", "D"])
    assert "Emptied hosts: A, D." in result_lines(result)
    assert any("B, C" in warning for warning in result.warnings)


def test_an_allocation_left_behind_keeps_a_host_on():
    assert pack(StandIn({"a": "A"}, faults={"a": "leak"}), "A", "A").emptied_hosts == ()


def test_a_plan_with_no_moves_lists_them_too_but_not_in_check_mode():
    cloud = StandIn({"b": "B"})
    assert (pack(cloud, "", "AB").emptied_hosts, pack(cloud, "", "AB", check_only=True).emptied_hosts) == (("A",), ())


def test_none_is_listed_before_the_last_batch():
    cloud = StandIn({"a": "A", "b": "B"})
    first = pack(cloud, "AB", "AB", batch_size=1)
    last = pack(cloud, "AB", "AB", batch_size=1, earlier=first.moves)
    assert (first.emptied_hosts, last.emptied_hosts) == ((), ("A", "B"))
