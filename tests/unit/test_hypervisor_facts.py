"""hypervisor_facts on folders that are laid out as each installer's source says."""

import ast
import json

import pytest

from tests.hypervisor_hosts import ANSWERS, FSID, GUEST, LAYOUTS, SECRET, deployed, write_files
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


@pytest.mark.parametrize(
    ("more", "pool"),
    [
        ("[libvirt]\nrbd_user = east\nimages_rbd_pool = $rbd_user", "east"),
        ("[libvirt]\r\nimages_rbd_pool: '${host}-vms'\r\n", "cmp01-vms"),
        ("[DEFAULT]\nmy_ip = 192.0.2.1\nhost = $my_ip\n[LIBVIRT]\nimages_rbd_pool = $host", "192.0.2.1"),
        ("[default]\nhost = ignored\n[libvirt]\nimages_rbd_pool = $host", "cmp01"),
        ("[libvirt]\n# off:\x0cimages_rbd_pool = other", "vms"),
    ],
)
def test_values_are_read_as_oslo_config_reads_them(read, more, pool):
    assert read(more=more)["compute"]["config"]["storage"] == f"rbd:{FSID}/{pool}"


@pytest.mark.parametrize("value", ["$transport_url", "${libvirt.rbd_secret_uuid}", "$host", "$my_ip"])
def test_a_reference_to_a_secret_to_itself_or_to_nothing_is_not_filled_in(read, value):
    assert "[DEFAULT] host has a $name that cannot be filled in" in read(more=f"[DEFAULT]\nhost = {value}")


def test_a_secret_does_not_pass_for_the_rest_of_a_list(read):
    assert "not understood" in read(more=f"[libvirt]\ncpu_models = old,\n  password:{SECRET}")


def test_an_old_name_in_a_later_file_wins_and_a_hidden_file_is_not_read(read, tmp_path):
    files = {"a.conf": "\ufeff[libvirt]\ncpu_model = new", ".b.conf": "[DEFAULT]\nhost = hidden"}
    write_files(tmp_path / "etc/nova/nova.conf.d", files)
    compute = read()["compute"]
    assert (compute["config"]["cpu_models"], compute["service_host"]) == (["new"], "cmp01")


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("", "dir"),
        ("--config-file=/etc/nova/nova.conf --config-file=/etc/nova/nova-compute.conf", "cmp01"),
        ("--config-file /etc/nova/nova-compute.conf --config-dir /etc/nova/nova.conf.d", "dir"),
        ("--config-file=/etc/nova/nova.conf", "replaced"),
    ],
)
def test_the_files_are_those_of_the_running_service_in_its_order(read, tmp_path, arguments, name):
    files = {
        "etc/nova/nova.conf.d/a.conf": "[DEFAULT]\nhost = dir",
        "proc/7/cmdline": "grep nova --config-file=/absent".replace(" ", "\0"),
        "proc/9/cmdline": f"python3 /usr/bin/nova-compute {arguments}".replace(" ", "\0"),
        "proc/sys/kernel/random/boot_id": "b1\n",
    }
    write_files(tmp_path, files)
    facts = read("debian")
    assert (facts["compute"]["service_host"], facts["boot_id"]) == (name, "b1")


def test_a_host_whose_ceph_cluster_is_not_known_shares_storage_with_none(read, tmp_path):
    compute = read(ceph_config=tmp_path / "absent")["compute"]
    assert (compute["config"]["storage"], "Set ceph_config" in compute["problems"][0]) == ("unknown:cmp01", True)


def test_the_settings_outlive_a_guest_that_is_unlike_novas(read, monkeypatch):
    monkeypatch.setitem(ANSWERS, "dumpxml", ANSWERS["dumpxml"].replace("cellid='0'", "cellid='1'"))
    compute = read()["compute"]
    assert (compute["no_numa_nodes"], compute["config"]["storage"]) == ("libvirt_unread", f"rbd:{FSID}/vms")


@pytest.mark.parametrize(("kind", "storage"), [("raw", "flat"), ("default", "qcow2"), ("RBD", "unknown:cmp01")])
def test_only_novas_own_image_types_name_a_storage(read, kind, storage):
    assert read(more=f"[libvirt]\nimages_type = {kind}")["compute"]["config"]["storage"] == storage
