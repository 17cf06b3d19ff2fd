"""Each of Nova's rules closes the host that breaks it, to the checker and to the search alike."""

from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.filters.spec_operators import (
    satisfies,
    version_satisfies,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import cloud, host, server

CPUS = [
    {"id": "old", "arch": "x86_64", "vendor": "Intel", "features": ["sse"], "address_bits": 40},
    {"id": "new", "arch": "x86_64", "vendor": "Intel", "features": ["sse", "avx"], "address_bits": 46},
    {"id": "amd", "arch": "x86_64", "vendor": "AMD", "features": ["sse", "avx"]},
    {"id": "arm", "arch": "aarch64", "vendor": "ARM"},
]


def disk(total, **more):
    return {"resources": {"DISK_GB": {"total": total, **more}}}


def three_hosts(*, source=None, bad=None, good=None, guest=None, specs=None, image=None, on=None, others=(), **more):
    """`on` gives the aggregate metadata of hosts."""
    return cloud(
        [host("source", **source or {}), host("bad", **bad or {}), host("good", **good or {})],
        [server("vm", "source", **{"flavor": "f", "image": "i", "project_id": "ours", **(guest or {})}), *others],
        flavors=[{"id": "f", "name": "small", "extra_specs": specs or {}}],
        images=[{"id": "i", "properties": image or {}}],
        aggregates=[{"name": name, "hosts": name, "metadata": metadata} for name, metadata in (on or {}).items()],
        cpu_models=CPUS,
        **more,
    )


def codes(snapshot, policy, target):
    cloud = Replay(Context(snapshot, read_policy(policy)))
    return [each.code for each in cloud.objections(Move(server_id="vm", source="source", target=target))]


def both(**state):
    return {"source": state, "good": state}


NEEDS_DISK = {"guest": {"resources": {"DISK_GB": 20}}}
WITH_TPM = {"image": {"hw_tpm_version": "2.0"}, "good": {"traits": ["COMPUTE_SECURITY_TPM_2_0"]}}


def gpus(**free):
    """A device of each type, with so many vGPUs free."""
    children = [{"traits": [f"CUSTOM_{k}"], "capacity": {"VGPU": 4}, "used": {"VGPU": 4 - n}} for k, n in free.items()]
    return {"resources": {"VGPU": {"total": 8}}, "children": children}


CASES = [
    *(
        (
            "device_traits" if suffix else "traits",
            {
                "specs": {f"resources{suffix}:VGPU": "1", f"trait{suffix}:CUSTOM_{trait}": demand},
                "guest": {"resources": {"VGPU": 1}},
                **both(**gpus(T4=4, A100=1)),
                "bad": bad,
            },
            {"move_unchecked": "vgpu"},
        )
        for suffix in ("", "1")
        for trait, demand in (("A100", "required"), ("T4", "forbidden"))
        for bad in (gpus(T4=4), gpus(T4=4, A100=0))
    ),
    (
        "pinned_cpus",
        {
            "specs": {"hw:cpu_policy": "dedicated", "hw:cpu_thread_policy": "isolate"},
            **both(traits=["HW_CPU_HYPERTHREADING"]),
            "bad": {"resources": {"PCPU": {"total": 4, "unlisted": 3}}},
        },
        {"move_unchecked": "numa"},
    ),
    ("target_disabled", {"bad": {"traits": ["COMPUTE_STATUS_DISABLED"]}}, {}),
    ("target_out_of_scope", {}, {"scope": {"hosts": "source|good"}}),
    ("cell", {}, {"nova": {"cells": {"one": ["source", "good"]}}}),
    *(
        ("storage_domain", {"guest": guest}, {"nova": {"storage_domains": domains}})
        for domains in ({"ceph": ["source", "good"]}, {"local": "bad"})
        for guest in ({}, {"volume_backed": True, "other_disks": True})
    ),
    ("network_segment", {"guest": {"segments": "good"}, "on": {"good": {}, "bad": {}}}, {}),
    ("zone", {**both(zone="a"), "bad": {"zone": "b"}, "guest": {"unpinned": True}}, {}),
    ("zone", {**both(zone="a"), "bad": {"zone": "b"}}, {"cross_zones": True}),
    ("zone", {**both(zone="a"), "bad": {"zone": "b"}, "guest": {"pinned_zone": "a"}}, {"cross_zones": True}),
    ("host_too_small", {"bad": {"units": {"VCPU": {"max_unit": 1}}}}, {}),
    ("host_too_small", {"bad": {"units": {"MEMORY_MB": {"step_size": 3000}}}}, {}),
    ("host_too_small", {**NEEDS_DISK, **both(**disk(20))}, {}),
    ("no_room_resource", {**NEEDS_DISK, **both(**disk(20)), "bad": disk(30, reserved=5, unlisted=6)}, {}),
    (
        "shared_pool",
        {
            **NEEDS_DISK,
            **both(**disk(500)),
            "shared_pools": [{"name": "ceph", "hosts": ["bad"], "inventory": {"total": 40}}],
        },
        {},
    ),
    ("traits", {"specs": {"trait:CUSTOM_SSD": "required"}, "good": {"traits": ["CUSTOM_SSD"]}}, {}),
    ("traits", {"specs": {"trait:CUSTOM_OLD": "forbidden"}, "bad": {"traits": ["CUSTOM_OLD"]}}, {}),
    ("traits", {"image": {"trait:CUSTOM_SSD": "required"}, "good": {"traits": ["CUSTOM_SSD"]}}, {}),
    ("traits", {"image": {"os_secure_boot": "required"}, "good": {"traits": "COMPUTE_SECURITY_UEFI_SECURE_BOOT"}}, {}),
    ("traits", {"image": {"disk_format": "raw"}, **both(traits=["COMPUTE_IMAGE_TYPE_RAW"])}, {}),
    ("traits", {"image": {"hw_disk_bus": "scsi"}, **both(traits=["COMPUTE_STORAGE_BUS_SCSI"])}, {}),
    ("hypervisor_type", {**both(hypervisor_type="QEMU"), "bad": {"hypervisor_type": "VMware"}}, {}),
    ("hypervisor_version", {**both(hypervisor_version=8), "bad": {"hypervisor_version": 7}}, {}),
    ("cpu_compatibility", {**both(cpu_model="new"), "bad": {"cpu_model": "old"}}, {}),
    *(
        (
            "cpu_compatibility",
            {"source": {"cpu_model": "new"}, "good": {"cpu_model": "old"}, "bad": {"cpu_model": alien}},
            {"nova": {key: True}},
        )
        for key in ("one_cpu_baseline", "skip_cpu_compare_on_dest")
        for alien in ("arm", "amd")
    ),
    (
        "capabilities",
        {
            "specs": {"capabilities:cpu_info:features": "<in> avx"},
            "good": {"cpu_model": "new"},
            "bad": {"cpu_model": "old"},
        },
        {},
    ),
    (
        "image_properties",
        {
            "image": {"img_hv_requested_version": ">=8.1"},
            "good": {"hypervisor_version": 8002000},
            "bad": {"hypervisor_version": 8000009},
        },
        {},
    ),
    ("aggregate_specs", {"specs": {"ssd": "true"}, "on": {"good": {"ssd": "false, true"}}}, {}),
    (
        "aggregate_specs",
        {"specs": {"aggregate_instance_extra_specs:gen": ">= 3"}, "on": {"good": {"gen": "4"}, "bad": {"gen": "4,x"}}},
        {},
    ),
    ("tenant_isolation", {"on": {"bad": {"filter_tenant_id_2": "theirs"}}}, {}),
    ("tenant_aggregate", {"on": {"good": {"filter_tenant_id": "ours"}}}, {}),
    (
        "tenant_aggregate",
        {"on": {"good": {"filter_tenant_id": "ours"}, "bad": {"filter_tenant_id": "ours,theirs", "owner": "ours"}}},
        {},
    ),
    ("isolated_aggregate", {"on": {"bad": {"trait:CUSTOM_LICENSED": "required"}}}, {}),
    (
        "isolated_aggregate",
        {
            "specs": {"hw:virtio_packed_ring": "true"},
            "on": {"bad": {"trait:COMPUTE_NET_VIRTIO_PACKED": "required"}},
            **{name: {"traits": ["COMPUTE_NET_VIRTIO_PACKED"]} for name in ("good", "bad")},
        },
        {},
    ),
    ("traits", {"specs": {"hw:virtio_packed_ring": "true"}, "good": {"traits": ["COMPUTE_NET_VIRTIO_PACKED"]}}, {}),
    (
        "traits",
        {
            "specs": {"hw:tpm_version": "2.0", "hw:tpm_secret_security": "host"},
            **both(traits=["COMPUTE_SECURITY_TPM_2_0", "COMPUTE_SECURITY_TPM_SECRET_SECURITY_HOST"]),
            "bad": {"traits": ["COMPUTE_SECURITY_TPM_2_0"]},
        },
        {"move_unchecked": "vtpm"},
    ),
    (
        "traits",
        {
            "image": {"hw_viommu_model": "auto", "hw_architecture": "amd64"},
            "good": {"traits": ["COMPUTE_VIOMMU_MODEL_AUTO", "HW_ARCH_X86_64"]},
        },
        {"nova": {"image_metadata_prefilter": True}},
    ),
    *(
        ("image_isolation", {"image": {key: given}, "on": {"bad": {key: given}, "good": {key: in_nova}}}, {})
        for key, given, in_nova in (
            ("os_type", "Windows", "windows"),
            ("hw_architecture", "amd64", "x86_64"),
            ("hw_qemu_guest_agent", "yes", "True"),
        )
    ),
    ("image_isolation", {"image": {"os_type": "linux"}, "on": {"bad": {"os_type": "windows"}}}, {}),
    ("flavor_type", {"on": {"bad": {"instance_type": "large"}, "good": {"instance_type": "large,small"}}}, {}),
    ("instance_count", {"on": {"bad": {"max_instances_per_host": "1"}}, "bad": {"unlisted_servers": 1}}, {}),
    (
        "instance_count",
        {"bad": {"unlisted_servers": 50}},
        {"nova": {"enabled_filters": "ComputeFilter,NumInstancesFilter"}},
    ),
    (
        "different_host",
        {"guest": {"scheduler_hints": {"different_host": "x"}}, "others": [server("x", "bad", locked=True)]},
        {},
    ),
    (
        "same_host",
        {"guest": {"scheduler_hints": {"same_host": "x"}}, "others": [server("x", "good", project_id="ours")]},
        {},
    ),
    (
        "cidr_hint",
        {
            "guest": {"scheduler_hints": {"build_near_host_ip": "192.0.2.1"}},
            "good": {"host_ip": "192.0.2.9"},
            "bad": {"host_ip": "198.51.100.9"},
        },
        {},
    ),
]


@pytest.mark.parametrize(("code", "case", "policy"), CASES, ids=[each[0] for each in CASES])
def test_a_rule_closes_one_host_and_is_named_when_no_other_is_left(code, case, policy):
    snapshot = three_hosts(**case)
    assert (codes(snapshot, policy, "bad"), codes(snapshot, policy, "good")) == ([code], [])
    draining = {**policy, "goal": "drain", "drain": ["source"]}
    assert [move.target for move in make_plan(snapshot, read_policy(draining)).moves] == ["good"]

    stuck = make_plan(three_hosts(**{**case, "good": {**case.get("good", {}), "up": False}}), read_policy(draining))
    (entry,) = stuck.unresolved
    counts = {each.filter: (each.hosts, each.kind) for each in entry.refusals}
    kind = "does_not_fit" if code in ("host_too_small", "no_room_resource", "instance_count") else "not_allowed"
    assert (stuck.moves, entry.server_name) == ((), "vm")
    assert code == "target_out_of_scope" or counts == {code: (1, kind), "target_down": (1, "not_allowed")}


@pytest.mark.parametrize(
    ("case", "policy"),
    [
        ({"specs": {"ssd": "true"}}, {"nova": {"enabled_filters": ["ComputeFilter"]}}),
        ({"specs": {"hw:cpu_cores": "2", "quota:disk_read_bytes_sec": "9"}}, {}),
        ({"on": {"good": {"filter_tenant_id": "ours"}}}, {"nova": {"limit_tenants_to_placement_aggregate": False}}),
        ({"on": {"bad": {"trait:X": "required"}}}, {"nova": {"enable_isolated_aggregate_filtering": False}}),
        ({"image": {"disk_format": "raw"}}, {}),
        ({"image": {"disk_format": "raw"}, "on": {"bad": {"disk_format": "qcow2"}}}, {}),
        ({"image": {"hw_pmu": "false"}, "on": {"bad": {"hw_pmu": "True"}}}, {}),
        ({"image": {"hw_architecture": "i386"}, "bad": {"cpu_model": "old"}}, {}),
        ({"bad": {"unlisted_servers": 500}}, {}),
        ({"source": {"zone": "a"}, "guest": {"unpinned": True}}, {"cross_zones": True}),
        ({"source": {"hypervisor_version": 8}}, {"nova": {"skip_hypervisor_version_check_on_lm": True}}),
        ({"source": {"cpu_model": "old"}, "bad": {"cpu_model": "new"}}, {}),
        ({"bad": disk(10, unlisted=99)}, {}),
    ],
)
def test_a_rule_that_does_not_apply_or_is_declared_off_refuses_nothing(case, policy):
    assert codes(three_hosts(**case), policy, "bad") == []


@pytest.mark.parametrize(
    ("kind", "case"),
    [
        ("numa", {"specs": {"hw:numa_nodes": "2"}}),
        ("numa", {"image": {"hw_cpu_policy": "dedicated"}}),
        ("huge_pages", {"specs": {"hw:mem_page_size": "1GB"}}),
        ("pci", {"specs": {"pci_passthrough:alias": "gpu:1"}}),
        ("vgpu", {"specs": {"resources1:VGPU": "1", "trait1:CUSTOM_A100": "required"}}),
        ("vtpm", {**WITH_TPM, "specs": {"hw:tpm_secret_security": "host"}}),
        ("sev", {"specs": {"hw:mem_encryption": "True"}}),
        ("vpmem", {"specs": {"hw:pmem": "4GB"}}),
        ("accelerator", {"specs": {"accel:device_profile": "fpga"}, "good": {"traits": ["COMPUTE_ACCELERATORS"]}}),
        ("host_state", {"specs": {"capabilities:free_ram_mb": ">= 1"}}),
        *(("sriov_port", {"guest": {"hazards": each}}) for each in ("direct_port", "indirect_port", "ports_unknown")),
        *(("encrypted_volume", {"guest": {"hazards": each}}) for each in ("encrypted_volume", "volumes_unknown")),
        *((each, {"guest": {"hazards": each, "volume_backed": True}}) for each in ("numa", "huge_pages")),
        ("huge_pages", {"guest": {"hazards": "numa"}, "specs": {"hw:mem_page_size": "any"}}),
        ("host_state", {"guest": {"scheduler_hints": {"query": "[]"}}}),
    ],
)
def test_a_server_whose_fit_is_hidden_stays_unless_the_policy_opts_in(kind, case):
    plan = make_plan(three_hosts(**case), read_policy({"drain": "source"}))
    assert (plan.moves, [each.code for each in plan.left_in_place]) == ((), [kind])
    assert f"move_unchecked: {kind}" in plan.unresolved[0].reason
    assert len(make_plan(three_hosts(**case), read_policy({"drain": "source", "move_unchecked": kind})).moves) == 1


@pytest.mark.parametrize(
    ("nova", "one_way", "warns"),
    [
        ({}, True, False),
        ({"skip_cpu_compare_on_dest": True}, True, True),
        ({"one_cpu_baseline": True}, False, False),
        ({"one_cpu_baseline": True, "skip_cpu_compare_on_dest": True}, False, False),
    ],
)
def test_a_move_to_a_richer_cpu_is_one_way_without_a_baseline(nova, one_way, warns):
    snapshot = three_hosts(source={"cpu_model": "old"}, good={"cpu_model": "new"})
    plan = make_plan(snapshot, read_policy({"drain": "source", "nova": nova}))
    assert [(move.target, move.one_way) for move in plan.moves] == [("good", one_way)]
    assert any("set nova.one_cpu_baseline instead" in each for each in plan.warnings) == warns


@pytest.mark.parametrize(("status", "moving"), [("ACTIVE", "host"), ("SHUTOFF", "deployment")])
@pytest.mark.parametrize("security", [None, "user", "host", "deployment"])
def test_a_vtpm_moves_only_if_its_secret_can(security, status, moving):
    case = {**WITH_TPM, "specs": {"hw:tpm_secret_security": security} if security else {}, "guest": {"status": status}}
    case["image"] = {**case["image"], "hw_tpm_secret_security": "host"}  # which Nova does not read
    policy = {"drain": "source", "drain_stopped": True, "move_unchecked": "vtpm"}
    plan = make_plan(three_hosts(**case), read_policy(policy))
    held = [(each.code, "move_unchecked" in each.reason) for each in plan.left_in_place]
    assert (len(plan.moves), held) == ((1, []) if security == moving else (0, [("vtpm", False)]))


def test_storage_domains_bind_cold_moves_but_no_server_that_has_only_volumes():
    servers = [
        server("stopped", "A", status="SHUTOFF"),
        server("swapping", "A", volume_backed=True, resources={"DISK_GB": 1}),
        server("configured", "A", volume_backed=True, other_disks=True),
        server("volumes", "A", volume_backed=True),
    ]
    snapshot = cloud([host(name, **disk(9)) for name in "AB"], servers)
    policy = {"drain": "A", "drain_stopped": True}
    careless = make_plan(snapshot, read_policy(policy))
    declared = read_policy({**policy, "nova": {"storage_domains": {"ceph-1": "A", "ceph-2": "B"}}})
    assert [move.server_id for move in make_plan(snapshot, declared).moves] == ["volumes"]
    problems = check_plan(snapshot, replace(careless, policy=declared)).problems
    assert {each.server_id: each.code for each in problems} == dict.fromkeys(
        ("stopped", "swapping", "configured"), "storage_domain"
    )


@pytest.mark.parametrize(
    ("guest", "domains", "said"), [({}, {}, True), ({"volume_backed": True}, {}, False), ({}, {"all": ".*"}, False)]
)
def test_a_plan_that_moves_a_disk_says_that_storage_is_not_declared(guest, domains, said):
    snapshot = three_hosts(guest=guest, compute_api_version="2.100")
    plan = make_plan(snapshot, read_policy({"drain": "source", "nova": {"storage_domains": domains}}))
    assert len(plan.moves) == 1
    assert any("moves the disks of vm" in each and "can lose a disk" in each for each in plan.warnings) == said
    assert ("storage_domains" in {each.code for each in plan.unchecked}) == said


@pytest.mark.parametrize("hazard", ["direct_port", "encrypted_volume"])
def test_a_port_or_volume_holds_a_stopped_server_and_stops_an_older_plan(hazard):
    policy = read_policy({"drain": "source", "drain_stopped": True})
    plan = make_plan(three_hosts(guest={"status": "SHUTOFF"}), policy)
    fresh = three_hosts(guest={"status": "SHUTOFF", "hazards": hazard})
    assert ([move.kind for move in plan.moves], make_plan(fresh, policy).moves) == (["cold"], ())
    assert [each.code for each in check_plan(fresh, plan).problems] == [hazard.replace("direct", "sriov")]


def test_servers_that_differ_only_in_their_segment_go_to_different_hosts():
    racks = [{"name": "rack 1", "hosts": ["A", "B"]}, {"name": "rack 2", "hosts": ["A", "C"]}]
    servers = [server(name, "A", segments=[f"rack {name}"]) for name in "12"]
    both_racks = server("3", "A", segments=["rack 1", "rack 2"])
    plan = make_plan(cloud("ABC", [*servers, both_racks], aggregates=racks), read_policy({"drain": "A"}))
    assert {move.server_id: move.target for move in plan.moves} == {"1": "B", "2": "C"}
    with pytest.raises(InputError, match=r"servers\[0\].segments: 'rack 1' is not among the aggregates"):
        cloud("ABC", servers)


def test_the_plan_names_the_moved_servers_whose_ports_or_volumes_were_not_read():
    others = [server("stays", "good", unread=["topology"])]
    snapshot = three_hosts(guest={"unread": ["ports", "volumes"]}, others=others, attachments_read=True)
    notes = {each.code: each.reason for each in make_plan(snapshot, read_policy({"drain": "source"})).unchecked}
    assert notes["ports"].startswith("For vm, Neutron did not show the ports")
    assert notes["volumes"].startswith("For vm, Cinder did not show the volumes")
    assert "topology" not in notes


def test_a_host_in_two_storage_domains_is_an_error():
    with pytest.raises(InputError, match=r"nova\.storage_domains: bad is in both all and local"):
        codes(three_hosts(), {"nova": {"storage_domains": {"all": ".*", "local": "bad"}}}, "good")


def test_a_server_on_a_shared_pool_moves_neither_within_it_nor_out_of_it():
    pool = {"name": "ceph", "hosts": ["source", "bad"], "inventory": {"total": 500}}
    snapshot = three_hosts(**NEEDS_DISK, good=disk(500), shared_pools=[pool])
    assert codes(snapshot, {}, "bad") == codes(snapshot, {}, "good") == ["shared_pool"]
    assert make_plan(snapshot, read_policy({"drain": "source"})).moves == ()


@pytest.mark.parametrize(
    ("value", "passes", "fails"),
    [
        ("4", "= 3", "= 5"),
        ("4", "== 4.0", "== 5"),
        ("4", "!= 5", "!= 4"),
        ("4", "<= 4", ">= 10"),
        ("4", "s>= 10", "s< 10"),
        ("b", "s== b", "s!= b"),
        ("b", "s<= b", "s> b"),
        ("gcc, clang", "<in> gcc", "<in> icc"),
        ("aes mmx", "<all-in> mmx aes", "<all-in> aes avx"),
        ("b", "<or> a <or> b", "<or> a <or> c"),
        ("> 4", "> 4", "> 3"),
        ("", "", "=="),
    ],
)
def test_the_operators_of_extra_specs(value, passes, fails):
    assert (satisfies(value, passes), satisfies(value, fails)) == (True, False)


def test_a_server_that_has_outgrown_its_hosts_units_cannot_leave():
    assert codes(three_hosts(source={"units": {"VCPU": {"max_unit": 1}}}), {}, "good") == ["source_units"]
    assert codes(three_hosts(source={"units": {"VCPU": {"max_unit": 2}}}), {}, "good") == []


def test_version_predicates():
    assert version_satisfies(6002000, ">=6.2, <7")
    assert not any(version_satisfies(6002000, each) for each in (">6.2", "==6", "6.2", ">=six", ">=6..2"))


def test_a_host_that_does_not_give_its_hypervisor_is_told_so():
    snapshot = three_hosts(source={"hypervisor_type": "QEMU", "hypervisor_version": 8})
    found = Replay(Context(snapshot, read_policy({}))).objections(Move(server_id="vm", source="source", target="bad"))
    assert [each.reason for each in found] == [
        "bad has no hypervisor_type, and the source's is QEMU",
        "bad has no hypervisor_version, and the source's is 8",
    ]


@pytest.mark.parametrize(
    "declared",
    [
        "enabled_filters=AggregateInstanceExtraSpecsFilter,ComputeFilter",
        "['ComputeFilter', 'AggregateInstanceExtraSpecsFilter']",
        "nova.scheduler.filters.aggregate_instance_extra_specs.AggregateInstanceExtraSpecsFilter",
        "aggregateinstanceextraspecsfilter, AggregateIoOpsFilter, AggregateRamFilter, RetryFilter, BlazarFilter",
    ],
)
def test_a_filter_is_on_however_the_list_is_pasted(declared):
    policy = {"nova": {"enabled_filters": declared}}
    assert codes(three_hosts(specs={"ssd": "true"}), policy, "bad") == ["aggregate_specs"]


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("AggregateInstanceExtraSpecFilter", "Did you mean 'AggregateInstanceExtraSpecsFilter'"),
        ("ComputeFilter, AggregateMultiTenancyIsolationFilter", "Did you mean 'AggregateMultiTenancyIsolation'"),
        ("", "names no filter"),
        ([], "names no filter"),
        ("#enabled_filters = ComputeFilter", "names no filter"),
    ],
)
def test_a_slip_does_not_turn_a_filter_off(declared, message):
    with pytest.raises(InputError, match=f"nova.enabled_filters: .*{message}"):
        read_policy({"nova": {"enabled_filters": declared}})


@pytest.mark.parametrize(
    "declared",
    [
        "# The filters to use.\n#enabled_filters = ServerGroupAntiAffinityFilter\nenabled_filters = ComputeFilter\n",
        "enabled_filters = ComputeFilter\r\n  ; ServerGroupAntiAffinityFilter",
        "ComputeFilter  # was: ComputeFilter, ServerGroupAntiAffinityFilter",
        ["#ServerGroupAntiAffinityFilter", "ComputeFilter"],
    ],
)
def test_a_filter_in_a_comment_is_not_enabled(declared):
    assert read_policy({"nova": {"enabled_filters": declared}}).nova.enabled_filters == ("ComputeFilter",)


def test_an_aggregates_hosts_in_one_entry_are_an_error():
    with pytest.raises(InputError, match=r"aggregates\[0\].hosts: 'A, B' is read as one name"):
        cloud("AB", [], aggregates=[{"name": "kept", "hosts": ["A, B"]}])
