"""hypervisor_facts on folders that are laid out as each installer's source says."""

import ast
import json

import pytest

from tests.hypervisor_hosts import FSID, GUEST, LAYOUTS, SECRET, deployed, write_files
from tests.module_call import call
from tools.programs import ROOT


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(layout="rdo", more="", **options):
        monkeypatch.setenv("PATH", str(deployed(tmp_path, layout, more)))
        result = call("hypervisor_facts", root=tmp_path, **options)
        assert SECRET not in json.dumps(result)
        return result["msg"] if result.get("failed") else result["ansible_facts"]["evenkeel_hypervisor"]

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_found_and_read(read, layout):
    facts = read(layout)
    compute = facts["compute"]
    assert (facts["scheduler"], compute["problems"], compute["pci_devices"]) == (None, [], True)
    assert (compute["service_host"], compute["hypervisor_hostname"]) == ("cmp01", "cmp01.example")
    assert compute["config"]["storage"] == f"rbd:{FSID}/vms"
    first, second = compute["numa_nodes"]
    assert first == {
        **{"id": 0, "pcpus": 2, "memory_mb": 8192, "shared_cpus": 2, "threads": 2, "cores": [[1, 5]]},
        **{"huge_pages": [{"size_kb": 2048, "total": 2048, "reserved": 64}], "reserved_memory_mb": 0},
    }
    assert (second["cores"], second["reserved_memory_mb"]) == ([[2, 6], [3, 7]], 2)
    node = {"host_node": 0, "pcpus": 1, "memory_mb": 1024, "vcpus": 1, "page_size_kb": 2048, "pinned_to": [1, 5]}
    assert compute["guests"] == [{"id": GUEST, "cpu": 0, "numa_nodes": [node]}]
    assert compute["guest_cpus"] == [{"model": "Old", "named": True, "features": ["pcid", "sse2"]}]
    assert compute["cpu"]["guest_models"] == ["Old"]


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ("[DEFAULT]\nvcpu_pin_set = 0-7", "vcpu_pin_set"),
        ("[neutron]\nphysnets = a", "network_affinity"),
        ("[neutron_tunnel]\nnuma_nodes = 0", "network_affinity"),
        ("[compute]\ncpu_dedicated_set = 1-9", "offline_cpus"),
        ("[compute]\ncpu_dedicated_set =\ncpu_shared_set =", "pinned_outside_set"),
    ],
)
def test_what_is_not_modelled_gives_no_nodes(read, more, code):
    compute = read(more=more)["compute"]
    assert (compute["numa_nodes"], compute["no_numa_nodes"]) == ([], code)


def test_the_settings_outlive_a_broken_libvirt(read, tmp_path):
    compute = read(virsh_command=[tmp_path / "absent"])["compute"]
    assert (compute["no_numa_nodes"], compute["config"]["cpu_models"]) == ("libvirt_unread", ["old"])
    assert "Check virsh_command" in compute["problems"][0]


def test_a_bad_value_is_named_and_not_quoted(read):
    assert "[libvirt] cpu_mode is not understood" in read(more=f"[libvirt]\ncpu_mode = none\n  password = {SECRET}")


def test_a_controller_gives_its_filters_and_a_bare_host_nothing(tmp_path):
    assert "Found neither" in call("hypervisor_facts", root=write_files(tmp_path, {"etc/nova/nova.conf": ""}))["msg"]
    write_files(tmp_path, {"etc/kolla/nova-scheduler/nova.conf": "[filter_scheduler]\nenabled_filters = A,\n  B\n"})
    facts = call("hypervisor_facts", root=tmp_path)["ansible_facts"]["evenkeel_hypervisor"]
    assert (facts["compute"], facts["scheduler"]["enabled_filters"]) == (None, ["A", "B"])


def test_the_code_for_the_hosts_is_python_3_9_and_stands_alone():
    for file in (ROOT / "plugins/module_utils/_hypervisor").glob("*.py"):
        tree = ast.parse(file.read_text(), feature_version=(3, 9))
        assert all(node.level < 2 for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)), file
