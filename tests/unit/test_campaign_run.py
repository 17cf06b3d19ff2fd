"""The steps of a campaign, and its lock, on a small imitation of Nova."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.lock import Lock
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.record import Record
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.run import Run
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.state import RunState, Settings
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.clock import Clock
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError, EvenkeelError, InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import cloud, host, server


class Nova(Clock):
    """With the hosts A, B and C. Its servers are locked, and it is the clock too."""

    def __init__(self, **servers):
        self.hosts, self.status, self.task = servers, dict.fromkeys(servers, "ACTIVE"), dict.fromkeys(servers)
        self.actions = {name: [] for name in servers}
        self.reasons, self.aggregates, self.time, self.stops_slowly = {}, [], 0, False

    def now(self):
        return datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=self.time)

    def seconds(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds

    def at_most(self, version):
        return version

    def snapshot(self):
        servers = [server(name, on, locked=True, status=self.status[name]) for name, on in self.hosts.items()]
        return cloud([host(name, enabled=name not in self.reasons) for name in "ABC"], servers)

    def get(self, path, **_):
        if path == "/os-services":
            return {"services": [self.service(name) for name in "ABC"]}
        return (
            {"aggregates": self.aggregates} if path == "/os-aggregates" else {"server": self.server(path.split("/")[2])}
        )

    def pages(self, path, key, params=None, **_):
        if key == "servers":
            return [self.server(name) for name, on in self.hosts.items() if on == params["host"]]
        return self.actions[path.split("/")[2]] if key == "instanceActions" else []

    def put(self, path, body, operation):
        self.reasons.pop(path[-1], None)
        if body["status"] == "disabled":
            self.reasons[path[-1]] = body["disabled_reason"]

    def post(self, path, body):
        if "aggregate" in body:
            self.aggregates.append(body["aggregate"] | {"id": len(self.aggregates), "metadata": {}})
        elif "set_metadata" in body:
            aggregate = self.aggregates[int(path.split("/")[2])]
            merged = aggregate["metadata"] | body["set_metadata"]["metadata"]
            aggregate["metadata"] = {key: value for key, value in merged.items() if value is not None}
        else:
            name, action = path.split("/")[2], "stop" if "os-stop" in body else "start"
            self.actions[name].insert(0, {"action": action, "request_id": str(len(self.actions[name]))})
            if self.stops_slowly:
                self.task[name] = "powering-off"
            else:
                self.status[name] = "SHUTOFF" if action == "stop" else "ACTIVE"

    def service(self, name):
        state = {"state": "up", "forced_down": False, "updated_at": None, "disabled_reason": self.reasons.get(name)}
        return state | {"id": name, "host": name, "status": "disabled" if name in self.reasons else "enabled"}

    def server(self, name):
        return {
            **{"id": name, "name": name, "status": self.status[name], "locked": True, "image": ""},
            "flavor": {"vcpus": 1, "ram": 1024, "disk": 0, "ephemeral": 0, "swap": 0, "original_name": "small"},
            "OS-EXT-SRV-ATTR:host": self.hosts.get(name),
            "OS-EXT-SRV-ATTR:hypervisor_hostname": None,
            "OS-EXT-STS:power_state": 4 if self.status[name] == "SHUTOFF" else 1,
            "OS-EXT-STS:task_state": self.task[name],
        }


def new_run(nova, campaign="june", plan=None, control=None, while_paused=lambda: None, **maintenance):
    policy = read_policy({"goal": "maintenance", "maintenance": {"waves": [["A"], ["B"], ["C"]]} | maintenance})
    limits = Limits(control_file=str(control)) if control else Limits()
    settings = Settings(campaign=campaign, new_report=False, settle_timeout=3, limits=limits, effort=0.01)
    state = RunState(settings=settings, policy=plan.policy if plan else policy, plan=plan or Plan(moves=()))
    run = Run(SimpleNamespace(compute=nova), state, nova.snapshot, print, nova, while_paused)
    assert run.preview(nova.snapshot(), dict.fromkeys("ABC")) == []
    return run


def wave(run):
    """The hosts on which the operator's tasks ran."""
    run.begin_wave()
    hosts = [] if run.state.ended_by else run.clear_wave(None)
    if not run.state.ended_by:
        run.end_wave(run.await_wave(hosts))
    return hosts


def test_a_pause_between_waves_waits_with_every_host_in_service(tmp_path):
    nova, control, seen = Nova(), tmp_path / "control", []

    def while_paused():
        seen.append(dict(nova.reasons))
        control.write_text("pause" if len(seen) < 3 else "run")

    run = new_run(nova, control=control, while_paused=while_paused)
    assert wave(run) == ["A"]
    control.write_text("pause")
    assert (wave(run), seen) == (["B"], [{}, {}, {}])


