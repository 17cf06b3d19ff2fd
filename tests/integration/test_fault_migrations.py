"""The fault matrix: migrations that fail, stall, overrun or lose their server."""

import pytest

from tests.faults.case import REQUEST, case_fixture  # noqa: F401
from tools.lab.exchanges import call, drop
from tools.lab.version_cap import HIDES_CAUSES
from tools.lab.waiting import wait_for


def test_harmless_failures_use_up_the_budget(case):
    case.move("ant", "bee", "cat", "dog", max_parallel=1, max_failures=2)
    # "prepare" last: Nova writes to its record once more after it has ended, which would look like an overlap.
    for name, stage in {"ant": "check", "bee": "rollback", "cat": "prepare"}.items():
        case.lab.set_migration(name, fails=stage)

    result = case.start(hurried=True).result()

    assert case.verdict(result) == ["refused", "migration_failed", "migration_failed", "run_stopped"]
    assert ("check_can_live_migrate_destination failed" if HIDES_CAUSES else "told to fail at 'check'") in result.moves[
        0
    ].reason
    assert ("pre_live_migration failed" if HIDES_CAUSES else "told to fail at 'prepare'") in result.moves[2].reason
    assert result.problems == ()


def test_a_stall_is_aborted_while_a_slow_copy_goes_on(case):
    lab = case.lab
    case.move("ant", "bee", stall_timeout=1)
    lab.set_migration("ant", fails="stall")
    case.hold("bee")

    def let_it_progress(request):
        """However late the load makes the hypervisor."""
        path = lab.wait_for_copy("bee")
        left = lab.nova.get(path)["migration"]["memory_remaining_bytes"]
        wait_for(lambda: lab.nova.get(path)["migration"]["memory_remaining_bytes"] < left, "progress")

    reads = case.proxy.on(call(let_it_progress), method="GET", path=f"{case.ids['bee']}/migrations/", times=None)
    run = case.start()
    run.until_it_says("[1/2] failed")
    run.until(lambda: reads.hits > 4, "the slow copy to outlast the stall timeout")
    reads.end()
    run.until(lambda: all(each.status for each in case.proxy.requests(path="/migrations/")), "the last such read")
    lab.finish_migration("bee")

    assert case.verdict(run.result()) == ["stalled", "completed"]
    assert (lab.migrations("ant")[-1]["status"], run.result().moves[0].state_restored) == ("error", True)
    assert len(case.proxy.requests(body="os-resetState")) == 1
    assert len(case.proxy.requests(method="DELETE")) == 1
    assert not case.proxy.requests(body="force_complete")


def test_a_stall_is_forced_to_complete_by_opt_in(case):
    case.move("ant", stall_timeout=1, force_complete=True)
    case.lab.set_migration("ant", fails="stall")

    result = case.start().result()

    assert (case.verdict(result), result.moves[0].forced) == (["completed"], True)
    assert not case.proxy.requests(method="DELETE")


@pytest.mark.parametrize(("force", "code"), [(True, "completed"), (False, "timeout")])
def test_a_request_that_nova_accepts_and_drops_is_made_again(case, force, code):
    case.move("ant", move_timeout=1, move_timeout_per_gib=0, force_complete=force)
    case.lab.set_migration("ant", fails="slow_start")
    run = case.start()
    path = case.lab.wait_for_copy("ant")  # which begins once the first request has been dropped
    wait_for(lambda: last_action_has_ended(case, "ant"), "Nova to have dropped it")
    run.clock.skipped += 15

    assert case.verdict(run.result()) == [code]
    assert [each.status for each in case.proxy.requests(path=path) if each.method != "GET"] == [202, 202]


def last_action_has_ended(case, name):
    path = f"/servers/{case.ids[name]}/os-instance-actions"
    latest = case.lab.nova.get(path)["instanceActions"][0]["request_id"]
    return all(event["result"] for event in case.lab.nova.get(f"{path}/{latest}")["instanceAction"]["events"])


def test_an_abort_on_a_nova_that_leaves_the_server_active(case):
    case.move("ant", move_timeout=1, move_timeout_per_gib=0)
    case.lab.set_migration("ant", seconds=3600, fails="rollback")
    run = case.start(hurried=True)

    assert case.verdict(run.result()) == ["timeout"]
    assert (case.lab.migrations("ant")[-1]["status"], run.result().moves[0].aborted) == ("failed", True)
    assert not case.proxy.requests(body="os-resetState")


