"""The fault matrix: other people's migrations, a second run, the operator's orders and the guests' answers."""

import socket
import threading
from datetime import UTC, datetime, timedelta

from tests.faults.case import REQUEST, case_fixture  # noqa: F401
from tests.faults.cloud import CONTROL, say
from tools.lab.exchanges import call, rewrite
from tools.lab.waiting import wait_for


def test_pause_resume_and_stop_through_an_aggregate_which_leaves_no_server_parked(case):
    case.move("ant", "ant", "bee", max_parallel=1, control_aggregate=CONTROL)
    say(case.lab, "pause")
    case.proxy.on(call(lambda request: say(case.lab, "stop")), body=REQUEST)
    run = case.start()
    run.until_it_says("paused")
    case.after_cycles(run)
    assert case.request_statuses() == []

    say(case.lab, "resume")

    assert case.verdict(run.result()) == ["completed", "completed", "run_stopped"]
    assert (run.result().status, run.result().stopped_by) == ("partial", "operator")


def test_a_closed_window(case):
    opens = datetime.now(UTC) + timedelta(hours=6)
    case.move("ant", windows=[f"{opens:%H:%M}-{opens + timedelta(hours=1):%H:%M}"])

    result = case.start().result()

    assert (case.verdict(result), result.stopped_by) == (["run_stopped"], "window")


def test_a_guest_that_falls_silent_halts_the_run(case):
    """Bee never answers, and cat stops as it is moved."""
    with socket.create_server(("127.0.0.1", 0)) as guest:
        case.move("ant", "bee", "cat", "dog", max_parallel=1, probe_port=guest.getsockname()[1], probe_timeout=1)
        addresses = {"lab": [{"addr": "127.0.0.1", "OS-EXT-IPS:type": "fixed"}]}
        give_address = rewrite(lambda body: body["server"].update(addresses=addresses))
        case.proxy.on(give_address, path=f"/servers/({case.ids['ant']}|{case.ids['cat']})$", times=None)
        # Shut down, not closed, so that the port stays ours.
        case.proxy.on(call(lambda request: guest.shutdown(socket.SHUT_RDWR)), path=case.ids["cat"], body=REQUEST)

        result = case.start().result()

    assert case.verdict(result) == ["completed", "completed", "completed", "run_stopped"]
    assert [move.probe for move in result.moves[:3]] == ["answered", "not_probeable", "silent"]
    assert [(each.code, each.step) for each in result.problems] == [("guest_silent", 3)]


def test_two_runs_that_request_one_move_at_once(case):
    case.move("ant")
    both, one_by_one = threading.Barrier(2, timeout=120), threading.Lock()

    def collide(request, forward):
        both.wait()
        with one_by_one:
            return forward()

    case.hold("ant")
    case.proxy.on(collide, body=REQUEST, times=2)
    runs = [case.start(), case.start()]
    wait_for(lambda: 409 in case.request_statuses(), "Nova to refuse the second request")
    case.lab.finish_migration("ant")
    results = [run.result() for run in runs]

    verdicts = sorted(case.verdict(result, alone=False) for result in results)
    assert verdicts == [["completed"], ["request_refused"]]


def test_a_second_run_joins_in_what_the_first_has_in_flight(case):
    case.move("ant")
    case.hold("ant")
    first = case.start()
    case.lab.wait_for_copy("ant")
    second = case.start()
    second.until(lambda: second.saved, "the adoption")
    case.lab.finish_migration("ant")

    assert [case.verdict(run.result(), alone=False) for run in (first, second)] == [["completed"]] * 2
    assert case.request_statuses() == [202]


def test_a_foreign_migration_holds_a_slot_in_all_and_its_target(case):
    shared, *_ = case.move("ant", "bee", "cat", max_parallel=2)
    case.migrate_as_another("dog", shared)
    run = case.start()
    run.until(lambda: sum("] completed" in line for line in run.lines) == 2, "the moves to other hosts")
    case.after_cycles(run)
    assert case.request_statuses("ant") == []

    case.lab.finish_migration("dog")

    assert case.verdict(run.result()) == ["completed"] * 3
