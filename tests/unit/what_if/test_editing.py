"""Plans for a cloud with other hosts."""

import json
import re
from pathlib import Path

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._what_if.changes import read_changes
from ansible_collections.evenkeel.cloud.plugins.module_utils._what_if.editing import doubts, edited

from tests.clouds import cloud, crowd, host, server
from tests.module_call import call

CHECKOUT = Path(__file__).parents[3]
EXAMPLES = re.findall(
    r"^```yaml\n(.*?)^```", (CHECKOUT / "docs/guide/what-if.md").read_text(), re.DOTALL | re.MULTILINE
)
KIT = {"zone": "az1", "traits": ["CUSTOM_SSD"], "hypervisor_type": "QEMU", "resources": {"DISK_GB": {"total": 99}}}
REAL = cloud(
    [host("A", **KIT, enabled=False, unlisted_vcpus=1), host("B", vcpus=4, **KIT)],
    crowd(4, resources={"DISK_GB": 10}, flavor="f"),
    cloud={"id": "real"},
    flavors=[{"id": "f", "extra_specs": {"tier": "gold", "trait:CUSTOM_SSD": "required"}}],
    aggregates=[{"name": "gold", "hosts": ["A", "B"], "metadata": {"tier": "gold"}}],
)


def plan_after(changes, snapshot=REAL, **options):
    changed = call("snapshot_edit", snapshot=to_data(snapshot), changes=changes)["ansible_facts"]["evenkeel_snapshot"]
    return call("migration_plan", snapshot=changed, effort=0.1, **options)["ansible_facts"]["evenkeel_plan"]


@pytest.mark.parametrize("policy", [None, {"goal": "drain"}, {"goal": "repair", "drain": []}])
def test_the_servers_of_a_removed_host_find_places_or_are_unresolved(policy):
    plan = plan_after({"remove": "A"}, policy=policy)
    assert [move["target"] for move in plan["moves"]] == ["B", "B"]
    assert [each["code"] for each in plan["unresolved"]] == ["drain", "drain"]


def test_a_host_like_another_takes_its_servers():
    plan = plan_after({"remove": ".*", "add": {"name": "new", "like": "A"}})
    assert ([move["target"] for move in plan["moves"]], plan["unresolved"]) == (["new"] * 4, [])


def test_the_gpus_of_a_host_like_another_are_free():
    gpus = {"resources": {"VGPU": {"total": 2}}, "children": [{"capacity": {"VGPU": 2}, "used": {"VGPU": 2}}]}
    old, new = edited(cloud([host("A", **gpus)], []), read_changes({"add": {"name": "new", "like": "A"}})).hosts
    assert [each.children[0].has_room("VGPU", 2) for each in (old, new)] == [False, True]


def test_a_host_that_is_down_can_be_removed():
    assert len(plan_after({"remove": "A"}, cloud([host("A", up=False), "B"], crowd(2)))["moves"]) == 2


def test_a_ratio_makes_room():
    assert plan_after({"remove": "A", "change": {"hosts": "[AB]", "cpu_allocation_ratio": "2"}})["unresolved"] == []


def test_a_server_leaves_a_host_that_has_become_too_small_for_it():
    snapshot = cloud([host("A", provider_id="p"), "B"], [server("big", "A", vcpus=8)])
    assert [move["code"] for move in plan_after({"change": {"hosts": "A", "vcpus": 4}}, snapshot)["moves"]] == [
        "capacity"
    ]


def test_the_plan_is_not_for_the_real_cloud():
    verdict = call("plan_check", snapshot=to_data(REAL), plan=plan_after({}))
    assert [each["code"] for each in verdict["problems"]] == ["other_cloud"]


def test_a_described_host_is_compared_with_the_others():
    changes = read_changes({"add": {"name": "new", "count": 2, "vcpus": 8, "memory_mb": 8192, "zone": "az1"}})
    (doubt,) = doubts(edited(REAL, changes), changes)
    assert "has no DISK_GB, hypervisor_type, traits" in doubt


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"remove": "a"}, "and matches no whole host name. Did you mean 'A'?"),
        ({"remove": "*"}, "For any text, write '.*'"),
        ({"change": {"hosts": "A"}}, "change[0]: changes nothing"),
        ({"add": {"name": "C"}}, "add[0]: gives no size"),
        ({"add": {"name": "B", "like": "A"}}, "there is a host 'B' already"),
        ({"add": {"name": "C", "like": "D"}}, "add[0].like: the snapshot has no 'D'"),
        ({"add": {"name": "C", "like": "A", "aggregates": "glod"}}, "Did you mean 'gold'?"),
        ({"add": {"name": "C", "like": "A", "count": 20_000}}, "20,002 hosts are past the limit"),
    ],
)
def test_a_refusal_names_the_key_and_the_cure(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        edited(REAL, read_changes(changes))


def test_the_original_is_never_overwritten(tmp_path):
    (file := tmp_path / "snapshot.json").write_text(json.dumps(to_data(REAL)))
    assert "dest would overwrite snapshot_file" in call("snapshot_edit", snapshot_file=file, dest=file)["msg"]


@pytest.mark.parametrize("changes", EXAMPLES, ids=lambda text: text.partition(":")[0])
def test_the_examples_in_the_manual(tmp_path, changes):
    dest = tmp_path / "what-if.json"
    assert call("snapshot_edit", snapshot_file=CHECKOUT / "examples/snapshot.yml", changes=changes, dest=dest)[
        "changed"
    ]
    assert call("migration_plan", snapshot_file=dest, effort=0.1)["ansible_facts"]["evenkeel_plan"]["moves"]
