"""A campaign on real guests, judged by libvirt and by each guest's own heartbeat."""

import yaml

from tests.guests.cloud import CELLS, tiny


def test_a_campaign_leaves_every_counter_running(cloud, tmp_path):
    lab, hosts = cloud.lab, ["cmp01", "cmp02", "cmp04", "cmp05"]
    cloud.boot(tiny("a", "cmp01"), tiny("b", "cmp04"), tiny("held", "cmp02", locked=True))
    held = cloud.ids["held"]
    first_boot = cloud.guests.heartbeats(held, "cmp02")[-1].boot_mark
    (tmp_path / "inventory").write_text("".join(f"{host} ansible_connection=local\n" for host in hosts))
    marking = {"ansible.builtin.raw": f"echo {{{{ inventory_hostname }}}} >> {tmp_path}/marks"}
    (tmp_path / "tasks.yml").write_text(yaml.safe_dump([marking]))
    waves = {"hosts": hosts, "at_once": 2, "stop": "held", "waves": [["cmp02", "cmp05"]]}

    run = cloud.run(
        "maintenance",
        ["--inventory", "inventory"],
        evenkeel_campaign="kernel",
        evenkeel_policy={**CELLS, "maintenance": waves},
        maintenance_tasks="tasks.yml",
    )

    assert run.rc == 0, run.output
    assert (sorted((tmp_path / "marks").read_text().split()), lab.disabled_reasons()) == (hosts, {})
    now = lab.server_hosts()
    assert (now.pop("held"), now["a"] != "cmp01", now["b"], len(lab.migrations())) == ("cmp02", True, "cmp05", 2)
    cloud.assert_unharmed(now)
    earlier, later = (cloud.guests.next_heartbeat(held, "cmp02") for _ in range(2))
    assert (later.boot_mark != first_boot, later.count > earlier.count) == (True, True)
