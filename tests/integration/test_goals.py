"""Consolidating, making space and choosing a host, end to end on real Nova."""

import json
import shutil
from pathlib import Path

from tools.lab import Server
from tools.lab.startup import IMAGE_ID
from tools.lab.waiting import wait_for

QUICK = {"migrate_poll_interval": "0.3", "evenkeel_policy_file": "policy.yml"}
EXAMPLES = Path(__file__).parents[2] / "examples"


def output(tmp_path, name):
    return json.loads((tmp_path / f"evenkeel-output/{name}.json").read_text())


def boot(lab, name, flavor, **more):
    body = {"name": name, "flavorRef": flavor, "imageRef": IMAGE_ID, "networks": "none", **more}
    lab.nova.post("/servers", {"server": body})
    return wait_for(lambda: (found := lab.server(name))["status"] != "BUILD" and found["status"], f"{name} to be built")


def test_consolidation_under_a_plugin_returns_the_emptied_hosts(empty_lab, playbook, tmp_path):
    lab = empty_lab
    unlicensed = Server("held", "cmp03", metadata={"licence": "none"})
    lab.seed([Server("small", "cmp01"), Server("large", "cmp02", memory_mb=8192), unlicensed])
    shutil.copy(EXAMPLES / "plugins/licensed.py", tmp_path)
    policy = {"goal": "consolidate", "spare_hosts": 1, "scope": {"hosts": "cmp0[1-3]"}}
    (tmp_path / "policy.yml").write_text(json.dumps(policy | {"plugins": {"kind": "filter", "file": "licensed.py"}}))

    run = playbook("rebalance", extra_vars=QUICK, env=lab.env)

    assert run.rc == 0, run.output
    assert set(lab.server_hosts().values()) == {"cmp03"}
    assert (output(tmp_path, "plan")["spare_hosts"], output(tmp_path, "result")["emptied_hosts"]) == (
        ["cmp01"],
        ["cmp02"],
    )


def test_space_is_made_for_an_unused_flavor_and_rank_hosts_places_a_server_in_it(empty_lab, playbook, tmp_path):
    lab = empty_lab
    lab.seed([Server(f"web-{n}", f"cmp0{n}", memory_mb=65536) for n in (1, 2)], disabled=lab.hosts[2:])
    flavor = lab.nova.post("/flavors", {"flavor": {"name": "huge", "vcpus": 4, "ram": 150_000, "disk": 10}})["flavor"]
    (tmp_path / "policy.yml").write_text("{goal: make_space, make_space: {flavor: huge}}")
    assert boot(lab, "too-early", flavor["id"]) == "ERROR"

    made = playbook("rebalance", extra_vars=QUICK, env=lab.env)
    ranking = {"snapshot_file": "now.json", "servers": [{"name": "new", "flavor": "huge"}]}
    ranked = playbook(
        [{"evenkeel.cloud.placement_facts": {"dest": "now.json"}}, {"evenkeel.cloud.rank_hosts": ranking}], env=lab.env
    )

    assert (made.rc, ranked.rc) == (0, 0), made.output + ranked.output
    assert output(tmp_path, "plan")["slots"] == {"wanted": 1, "before": 0, "after": 1}
    (choice,) = ranked.task("rank_hosts").result["rankings"]
    assert {each["filter"]: each["count"] for each in choice["refused"]} == {"target_disabled": 6, "no_room_memory": 1}
    assert boot(lab, "new", flavor["id"], host=choice["host"], availability_zone=choice["zone"]) == "ACTIVE"
    assert lab.server_hosts()["new"] == choice["host"]
