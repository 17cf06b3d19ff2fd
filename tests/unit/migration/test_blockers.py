"""What a drain names as left, on plans that the planner made."""

from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.compute import Migration
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.drain.blockers import (
    blockers_after,
    blockers_now,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.drain.occupants import Occupant
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Unresolved

from tests.clouds import cloud, host, plan_for, server
from tests.unit.migration.stand_in import START


def drain_of(*servers, **policy):
    """The plan, and what is on the host before it."""
    snapshot = cloud([host("A"), host("B", gib=16)], servers)
    occupants = [occupant(each.id, each.status, locked=each.locked) for each in snapshot.servers]
    return plan_for(snapshot, goal="drain", drain=["A"], **policy), occupants


def occupant(name, status="ACTIVE", relation="resident", **more):
    return Occupant(host="A", relation=relation, server_id=name, server_name=name, status=status, **more)


def codes(blockers):
    return [each.code for each in blockers]


@pytest.mark.parametrize(
    ("settings", "policy", "code", "remedy"),
    [
        ({"locked": True}, {}, "server_locked", "drain_locked"),
        ({"status": "SHUTOFF"}, {}, "server_state", "drain_stopped"),
        ({"status": "SUSPENDED"}, {"drain_stopped": True}, "server_state", "Resume"),
        ({"gib": 32}, {}, "no_safe_move", "add a host"),
        ({}, {"max_moves": 0}, "max_moves", "Raise max_moves"),
    ],
)
def test_what_cannot_move_has_its_remedy(settings, policy, code, remedy):
    plan, occupants = drain_of(server("a", "A", **settings), **policy)
    (blocker,) = blockers_after(occupants, plan)
    assert (blocker.code, remedy in blocker.remedy, blockers_now(occupants, plan)) == (code, True, [blocker])


def test_late_arrivals_do_not_refuse_a_drain_but_do_fail_its_verification():
    plan, occupants = drain_of(server("a", "A"))
    occupants += [occupant("new"), occupant("coming", "BUILD", "allocation"), occupant("bin", "SOFT_DELETED")]
    assert codes(blockers_after(occupants, plan)) == ["server_state"]
    assert codes(blockers_now(occupants, plan)) == ["not_moved", "not_planned", "inbound", "server_state"]


@pytest.mark.parametrize(
    ("kind", "powered_off", "opted_in", "blocks"),
    [
        ("cold", True, True, False),
        ("cold", True, False, True),
        ("cold", False, True, True),
        ("resize", True, True, True),
    ],
)
def test_only_a_stopped_servers_cold_migration_is_ours_to_confirm(kind, powered_off, opted_in, blocks):
    record = Migration(id="m", kind=kind, status="finished", source="A", target="B", created_at=START)
    left = occupant("a", "VERIFY_RESIZE", "migration", migration=record, powered_off=powered_off)
    plan, _ = drain_of(drain_stopped=opted_in)
    assert codes(blockers_after([left], plan)) == ["unconfirmed"] * blocks


@pytest.mark.parametrize(("before", "expected"), [(0, ["failover"]), (1, [])])
def test_only_newly_lost_failover_room_makes_a_drain_impossible(before, expected):
    plan, occupants = drain_of(server("a", "A"))
    plan = replace(
        plan,
        before=replace(plan.before, violations_by_kind={"failover": before}),
        after=replace(plan.after, violations_by_kind={"failover": 1}),
        unresolved=(Unresolved(code="failover", reason="B's servers could not restart.", host="B"),),
    )
    assert (codes(blockers_after(occupants, plan)), blockers_now([], plan)) == (expected, [])
