"""hypervisor_facts on real libvirt, and a drain that needs what it reads."""

import json
import sys

from tests.guests.cloud import CELLS, QUICK, tiny


def write_inventory(lab, path):
    """Its names are not Nova's. `broken` lacks its nova.conf, and `gone` cannot be reached."""
    state = lab.state
    hosts = {
        f"node-{host}": {
            "evenkeel_compute_config": str(state.conf_file(host)),
            "evenkeel_libvirt_uri": state.libvirt_uri(host),
        }
        for host in lab.hosts
    }
    hosts["control"] = {"evenkeel_scheduler_config": str(state.conf_file("nova"))}
    hosts["broken"] = {"evenkeel_compute_config": str(path.with_name("missing.conf"))}
    hosts["gone"] = {"ansible_connection": "ssh", "ansible_ssh_executable": str(unreachable_ssh(path.parent))}
    shared = {"ansible_connection": "local", "ansible_become": False, "ansible_python_interpreter": sys.executable}
    path.write_text(json.dumps({"nova": {"hosts": hosts, "vars": shared}}))
    return path


def unreachable_ssh(folder):
    (program := folder / "ssh").write_text("#!/bin/sh\necho 'No route to host' >&2\nexit 255\n")
    program.chmod(0o755)
    return program


def test_a_drain_moves_a_pinned_guest_with_no_opt_in(cloud, playbook, tmp_path):
    lab = cloud.lab
    cloud.boot(tiny("pinned", "cmp04", extra_specs={"hw:cpu_policy": "dedicated"}))
    variables = {"evenkeel_drain_hosts": "cmp04", "evenkeel_inventory_groups": "nova", "evenkeel_policy": CELLS}

    run = playbook(
        "drain",
        extra_vars=QUICK | variables,
        flags=["--inventory", write_inventory(lab, tmp_path / "inventory.json")],
        env=lab.env,
    )

    assert run.rc == 0, run.output
    assert "Could not read gone" in run.output
    assert "Could not read broken" in run.output
    cloud.assert_unharmed({"pinned": "cmp05"})
    snapshot, plan = cloud.output("snapshot"), cloud.output("plan")
    hosts = {each["name"]: each for each in snapshot["hosts"]}
    (server,), (node,) = snapshot["servers"], hosts["cmp05"]["numa_nodes"]
    assert (node["memory_mb"], node["cores"], hosts["cmp05"]["inventory_name"]) == (2048, [[1]], "node-cmp05")
    assert len(hosts["cmp03"]["numa_nodes"]) == 2
    assert server["numa_nodes"] == [{"host_node": 0, "pcpus": 1, "memory_mb": 64, "pinned_to": [1]}]
    # From the module, since a snapshot does not trust the CPU of a guest that booted within the last minute.
    facts = (task.result.get("ansible_facts", {}).get("evenkeel_hypervisor", {}).get("compute") for task in run.tasks)
    (source,) = (each for each in facts if each and each["service_host"] == "cmp04")
    (guest,), (cpu,) = source["guests"], source["guest_cpus"]
    assert (guest["numa_nodes"][0]["pinned_to"], cpu["model"], "sse2" in cpu["features"]) == ([1], "qemu64", True)
    assert not {"enabled_filters", "storage_domains", "hidden_fit"} & {each["code"] for each in plan["unchecked"]}
    assert lab.state.password not in json.dumps([task.result for task in run.tasks])
