"""The steps of a campaign on real Nova, most of them called with no playbook, which is far quicker."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.lock import Lock
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.record import Record, campaign_names
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.run import Run
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.state import RunState, Settings
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.clock import Clock
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError, EvenkeelError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.gather import gather
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tools.lab import Server
from tools.lab.waiting import wait_for


class WallClock(Clock):
    time = datetime(2026, 3, 1, 2, tzinfo=UTC)

    def now(self):
        return self.time


@pytest.fixture
def cloud(empty_lab):
    return connect({"auth": empty_lab.auth()})


def new_run(cloud, maintenance, clock=None, **settings):
    """With the reasons why it may not begin."""
    policy = read_policy({"goal": "maintenance", "maintenance": maintenance})
    settings = Settings(campaign="june", new_report=False, up_timeout=0, **settings)
    state = RunState(settings=settings, policy=policy, plan=Plan(moves=()))
    run = Run(cloud, state, partial(gather, cloud), print, clock or Clock())
    return run, run.preview(gather(cloud), dict.fromkeys(["cmp01", "cmp02"]))


def test_no_host_is_cleared_unless_it_is_empty_and_disabled_inside_the_window(lab, cloud):
    lab.seed([Server("web", "cmp01"), Server("locked", "cmp03", locked=True)])
    _, (unmatched, blocked) = new_run(cloud, {"hosts": "cmp0[1-3]"})
    assert ("matches Nova's cmp03." in unmatched, "cmp03 cannot be emptied" in blocked) == (True, True)
    assert campaign_names(cloud.compute) == []

    both, clock = {"hosts": "cmp0[12]", "at_once": 2}, WallClock()
    run, _ = new_run(cloud, both, clock, limits=Limits(windows=("01:00-03:00",)))
    assert len(run.begin_wave().moves) == 1  # which is not made
    lab.update_service("cmp02", status="enabled")
    assert (run.clear_wave(None), lab.disabled_reasons(), run.state.setbacks) == ([], {}, 1)

    run.begin_wave()
    assert sorted(lab.disabled_reasons()) == ["cmp01", "cmp02"]
    clock.time += timedelta(minutes=50)
    assert (run.clear_wave(None), lab.disabled_reasons()) == ([], {})
    run.state = replace(run.state, ended_by=None)
    assert (run.begin_wave().moves, lab.disabled_reasons()) == ((), {})
    outcome = run.outcome()
    assert (outcome["status"], outcome["ended_by"], outcome["waiting"]) == ("partial", "window", ["cmp01", "cmp02"])


def test_a_host_that_stays_down_is_not_done_and_only_our_stop_is_undone(lab, cloud):
    ids = lab.seed([Server("ours", "cmp01", locked=True), Server("theirs", "cmp01", locked=True)])
    settings = {"hosts": "cmp0[12]", "at_once": 2, "stop": "ours|theirs"}
    run, _ = new_run(cloud, settings)
    run.begin_wave()
    assert run.clear_wave(None) == ["cmp01", "cmp02"]
    lab.update_service("cmp01", forced_down=True)
    assert run.await_wave(["cmp01", "cmp02"]) == ["cmp02"]
    with pytest.raises(CloudError, match="cmp01: its compute service is not up"):
        run.end_wave(["cmp01", "cmp02"])
    assert (Record(cloud.compute, "june").hosts("done"), list(lab.disabled_reasons())) == (["cmp02"], ["cmp01"])

    lab.update_service("cmp01", forced_down=False)
    for action, status in (("os-start", "ACTIVE"), ("os-stop", "SHUTOFF")):
        lab.nova.post(f"/servers/{ids['theirs']}/action", {action: None})
        wait_for(lambda: lab.server_statuses()["theirs"] == status, f"the owner's {action}")  # noqa: B023
    run, _ = new_run(cloud, settings)
    run.begin_wave()
    assert (run.clear_wave(None), run.await_wave([])) == ([], ["cmp01"])  # only the check is repeated
    run.record.note_hosts(["cmp01"], "done")  # and then the run is killed

    run, _ = new_run(cloud, settings)
    run.begin_wave()
    assert (run.outcome()["status"], lab.disabled_reasons(), run.record.stopped) == ("complete", {}, {})
    assert lab.server_statuses() == {"ours": "ACTIVE", "theirs": "SHUTOFF"}
    run.record.close()
    assert campaign_names(cloud.compute) == []


def test_unlocking_stops_the_run_on_another_machine_and_keeps_its_finished_hosts(lab, cloud, playbook):
    theirs, ours = (Lock(cloud.compute, "june", machine, 1, lambda pid: False) for machine in ("there", "here"))
    theirs.take()
    Record(cloud.compute, "june").note_hosts(["cmp01"], "done")
    unlock = {"maintenance_action": "unlock", "evenkeel_campaign": "june"}

    rehearsed = playbook("maintenance", extra_vars=unlock, flags=["--check"], env=lab.env)
    assert (rehearsed.rc, "would be unlocked" in rehearsed.output) == (0, True), rehearsed.output
    with pytest.raises(EvenkeelError, match="has another run"):
        ours.take()

    run = playbook("maintenance", extra_vars=unlock, env=lab.env)
    assert (run.rc, run.changed) == (0, True), run.output
    ours.take()
    with pytest.raises(EvenkeelError, match="this run stops"):
        theirs.keep()
    assert Record(cloud.compute, "june").hosts("done") == ["cmp01"]
