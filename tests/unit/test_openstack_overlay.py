"""A plan's view of the hypervisors, laid over a later snapshot."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.checks.late_arrivals import LateArrivals
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.checks.plan_state import once_landed
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.checks.triage import moves_to_skip
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.packed import pack_plan, unpack_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import CloudIdentity
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.inventory import Inventory
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.overlay import overlay_for
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.html.hosts import HostData
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.review import Review
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.subject import subject_of

from tests.clouds import cloud, host, plan_for, server
from tests.unit.planning.test_numa import pinned, two_nodes

PLANNED = datetime(2026, 3, 1, tzinfo=UTC)
NODES = [{"id": number, "pcpus": 4, "shared_cpus": 8, "memory_mb": 32768} for number in (0, 1)]


def pinned_cloud(read, pcpus=8):
    of_host = {"numa_nodes": NODES, "config": {}} if read else {}
    of_server = {
        "numa_nodes": [{"host_node": 0, "pcpus": 2, "memory_mb": 4096, "pinned_to": [0, 1, 2]}],
        "cpu_model": "c",
    }
    snapshot = cloud(
        [host(name, resources={"PCPU": {"total": pcpus}}, **of_host) for name in "AB"],
        [server("s", "A", vcpus=0, resources={"PCPU": 3}, flavor="f", **(of_server if read else {}))],
        flavors=[{"id": "f", "extra_specs": {"hw:cpu_policy": "dedicated", "hw:emulator_threads_policy": "isolate"}}],
        cpu_models=[{"id": "c"}] * read,
    )
    return replace(snapshot, cloud=CloudIdentity(id="here"), taken_at=PLANNED)


def overlaid(fresh, node=0, action=None):
    plan = unpack_plan(pack_plan(plan_for(pinned_cloud(True), drain=["A"])))
    nodes = [{"host_node": node, "vcpu_set": [0, 1], "cpu_pinning": {"0": 0, "1": 1}, "memory_mb": 4096}]
    nova = SimpleNamespace(
        supports=lambda version: True,
        get=lambda *_, **__: {"nodes": nodes},
        pages=lambda *_, **__: [{"action": action}],
    )
    changed_at = {"s": PLANNED + timedelta(hours=1 if action else -1)}
    return plan, overlay_for(plan).added_to(SimpleNamespace(compute=nova), fresh, changed_at)


def test_a_plan_passes_on_fresh_facts_only_with_what_it_carries():
    plan, snapshot = overlaid(pinned_cloud(False))
    assert snapshot == pinned_cloud(True)
    assert check_plan(pinned_cloud(False), plan).problems


def test_nova_has_the_last_word_on_a_guests_node():
    (node,) = overlaid(pinned_cloud(False), node=1)[1].servers[0].numa_nodes
    assert (node.host_node, node.pcpus, node.pinned_to) == (1, 2, ())


@pytest.mark.parametrize(("action", "cpu"), [("live-migration", "c"), ("live_migration_cancel", "c"), ("reboot", None)])
def test_a_guest_that_has_booted_may_have_another_cpu(action, cpu):
    assert overlaid(pinned_cloud(False), action=action)[1].servers[0].cpu_model == cpu


def test_nodes_that_placement_contradicts_are_not_used():
    plan, snapshot = overlaid(pinned_cloud(False, pcpus=6))
    assert [(each.numa_nodes, each.no_numa_nodes) for each in snapshot.hosts] == [((), "differs_from_nova")] * 2
    assert check_plan(snapshot, plan).problems


def test_the_report_shows_the_nodes_before_and_after():
    snapshot = pinned_cloud(True)
    review = Review(subject_of(snapshot, plan_for(snapshot, drain=["A"])))
    bars = [{bar["label"]: bar["used"] for bar in each["bars"]} for each in HostData(review, []).data()["hosts"]]
    assert [(each["N0 pins"], each["N0 RAM"], each["N1 pins"]) for each in bars] == [
        ([3, 0], [4, 0], [0, 0]),
        ([0, 3], [0, 4], [0, 0]),
    ]


def reading(name, boot_id=None, guests=()):
    nodes = {"numa_nodes": NODES, "numa_packing": False} if name != "C" else {}
    compute = {"service_host": name, "config": {}, "guests": list(guests), **nodes}
    facts = {"read_at": PLANNED.isoformat(), "boot_id": boot_id, "compute": compute}
    return {"ansible_facts": {"evenkeel_hypervisor": facts}}


def gathered(results, on="A"):
    snapshot = cloud(
        [host(name, resources={"PCPU": {"total": 8}}) for name in "ABC"],
        [server("s", on, image="i")],
        images=[{"id": "i"}],
    )
    nodes = [{"host_node": 1, "vcpu_set": [0], "memory_mb": 4096}]
    nova = SimpleNamespace(supports=lambda version: True, get=lambda *_, **__: {"nodes": nodes})
    return Inventory(results, print).added_to(SimpleNamespace(compute=nova), snapshot, {"s": PLANNED})


@pytest.mark.parametrize(("second", "name"), [("b1", "first"), ("b2", None)])
def test_two_names_of_one_machine_are_no_rivals(second, name):
    assert gathered({"first": reading("A", "b1"), "second": reading("A", second)}).hosts[0].inventory_name == name


@pytest.mark.parametrize(("on", "nodes"), [("B", [1]), ("C", [])])
def test_a_topology_that_only_libvirt_showed_follows_a_guest_that_has_moved(on, nodes):
    guest = {"id": "s", "numa_nodes": [{"host_node": 0, "vcpus": 1, "memory_mb": 4096}]}
    (found,) = gathered({"a": reading("A", guests=[guest]), "b": reading("B"), "c": reading("C")}, on).servers
    assert (found.hazards, [each.host_node for each in found.numa_nodes]) == (("numa",), nodes)


def move(server_id, source, target):
    return Move(server_id=server_id, server_name=server_id, source=source, target=target)


def test_a_reading_that_is_out_of_date_skips_a_move_and_does_not_refuse_the_plan():
    models = [{"id": "new", "vendor": "Intel", "features": ["avx"]}, {"id": "old", "vendor": "Intel"}]
    rebooted = cloud([host("A", cpu_model="new"), host("B", cpu_model="old")], [server("s", "A")], cpu_models=models)
    busy = {**two_nodes("B"), "resources": {"PCPU": {"total": 16, "unlisted": 2}}}
    arriving = cloud([two_nodes("A"), busy], [pinned("s", "A", 0, 2)])
    for snapshot, code in ((rebooted, "cpu_compatibility"), (arriving, "numa_unknown")):
        skips = moves_to_skip(Context(snapshot, Policy()), {1: move("s", "A", "B")}, set(), set(), True)
        assert [each.code for each in skips.values()] == [code]


def test_nova_is_asked_which_nodes_a_late_arrival_got():
    def with_late(on, node):
        return cloud(map(two_nodes, "ABC"), [pinned("s", "A", 0, 6), pinned("y", "B", 0, 2), pinned("x", on, node, 2)])

    nova = SimpleNamespace(servers_on=lambda host: {"x", "y"}, snapshot=lambda: with_late("B", 0))
    late = LateArrivals(nova, context := Context(with_late("C", 0), Policy()))
    assert (late.objections(Replay(context), move("s", "A", "B")), late.snapshots) == ([], 1)


def test_check_mode_does_not_carry_a_guests_nodes_to_its_target():
    small = host("B", numa_nodes=NODES[:1])
    context = Context(cloud([two_nodes("A"), small], [pinned("s", "A", 1, 2)]), Policy())
    assert once_landed(context, [move("s", "A", "B")]).servers["s"].numa_nodes == ()