def test_a_move_waits_in_novas_queue_past_its_deadline_but_not_for_ever(case):
    lab = case.lab
    case.move("ant", move_timeout=1, move_timeout_per_gib=0, max_wait=600, max_per_source=2)
    lab.start_migration("bee", case.plan["moves"][0]["source"])
    lab.wait_for_migration("bee", "completed")
    wait_for(lambda: lab.server("bee")["status"] == "ACTIVE", "bee to arrive")
    case.migrate_as_another("bee")
    run = case.start(hurried=True)
    lab.wait_for_migration("ant", "queued")
    polls = len(case.proxy.requests(path="/os-migrations"))
    run.until(lambda: len(case.proxy.requests(path="/os-migrations")) > polls + 2, "more looks")
    assert not case.proxy.requests(method="DELETE")
    run.clock.skipped += 600

    (move,) = run.result().moves

    expected = ("unknown", "MIGRATING") if HIDES_CAUSES else ("failed", "ACTIVE")  # only a newer Nova can abort it
    assert (move.outcome, lab.server("ant")["status"], move.code) == (*expected, "timeout")
    lab.reset()


def test_a_crashed_guest_is_no_success(case):
    case.move("ant", "bee", max_parallel=1, max_failures=9)
    case.lab.set_migration("ant", fails="guest")

    assert case.verdict(case.start().result()) == ["power_state_changed", "run_stopped"]
    assert case.lab.server("ant")["status"] == "ACTIVE"


def test_a_targets_claim_is_a_refusal_and_a_broken_copy_is_left_in_error(case):
    target, _ = case.move("ant", "bee", max_parallel=1, max_failures=9)
    case.lab.set_migration("ant", fails="claim")
    case.lab.set_migration("bee", fails="broken_copy")

    result = case.start(hurried=True).result()

    assert case.verdict(result) == ["refused", "server_error"]
    assert (case.lab.migrations("ant")[-1]["dest_compute"], result.moves[1].guest_running) == (target, True)


def test_a_deadline_is_not_called_an_abort_until_nova_confirms_it(case):
    case.move("ant", "bee", max_parallel=1, move_timeout=600, move_timeout_per_gib=0)
    case.hold("ant")
    lost = case.proxy.on(drop(), method="DELETE")
    run = case.start()
    case.lab.wait_for_copy("ant")
    run.until(lambda: case.proxy.requests(path=f"{case.ids['ant']}/migrations/"), "a look at the copy")

    run.clock.skipped += 600
    run.until(lambda: lost.hits, "the first abort")
    polls = len(case.proxy.requests(path="/os-migrations"))
    run.until(lambda: len(case.proxy.requests(path="/os-migrations")) > polls + 1, "another look")
    assert run.saved[-1].moves[0].outcome == "unknown"
    run.clock.skipped += 15

    assert case.verdict(run.result()) == ["timeout", "run_stopped"]
    assert "deadline of 600 s, so Evenkeel aborted it" in run.result().moves[0].reason


def test_a_refusal_by_the_scheduler_and_a_target_disabled_in_mid_run(case):
    too_late, in_time, _ = case.move("ant", "bee", "cat", max_parallel=1, max_failures=1)
    case.proxy.on(call(lambda request: case.lab.seed(disabled=[too_late, in_time])), body=REQUEST)

    result = case.start().result()

    assert case.verdict(result) == ["refused", "target_disabled", "completed"]
    assert ("conductor_live_migrate_instance failed" if HIDES_CAUSES else "No valid host") in result.moves[0].reason


def test_a_deletion_in_flight_and_servers_in_error_whatever_the_budget(case):
    lab = case.lab
    case.move("ant", "bee", "cat", "dog", max_parallel=3, max_failures=9)
    case.hold("ant")
    lab.set_migration("bee", fails="crash")
    lab.set_migration("cat", fails="post")
    run = case.start()
    run.until_it_says("[2/4] failed")
    lab.wait_for_copy("ant")
    lab.nova.delete(f"/servers/{case.ids['ant']}")

    result = run.result()

    assert case.verdict(result) == ["server_deleted", "server_error", "server_error", "run_stopped"]
    assert [move.host for move in result.moves[1:3]] == [result.moves[1].source, result.moves[2].target]
    charged = {
        step
        for step, move in enumerate(result.moves, 1)
        if move.migration_id and lab.placement.get(f"/allocations/{move.migration_id}")["allocations"]
    }
    assert {each.step for each in result.problems if each.code == "allocation_left"} == charged >= {2, 3}
