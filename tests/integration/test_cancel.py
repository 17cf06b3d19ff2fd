"""After a cancel, no new migration starts and the result file is true."""

import contextlib
import json
import os
import signal
import subprocess

import ansible_runner
import psutil
import pytest
from ansible_collections.evenkeel.cloud.plugins.action.placement_report import report_files

from tests.ansible_run import BIN
from tests.integration.test_migrate import migrate, plan_of
from tests.module_call import call
from tests.pages import heading, hosts_after
from tools.lab import Server
from tools.lab.waiting import wait_for


class Job:
    """Two moves off one host, of which the first never ends by itself."""

    def __init__(self, lab, playbook, folder):
        self.lab, self.folder, self.processes = lab, folder, []
        ids = lab.seed([Server("slow", "cmp01", vcpus=4, migration_seconds=3600), Server("next", "cmp01")])
        plan = plan_of(ids, ("slow", "cmp01", "cmp02"), ("next", "cmp01", "cmp03"))
        # The loop is for an orphaned worker, which would go on to its second item.
        self.playbook = playbook.locate([{**migrate(plan, result_file="result.json"), "loop": [1, 2]}])
        self.env = playbook.environment(folder) | lab.env | {"RECORD_TASKS_FILE": os.devnull}

    def start(self, *arguments):
        process = subprocess.Popen(
            [BIN / "ansible-playbook", *arguments],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background pytest inherits SIG_IGN
        )
        wait_for(self.is_under_way, "the first migration")
        self.note_processes()
        return process

    def is_under_way(self):
        return any(each["status"] == "running" for each in self.lab.migrations("slow"))

    def note_processes(self):
        """What this test started in its folder, with descendants: a module works in its playbook's folder."""
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if process.cwd() == str(self.folder):
                    self.processes += [process, *process.children(recursive=True)]

    def survivors(self):
        alive = []
        for process in self.processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(process)
        return alive

    def result(self):
        assert self.processes
        wait_for(lambda: not self.survivors(), "the job's processes to end")
        result = json.loads((self.folder / "result.json").read_text())
        assert [move["outcome"] for move in result["moves"]] == ["unknown", "not_started"]
        assert (result["status"], result["moves"][0]["code"]) == ("failed", "in_flight")
        assert [each["status"] for each in self.lab.migrations()] == ["running"]
        return result


@pytest.fixture
def job(empty_lab, playbook, tmp_path):
    job = Job(empty_lab, playbook, tmp_path)
    yield job
    job.note_processes()
    for process in job.survivors():
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGTERM), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
    ids=["term-group", "term-process", "zombie"],
)
def test_a_signal(job, send, number):
    process = job.start(job.playbook)

    send(process.pid, number)

    result = job.result()  # before the playbook is collected, so it is a zombie meanwhile
    assert (result["stopped_by"], bool(result["ended_at"]), process.wait() != 0) == ("cancelled", True, True)


def test_the_page_is_true_after_ctrl_c_and_after_resuming_with_a_skipped_move(job, playbook):
    lab, folder, page = job.lab, job.folder, job.folder / "report.html"
    lab.seed([Server("doomed", "cmp04")])
    where = {"evenkeel_output_dir": ".", "migrate_poll_interval": 0.3, "migrate_priority": {"size": {"vcpus": 1000}}}
    playbook("plan", extra_vars=where | {"evenkeel_drain_hosts": "cmp01"}, env=lab.env)
    plan = json.loads((folder / "plan.json").read_text())
    assert heading(page.read_text()).startswith("Safe to apply: 2 moves")
    plan["moves"].sort(key=lambda move: move["server_name"] != "slow")
    plan["policy"]["drain"] = []
    (folder / "plan.json").write_text(json.dumps(plan))

    process = job.start("evenkeel.cloud.apply", "-e", json.dumps(where))
    os.killpg(process.pid, signal.SIGINT)

    assert (job.result()["stopped_by"], process.wait() != 0) == ("cancelled", True)
    assert heading(page.read_text()) == "Run unfinished"
    files = {f"{name}_file": folder / f"{name}.json" for name in ("snapshot", "plan", "result")}
    drawn = call("placement_report", format="html", _report_files=json.dumps(report_files()), **files)["content"]
    assert hosts_after(drawn) == lab.server_hosts()

    lab.finish_migration("slow")
    lab.wait_for_migration("slow", "completed")
    lab.start_migration("next", next(each for each in ("cmp07", "cmp08") if each != plan["moves"][1]["target"]))
    lab.wait_for_migration("next", "completed")
    lab.nova.delete(f"/servers/{lab.server('doomed')['id']}")
    wait_for(lambda: "doomed" not in lab.server_hosts(), "the server to be deleted")
    lab.seed([Server("new", "cmp05")])
    resumed = playbook("apply", extra_vars=where, env=lab.env)

    assert heading(page.read_text()) == "Run partial: 1 of 2 moves completed", resumed.output
    assert (hosts_after(page.read_text()), (folder / "history").exists()) == (lab.server_hosts(), False)


def test_ansible_runner(job):
    def cancel():
        if under_way := job.is_under_way():
            job.note_processes()
        return under_way

    runner = ansible_runner.run(
        private_data_dir=str(job.folder),
        project_dir=str(job.folder),
        playbook=job.playbook,
        envvars=job.env,
        settings={"pexpect_timeout": 0.5},
        cancel_callback=cancel,
    )

    result = job.result()
    assert runner.status == "canceled"
    # Where workers stay in the playbook's group, the module is killed too, and its last record stands.
    assert result["stopped_by"] == ("cancelled" if result["ended_at"] else None)
