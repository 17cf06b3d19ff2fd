"""How the role maintenance runs the operator's tasks, and learns that they ended well."""

import json

import yaml

HOSTS = [f"cmp{number:02}" for number in range(1, 9)]


def test_handlers_run_before_a_host_counts_as_serviced_and_the_mark_is_one_line(playbook, tmp_path):
    notify = {"ansible.builtin.debug": {"msg": "updated"}, "changed_when": True, "notify": "Reboot"}
    (tmp_path / "tasks.yml").write_text(yaml.safe_dump([notify]))
    handler = {"name": "Reboot", "ansible.builtin.fail": {}, "when": "inventory_hostname == 'cmp02'"}
    role = {"name": "evenkeel.cloud.maintenance", "tasks_from": "own_tasks", "public": True}
    show = {"ansible.builtin.debug": {"msg": "passed={{ __maintenance_passed | join(',') }}."}, "run_once": True}
    play = {"hosts": "all", "gather_facts": False, "handlers": [handler]}
    play["tasks"] = [{"ansible.builtin.include_role": role}, show]
    (mine := tmp_path / "mine.yml").write_text(json.dumps([play]))
    now = {"ticket": "new", "inventory_hosts": HOSTS}
    variables = {"__maintenance_file": tmp_path / "tasks.yml", "__maintenance_now": now}

    run = playbook(mine, extra_vars=variables, flags=["--inventory", ",".join(HOSTS), "--connection=local"])

    assert f"passed={','.join(host for host in HOSTS if host != 'cmp02')}." in run.output, run.output
    mark = run.output.partition("Note that they ended well")[2].partition("TASK [")[0]
    assert len(mark.strip().splitlines()) == 2
