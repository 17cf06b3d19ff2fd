"""The fault matrix: SIGKILL at each phase, then check mode, then an apply that has nothing but the plan."""

import json

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import read_result

from tests.faults.case import REQUEST, case_fixture  # noqa: F401
from tests.faults.killing import kill, run_until_killed
from tests.faults.runs import QUICK
from tools.lab.exchanges import call


@pytest.fixture
def result_file(tmp_path):
    return tmp_path / "result.json"


def left_behind(case, result_file):
    result = read_result(json.loads(result_file.read_text()))
    assert result.ended_at is None
    return case.verdict(result)


def rebuilt(case):
    requests = case.request_statuses()
    result = case.start(check_only=True).result()
    assert (result.problems, case.request_statuses()) == ((), requests)
    return case.verdict(result)


def assert_resumed(case, run):
    assert case.verdict(run.result()) == ["completed"] * len(case.plan["moves"])
    assert run.result().status == "complete"


def test_before_the_first_request(case, result_file):
    case.move("ant")
    case.proxy.on(kill(result_file), body=REQUEST)
    run_until_killed(case, result_file)

    assert left_behind(case, result_file) == ["in_flight"]  # it could not know that the request went nowhere
    assert rebuilt(case) == ["check_mode"]
    assert_resumed(case, case.start())


def test_just_after_a_request(case, result_file):
    case.move("ant", "bee", max_parallel=1)
    case.hold("ant")
    case.proxy.on(kill(result_file, forwarded=True), body=REQUEST)
    run_until_killed(case, result_file)
    assert rebuilt(case) == ["in_flight", "check_mode"]
    case.lab.wait_for_copy("ant")
    assert left_behind(case, result_file) == ["in_flight", "waiting"]

    run = case.start()
    run.until(lambda: run.saved, "the adoption")
    case.lab.finish_migration("ant")

    assert_resumed(case, run)
    assert [move.adopted for move in run.result().moves] == [True, False]


def test_between_the_two_moves_of_a_parked_server(case, result_file):
    case.move("ant")
    (destination,) = case.move("ant")
    case.proxy.on(kill(result_file), path=rf"/servers\?.*host={destination}")
    run_until_killed(case, result_file)

    assert left_behind(case, result_file) == ["completed", "waiting"]
    assert rebuilt(case) == ["completed", "check_mode"]
    assert_resumed(case, case.start())


def test_in_the_post_check(case, result_file):
    case.move("ant")
    case.proxy.on(call(lambda request: case.proxy.on(kill(result_file), path="/os-hypervisors")), body=REQUEST)
    run_until_killed(case, result_file)

    assert left_behind(case, result_file) == ["completed"]
    assert rebuilt(case) == ["completed"]
    assert_resumed(case, case.start())


def test_ansible_playbook_with_a_move_in_flight(case, playbook, result_file):
    case.move("ant", "bee", "cat", max_parallel=1)
    case.hold("bee")
    progress = f"{case.ids['bee']}/migrations/"
    options = {"plan": case.plan, "result_file": result_file, **QUICK, **case.settings}
    task = {"evenkeel.cloud.live_migrate": options}
    case.proxy.on(kill(result_file), path=progress)

    assert playbook([task], env=case.proxy.env).rc == -9
    assert left_behind(case, result_file) == ["completed", "in_flight", "waiting"]

    result_file.unlink()
    case.proxy.on(call(lambda request: case.lab.finish_migration("bee"), forwarded=True), path=progress)
    run = playbook([{**task, "name": "rebuild", "check_mode": True}, task], env=case.proxy.env)

    assert run.rc == 0, run.output
    assert [move["outcome"] for move in run.task("rebuild").result["moves"]] == ["completed", "unknown", "not_started"]
    result = read_result(json.loads(result_file.read_text()))
    assert (result.status, case.verdict(result)) == ("complete", ["completed"] * 3)
    assert [move.adopted for move in result.moves] == [False, True, False]
