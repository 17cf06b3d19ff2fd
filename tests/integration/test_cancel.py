"""After a cancel, no new migration starts and the result file is true."""

import contextlib
import json
import os
import signal
import subprocess

import ansible_runner
import psutil
import pytest

from tests.ansible_run import BIN
from tests.integration.test_migrate import migrate, plan_of
from tools.lab import Server
from tools.lab.waiting import wait_for


class Job:
    """Two moves off one host, of which the first never ends by itself."""

    def __init__(self, lab, playbook, folder):
        self.lab, self.folder, self.processes = lab, folder, []
        ids = lab.seed([Server("slow", "cmp01", migration_seconds=3600), Server("next", "cmp01")])
        plan = plan_of(ids, ("slow", "cmp01", "cmp02"), ("next", "cmp01", "cmp03"))
        # The loop is for an orphaned worker, which would go on to its second item.
        self.playbook = playbook.locate([{**migrate(plan, result_file="result.json"), "loop": [1, 2]}])
        self.env = playbook.environment(folder) | lab.env | {"RECORD_TASKS_FILE": os.devnull}

    def is_under_way(self):
        return any(each["status"] == "running" for each in self.lab.migrations("slow"))

    def note_processes(self):
        """Only descendants of this test that work in its folder."""
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if process.cwd() == str(self.folder):
                    self.processes.append(process)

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
    [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGTERM), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
    ids=["ctrl-c", "term-group", "term-process", "zombie"],
)
def test_a_signal(job, send, number):
    process = subprocess.Popen(
        [BIN / "ansible-playbook", job.playbook],
        cwd=job.folder,
        env=job.env,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background pytest inherits SIG_IGN
    )
    wait_for(job.is_under_way, "the first migration")
    job.note_processes()

    send(process.pid, number)

    result = job.result()  # before the playbook is collected, so it is a zombie meanwhile
    assert (result["stopped_by"], bool(result["ended_at"]), process.wait() != 0) == ("cancelled", True, True)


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
