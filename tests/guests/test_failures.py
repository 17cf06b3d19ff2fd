"""Moves that go wrong. Each result must say what libvirt and the guest say."""

from tests.guests.cloud import tiny
from tools.lab.guest_configuration import SPLIT_HOST
from tools.lab.waiting import wait_for

FAST_MIB_PER_SECOND = 10_000


def told(move, *keys):
    return tuple(move.get(key) for key in ("outcome", "code", *keys))


def test_a_stalled_move_is_aborted_and_its_server_set_active_again(cloud):
    cloud.boot(tiny("busy", "cmp01"))
    cloud.make_endless("busy")

    run = cloud.apply({"busy": "cmp02"}, migrate_stall_timeout=15)

    assert run.rc == 2, run.output
    assert told(cloud.moves()["busy"], "aborted", "state_restored") == ("failed", "stalled", True, True), run.output
    assert cloud.lab.server_statuses() == {"busy": "ACTIVE"}
    cloud.assert_unharmed({"busy": "cmp01"})

    cloud.guests.set_speed(cloud.ids["busy"], "cmp01", FAST_MIB_PER_SECOND)
    again = cloud.apply({"busy": "cmp02"})
    assert again.rc == 0, again.output
    cloud.assert_unharmed({"busy": "cmp02"})


def test_a_late_move_is_aborted_and_its_server_left_in_error_on_request(cloud):
    cloud.boot(tiny("busy", "cmp01"))
    cloud.make_endless("busy")

    run = cloud.apply(
        {"busy": "cmp02"}, migrate_move_timeout=5, migrate_move_timeout_per_gib=0, migrate_restore_after_abort=False
    )

    assert run.rc == 2, run.output
    expected = ("failed", "timeout", True, False, True)
    assert told(cloud.moves()["busy"], "aborted", "state_restored", "guest_running") == expected, run.output
    assert cloud.lab.server_statuses() == {"busy": "ERROR"}
    cloud.assert_unharmed({"busy": "cmp01"})


def test_a_stalled_move_is_forced_on_request_and_says_so(cloud):
    cloud.boot(tiny("busy", "cmp01"))
    cloud.make_endless("busy")

    run = cloud.apply({"busy": "cmp02"}, migrate_stall_timeout=10, migrate_force_complete=True)

    assert run.rc == 0, run.output
    move = cloud.moves()["busy"]
    assert (move["outcome"], move["forced"], move["aborted"]) == ("completed", True, False)
    cloud.assert_unharmed({"busy": "cmp02"})


def test_a_killed_qemu_or_libvirtd_on_the_target_leaves_an_untouched_error_whose_guest_runs(cloud):
    sources = {"loses-qemu": "cmp01", "loses-libvirtd": "cmp04"}
    cloud.boot(*(tiny(name, host) for name, host in sources.items()))
    for name in sources:
        cloud.make_endless(name)

    running = cloud.start_applying({"loses-qemu": "cmp02", "loses-libvirtd": "cmp05"})
    for name in sources:
        cloud.wait_for_copy(name)
    cloud.guests.kill_qemu(cloud.ids["loses-qemu"], "cmp02")
    with cloud.guests.libvirtd_killed("cmp05"):
        run = running.result()

    assert run.rc == 2, run.output
    for name in sources:
        expected = ("failed", "server_error", True, False, False)
        assert told(cloud.moves()[name], "guest_running", "aborted", "state_restored") == expected, run.output
    assert cloud.lab.server_statuses() == dict.fromkeys(sources, "ERROR")
    cloud.assert_unharmed(sources)


def test_a_killed_qemu_on_the_source_is_an_error_whose_guest_is_gone(cloud):
    cloud.boot(tiny("victim", "cmp01"))
    cloud.make_endless("victim")

    running = cloud.start_applying({"victim": "cmp02"})
    cloud.wait_for_copy("victim")
    cloud.guests.kill_qemu(cloud.ids["victim"], "cmp01")
    run = running.result()

    assert run.rc == 2, run.output
    assert "running" not in cloud.states("victim").values()
    move = cloud.moves()["victim"]
    assert told(move, "guest_running", "state_restored") == ("failed", "server_error", False, False), run.output
    assert cloud.lab.server_statuses() == {"victim": "ERROR"}


def test_a_killed_libvirtd_on_the_source_is_an_error_whose_guest_is_not_called_dead(cloud):
    cloud.boot(tiny("unseen", "cmp01"))
    cloud.make_endless("unseen")

    running = cloud.start_applying({"unseen": "cmp02"})
    cloud.wait_for_copy("unseen")
    with cloud.guests.libvirtd_killed("cmp01"):
        run = running.result()

    assert run.rc == 2, run.output
    cloud.assert_unharmed({"unseen": "cmp01"})
    assert cloud.lab.server_statuses() == {"unseen": "ERROR"}
    move = cloud.moves()["unseen"]
    assert told(move, "guest_running", "state_restored") == ("failed", "server_error", None, False), run.output


def test_a_guest_that_dies_on_arrival_is_no_success_and_stops_the_run(cloud):
    guests = cloud.guests
    cloud.boot(tiny("victim", "cmp01"), tiny("next", "cmp01"))
    cloud.make_endless("victim")
    victim = cloud.ids["victim"]

    running = cloud.start_applying({"victim": "cmp02", "next": "cmp02"}, migrate_max_failures=5)
    cloud.wait_for_copy("victim")
    with guests.nova_compute_frozen("cmp01"):
        guests.set_speed(victim, "cmp01", FAST_MIB_PER_SECOND)
        wait_for(lambda: cloud.states("victim") == {"cmp02": "running"}, "the guest to arrive")
        guests.kill_qemu(victim, "cmp02")
    run = running.result()

    assert run.rc == 2, run.output
    assert cloud.states("victim") == {"cmp02": "shut off"}
    assert [record["status"] for record in cloud.lab.migrations()] == ["completed"]
    moves = cloud.moves()
    assert (*told(moves["victim"]), moves["next"]["outcome"]) == ("failed", "power_state_changed", "not_started")
    cloud.assert_unharmed({"next": "cmp01"})


def test_a_target_whose_numa_nodes_are_too_small_refuses(cloud):
    cloud.boot(tiny("wide", "cmp01", memory_mb=1280, extra_specs={"hw:numa_nodes": "1"}))

    run = cloud.apply({"wide": SPLIT_HOST}, policy={"move_unchecked": ["numa"]})

    assert run.rc == 2, run.output
    assert told(cloud.moves()["wide"]) == ("failed", "refused"), run.output
    assert [(each["status"], each["dest_compute"]) for each in cloud.lab.migrations()] == [("error", SPLIT_HOST)]
    assert cloud.lab.server_statuses() == {"wide": "ACTIVE"}
    cloud.assert_unharmed({"wide": "cmp01"})
