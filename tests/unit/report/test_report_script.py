"""The script's own logic, run by sh before a client that gives prepared answers."""

import os
import subprocess

import pytest
from ansible_collections.evenkeel.cloud.plugins.action.placement_report import report_files
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.formats import render
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.subject import subject_of

from tests.clouds import cloud, server

CLIENT = """#!/bin/sh
echo "$*" >> calls
answer=$(sed -n "$(wc -l < calls)p" answers)
[ "$answer" != fail ] || exit 1
[ "$2" = show ] || { echo "$answer"; exit; }
printf 'os_ext_srv_attr_host="%s"\\nos_ext_sts_task_state="%s"\\nlocked="%s"\\nstatus="%s"\\n' $answer
"""
ON_A, ON_B, MOVING = "A None False ACTIVE", "B None False ACTIVE", "A migrating False MIGRATING"
ARRIVAL = [ON_A, "", ON_B, "completed"]


def script(*servers, **more):
    moves = [{"server_id": each["id"], "source": "A", "target": "B", **more} for each in servers]
    snapshot = cloud(["A", "B"], servers, cloud={"id": "x\ntouch ran"})
    return render(subject_of(snapshot, read_plan({"moves": moves})), "shell", report_files()).content


@pytest.fixture
def run(tmp_path):
    def run(content, answers, *arguments, timeout="600"):
        (tmp_path / "openstack").write_text(CLIENT)
        (tmp_path / "openstack").chmod(0o755)
        (tmp_path / "answers").write_text("\n".join([*answers, "fail", ""]))
        (tmp_path / "calls").write_text("")
        (tmp_path / "moves.sh").write_text(content)
        env = {"PATH": f"{tmp_path}:{os.defpath}", "EVENKEEL_POLL_SECONDS": "0", "EVENKEEL_TIMEOUT_SECONDS": timeout}
        command = ["sh", "moves.sh", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=60, check=False)
        calls = (tmp_path / "calls").read_text().splitlines()
        assert len(calls) == len(answers), done.stderr
        return done, [call for call in calls if call.startswith("server migrate")]

    return run


TWO = script(server("a", "A"), server("b", "A"))


def test_it_waits_for_the_server_and_then_for_the_record(run):
    done, requests = run(TWO, [ON_A, "", MOVING, ON_B, "running", "completed", *ARRIVAL])
    assert done.returncode == 0
    assert requests == [f"server migrate --live-migration --host B {name}" for name in "ab"]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (["fail"], "cannot be read"),
        ([ON_B], "is on B, not on A"),
        ([MOVING], "is busy (migrating)"),
        (["A None True ACTIVE"], "has been locked"),
        (["A None False SHUTOFF"], "does not allow a live move"),
        ([ON_A, "fail"], "the request failed"),
        ([ON_A, "", ON_A], "is ACTIVE on A, not ACTIVE on B"),
        ([ON_A, "", "B None False ERROR"], "is ERROR on B"),
        (["A None False PAUSED", "", ON_B], "not PAUSED on B"),
        ([ON_A, "", ON_B, "error"], "record of the migration says error"),
        ([ON_A, "", MOVING], "may still be running"),
    ],
)
def test_it_stops_at_the_first_failure(run, answers, message):
    done, _ = run(TWO, answers, timeout="0")
    assert (done.returncode, message in done.stderr) == (1, True), done.stderr


def test_it_goes_on_from_a_given_move(run):
    done, requests = run(TWO, ARRIVAL, "2")
    assert (done.returncode, requests) == (0, ["server migrate --live-migration --host B b"])
    assert [run(TWO, [], wrong)[0].returncode for wrong in ("3", "--help")] == [2, 2]


def test_names_stay_text(run, tmp_path):
    name = "{{ 7*7 }} $(touch ran) `touch ran` '; touch ran; ' \" | %s \\n\ntouch ran \\"
    done, _ = run(script(server("a", "A") | {"name": name}, reason=name), ARRIVAL)
    assert (done.returncode, done.stderr) == (0, "")
    assert name.replace("\n", "?") in done.stdout
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("refused", "message"),
    [(server("a", "A", locked=True), "not safe.*it is locked"), (server("--force", "A"), "cannot be given")],
)
def test_no_script_is_written_for(refused, message):
    with pytest.raises(InputError, match=message):
        script(refused)
