"""A maintenance campaign, as far as that needs no cloud."""

import html
import re
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.nights import (
    back_in_service,
    first_wave,
    rest_of_night,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.apply import apply_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.scheduling.durations import with_durations
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.host_names import (
    HostNames,
    in_novas_names,
    inventory_names,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.exports.shell import script_lines
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.subject import subject_of
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.text.plan_text import plan_summary

from tests.browser.cases import page_of
from tests.clouds import after, cloud, crowd, host, server


def night(snapshot, earlier=None, done=(), out=(), **settings):
    policy = read_policy({"goal": "maintenance", "maintenance": settings})
    plan = rest_of_night(snapshot, policy, earlier, done, out)
    assert check_plan(snapshot, plan).problems == ()
    return plan


def waves(plan):
    return ["".join(wave.hosts) for wave in plan.waves]


@pytest.mark.parametrize(
    ("nova", "inventory", "matched"),
    [
        ({}, {"A": None, "B": None}, "A"),
        ({}, {"A.example.org": None}, "A.example.org"),
        ({"hypervisor_hostname": "A.north"}, {"A.north": None, "A.south": None}, "A.north"),
        ({"name": "A.north"}, {"A": None}, "A"),
        ({}, {"A": None, "other": "A"}, "other"),
        ({"inventory_name": "read"}, {"A": None}, "read"),
        ({"hypervisor_hostname": "A.north"}, {"A.south": None}, None),
        ({}, {"A.north": None, "A.south": None}, None),
        ({}, {"A": "B"}, None),
    ],
)
def test_an_inventory_host_matches_only_beyond_doubt(nova, inventory, matched):
    snapshot = cloud([host("A") | nova], [])
    assert inventory_names(snapshot, inventory).get(snapshot.hosts[0].name) == matched


def test_one_inventory_host_never_stands_for_two():
    snapshot = cloud(["A.north", "A.south"], [])
    assert inventory_names(snapshot, {"A": None}) == {}
    assert inventory_names(snapshot, {"A": None, "A.north": None}) == {"A.north": "A.north"}


def test_a_group_means_the_hosts_that_its_members_stand_for():
    snapshot = cloud("ABC", [])
    groups = in_novas_names({"rack": ["A", "third"]}, inventory_names(snapshot, {"A": "B", "third": "C"}))
    assert HostNames.of(snapshot, groups).resolve(["rack"], "hosts") == ["B", "C"]


def test_an_approved_plan_does_not_repeat_the_pair_that_failed_in_an_earlier_run():
    plan = night(cloud("ABC", [server("web", "A")]), hosts="A")
    failed = {"at": "2026-03-01T02:00:00Z", "completed": False}
    failed["failed_targets"] = {plan.moves[0].target: failed["at"]}
    again = night(cloud("ABC", [server("web", "A", last_migration=failed)]), plan, hosts="A")
    assert {plan.moves[0].target, again.moves[0].target} == {"B", "C"}


def test_a_plan_that_still_holds_is_kept_move_for_move():
    snapshot = cloud("ABCD", [*crowd(2, "A"), *crowd(2, "B"), *crowd(1, "C"), *crowd(1, "D")])
    plan = night(snapshot, at_once=2)
    first = first_wave(plan, snapshot)
    assert (first.waves, len(first.moves)) == ((), plan.waves[0].moves)
    marked = replace(plan, moves=tuple(replace(move, reason="approved") for move in plan.moves))
    rest = night(after(snapshot, first), marked, plan.waves[0].hosts, at_once=2)
    assert (rest.waves, rest.moves) == (plan.waves[1:], marked.moves[len(first.moves) :])


def test_a_new_server_changes_the_moves_and_not_the_waves():
    servers = [*crowd(1, "A"), *crowd(3, "C")]
    plan = night(cloud("ABC", servers), waves=[["C"], ["A"], ["B"]])
    again = night(cloud("ABC", [*servers, server("new", "C")]), plan)
    assert (waves(again), "new" in {move.server_id for move in again.moves}) == (["C", "A", "B"], True)


def test_a_newer_hypervisor_makes_a_skipped_host_possible():
    def hosts(version_of_a):
        return [host("A", hypervisor_version=version_of_a), host("B", hypervisor_version=8)]

    plan = night(cloud(hosts(7), crowd(1, "B")))
    assert (waves(plan), [each.host for each in plan.unresolved]) == (["A"], ["B"])
    later = night(cloud(hosts(9), crowd(1, "B")), plan, ["A"])
    assert (waves(later), later.unresolved) == (["B"], ())


def test_a_host_that_is_out_goes_first_and_takes_servers_later():
    snapshot = cloud(["A", host("B", enabled=False, up=False)], crowd(2, "A"))
    plan = night(back_in_service(snapshot, ["B"], ["B"]), out=["B"], waves=[["A"], ["B"]])
    assert (waves(plan), {move.target for move in plan.moves}) == (["B", "A"], {"B"})


def test_a_policy_that_drains_is_refused():
    with pytest.raises(InputError, match="Drain these hosts first"):
        rest_of_night(cloud("AB", []), read_policy({"goal": "maintenance", "drain": "A"}), None, (), ())


@pytest.mark.parametrize(
    ("limits", "seconds"),
    [
        ({}, 72),
        ({"max_per_source": 2}, 36),
        ({"max_per_source": 2, "max_parallel": 1}, 72),
        ({"start_interval": 50}, 100),
    ],
)
def test_the_length_of_a_wave_follows_the_throttles(limits, seconds):
    """With no history, a move of 4 GiB counts as 36 s."""
    moves = [{"server_id": f"web-A{n}", "source": "A", "target": target} for n, target in enumerate("BC")]
    plan = read_plan({"moves": moves, "waves": [{"hosts": ["A"], "moves": 2}]})
    assert with_durations(plan, cloud("ABC", crowd(2)), Limits(**limits)).waves[0].move_seconds == seconds


def test_the_log_and_the_page_show_the_night():
    held = server("<b>held", "B", locked=True)
    snapshot = cloud("ABC", [*crowd(5, "A"), held, server("stuck", "C", locked=True)])
    plan = with_durations(night(snapshot, stop="<b>held", service_minutes=30), snapshot, Limits())
    page = page_of(snapshot, plan, None)
    section = re.search(r'(?s)<section id="waves">.*?</section>', page)[0]
    for text in ("\n".join(plan_summary(plan)), html.unescape(section)):
        assert "2 hosts in 2 waves, with 5 moves (lower bound 5)." in text
        assert "Expected length: 1 h 3 min, with 30 min for your tasks in each wave." in text
        assert "C cannot be emptied. stuck stays: it is locked. Unlock it" in text
    assert ("&lt;b&gt;held" in section, "<b>held" in page) == (True, False)
    assert sum(map(float, re.findall(r'width="([\d.]+)%"', section))) == pytest.approx(100, abs=0.1)


def test_the_moves_of_all_waves_are_never_made_in_one_go():
    snapshot = cloud("AB", crowd(1))
    plan = night(snapshot)
    with pytest.raises(InputError, match=r"evenkeel\.cloud\.maintenance"):
        apply_plan(plan, Limits(), env=None)
    with pytest.raises(InputError, match=r"evenkeel\.cloud\.maintenance"):
        script_lines(subject_of(snapshot, plan), "")