@pytest.mark.parametrize("is_disabled", [False, True])
def test_a_stop_before_the_tasks_leaves_nothing_out_of_service(tmp_path, is_disabled):
    nova, control = Nova(web="B"), tmp_path / "control"
    run = new_run(nova, control=control, stop="web")
    assert wave(run) == ["A"]
    if is_disabled:
        run.begin_wave()
        assert list(nova.reasons) == ["B"]
    control.write_text("stop")
    assert (run.clear_wave(None) if is_disabled else wave(run), nova.reasons, nova.actions) == ([], {}, {"web": []})
    assert [run.outcome()[key] for key in ("status", "ended_by", "waiting")] == ["partial", "operator", ["B", "C"]]


def test_a_stop_during_the_tasks_lets_the_wave_finish(tmp_path):
    nova, control = Nova(web="A"), tmp_path / "control"
    run = new_run(nova, control=control, stop="web")
    run.begin_wave()
    assert (run.clear_wave(None), nova.status) == (["A"], {"web": "SHUTOFF"})
    control.write_text("stop")
    run.end_wave(run.await_wave(["A"]))
    assert (wave(run), run.outcome()["done"], nova.reasons, nova.status) == ([], ["A"], {}, {"web": "ACTIVE"})


def test_a_stop_that_outlasts_the_wait_is_not_forgotten():
    nova = Nova(web="A")
    nova.stops_slowly, run = True, new_run(nova, stop="web")
    run.begin_wave()
    with pytest.raises(CloudError, match="do not run again: web"):
        run.clear_wave(None)
    nova.stops_slowly, nova.task["web"], nova.status["web"] = False, None, "SHUTOFF"
    new_run(nova, stop="web").begin_wave()
    assert nova.status == {"web": "ACTIVE"}


def test_a_host_that_is_blocked_by_now_does_not_keep_our_servers_stopped():
    nova = Nova(web="A", other="A")
    run = new_run(nova, stop="web|other")
    run.begin_wave()
    run.record.note_hosts(run.clear_wave(None), "done")  # and then the run is killed
    nova.hosts["other"] = "B"
    run = new_run(nova, stop="web")
    with pytest.raises(EvenkeelError, match="B cannot be emptied"):
        run.begin_wave()
    assert (set(nova.status.values()), nova.reasons) == ({"ACTIVE"}, {})


@pytest.mark.parametrize(("passed", "again"), [([], ["A"]), (["A"], [])])
def test_a_failed_host_that_was_put_back_is_an_ordinary_host_again(tmp_path, passed, again):
    nova, control = Nova(), tmp_path / "control"
    run = new_run(nova)
    run.begin_wave()
    run.clear_wave(None)
    run.await_wave(passed)
    nova.reasons.clear()

    run = new_run(nova, control=control)
    run.begin_wave()
    control.write_text("stop")
    assert (run.clear_wave(None), nova.reasons) == ([], {})

    run = new_run(nova)
    assert (wave(run), run.outcome()["done"]) == (again, ["A"])


def test_a_host_that_another_campaign_will_enable_is_not_serviced():
    nova = Nova()
    new_run(nova, "may").begin_wave()
    run = new_run(nova)
    assert (wave(run), run.outcome()["done"], nova.reasons) == ([], [], {"A": "evenkeel drain: campaign may"})


def test_a_plan_from_the_middle_of_another_campaign_is_refused():
    nova = Nova()
    wave(new_run(nova, "may"))
    plan = new_run(nova, "may").state.plan
    assert wave(new_run(nova, "may", plan)) == ["B"]
    with pytest.raises(InputError, match="counts A as done"):
        new_run(nova, "june", plan)


def lock(nova, machine, pid, ended=()):
    return Lock(nova, "june", machine, pid, ended.__contains__)


@pytest.mark.parametrize(
    ("machine", "ended", "hours", "is_taken"),
    [
        ("here", [], 99, False),
        ("here", [1], 0, True),
        ("there", [1], 11, False),
        ("there", [], 12, True),
    ],
)
def test_a_second_run_begins_only_if_the_first_has_ended(machine, ended, hours, is_taken):
    nova = Nova()
    first, second = lock(nova, "here", 1), lock(nova, machine, 2, ended)
    first.take()
    nova.time += 3600 * hours
    with suppress(EvenkeelError):
        second.take()
    winner, loser = (second, first) if is_taken else (first, second)
    assert list(Record(nova, "june").runs) == [winner.runner]
    with pytest.raises(EvenkeelError, match="this run stops"):
        loser.keep()


def test_each_step_renews_the_lock_and_one_that_fails_releases_it():
    nova = Nova()
    first, second = lock(nova, "here", 1), lock(nova, "there", 1)
    first.take()
    for _ in range(2):
        nova.time += 3600 * 11
        with first.kept(), pytest.raises(EvenkeelError, match="maintenance_action=unlock"):
            second.take()
    with pytest.raises(CloudError), first.kept():
        raise CloudError("a host did not come back")
    second.take()
    assert list(Record(nova, "june").runs) == [second.runner]
