from tools.lab import Server


def test_facts_wait_for_a_migration_and_planning_lets_its_server_rest(empty_lab, playbook):
    empty_lab.seed([Server("tired", "cmp02", vcpus=8), Server("fixed", "cmp01", vcpus=8, locked=True)])
    empty_lab.set_migration("tired", seconds=20)
    empty_lab.start_migration("tired", "cmp01")
    snapshot = "{{ ansible_facts.evenkeel_snapshot }}"
    plans = {"rested": {}, "cooling": {"cooldown_hours": 1}}
    tasks = [{"evenkeel.cloud.placement_facts": {"wait_for_migrations": 300}}]
    tasks += [
        {"name": n, "evenkeel.cloud.migration_plan": {"snapshot": snapshot, "policy": p}} for n, p in plans.items()
    ]

    run = playbook(tasks, env=empty_lab.env)

    assert run.rc == 0, run.output
    facts = run.task("placement_facts").result["ansible_facts"]["evenkeel_snapshot"]
    (tired,) = (server for server in facts["servers"] if server["name"] == "tired")
    assert (tired["host"], tired["status"], tired["last_migration"]["completed"]) == ("cmp01", "ACTIVE", True)
    assert (run.task("rested").changed, run.task("cooling").changed) == (True, False)
