"""What a flavor and an image ask of Placement, in cases that the lab's hosts cannot boot."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.flavors import flavor_id, read_flavor, request
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.images import consulted

FLAVOR = {"original_name": "m", "vcpus": 8, "ram": 1024, "disk": 0, "ephemeral": 0, "swap": 0, "extra_specs": {}}
MIXED = {"hw:cpu_policy": "mixed"}
ISOLATE = {"hw:emulator_threads_policy": "isolate"}


@pytest.mark.parametrize(
    ("specs", "image", "expected"),
    [
        (ISOLATE, {}, {"VCPU": 8}),
        ({"hw:cpu_policy": "dedicated", **ISOLATE}, {}, {"PCPU": 9}),
        ({}, {"hw_cpu_policy": "dedicated"}, {"PCPU": 8}),
        ({**MIXED, "hw:cpu_dedicated_mask": "0-3,^2,7"}, {}, {"VCPU": 4, "PCPU": 4}),
        ({**MIXED, **ISOLATE, "hw:cpu_dedicated_mask": "^0-1"}, {}, {"VCPU": 2, "PCPU": 7}),
        ({**MIXED, "hw:cpu_realtime": "yes"}, {"hw_cpu_realtime_mask": "^0"}, {"VCPU": 1, "PCPU": 7}),
        ({"resources:VCPU": "0"}, {}, {}),
        ({"resources:VCPU": "many", "resources:VGPU": "-1"}, {}, {"VCPU": 8}),
        ({"resources:VCPU": "1", "resources_a:VCPU": "2"}, {}, {"VCPU": 3}),
        ({}, {"hw_mem_encryption": "True"}, {"VCPU": 8, "MEM_ENCRYPTION_CONTEXT": 1}),
        ({"hw:pmem": "4gb, 4gb"}, {}, {"VCPU": 8, "CUSTOM_PMEM_NAMESPACE_4GB": 2}),
    ],
)
def test_the_request(specs, image, expected):
    flavor = read_flavor({**FLAVOR, "extra_specs": specs})
    assert request(flavor, image, volume_backed=False) == {"MEMORY_MB": 1024, **expected}


def test_a_flavors_id_follows_its_content_only():
    specs = [{"a": "1", "b": "2"}, {"b": "2", "a": "1"}, {"a": "1"}]
    first, reordered, other = (flavor_id({**FLAVOR, "extra_specs": each}) for each in specs)
    assert first == reordered != other != flavor_id({**FLAVOR, "extra_specs": {"a": "1"}, "disk": 1})


def test_image_properties_get_their_present_names_and_lose_the_rest():
    kept = {"hw_architecture": "aarch64", "trait:CUSTOM_A": "required"}
    dropped = ("hw_ephemeral_encryption_secret_uuid", "img_signature", "os_hash_value", "mappings", "trait:CUSTOM_B")
    given = {"architecture": "x86_64", "hypervisor_type": "kvm", "os_type": None, **kept, **dict.fromkeys(dropped, "x")}
    assert consulted(given) == {**kept, "img_hv_type": "kvm"}
