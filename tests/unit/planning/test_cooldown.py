import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError

from tests.clouds import RULES, cloud, crowd, host, plan_for, server

NOW = {"taken_at": "2026-03-02T02:00:00Z"}
LATELY = {"last_migration": {"at": "2026-03-01T20:00:00Z"}}


def moved(snapshot, **policy):
    return [move.server_id for move in plan_for(snapshot, **policy).moves]


@pytest.mark.parametrize(("completed", "words"), [(True, "it moved 6.0 hours ago"), (False, "its move failed")])
def test_a_server_rests_after_its_migration(completed, words):
    tired = server("tired", "A", 4, last_migration={**LATELY["last_migration"], "completed": completed})
    snapshot = cloud("AB", [tired, server("fixed", "A", 4, locked=True), server("small", "A", 1)], **NOW)
    assert moved(snapshot, cooldown_hours=6, max_moves=1) == ["tired"]
    plan = plan_for(snapshot, cooldown_hours=7)
    assert [move.server_id for move in plan.moves] == ["small"]
    assert (plan.left_in_place[0].code, words in plan.left_in_place[0].reason) == ("cooldown", True)


@pytest.mark.parametrize("key", ["cooldown_hours", "min_hours_between_runs"])
def test_rest_blocks_no_drain_and_no_repair_but_all_else(key):
    snapshot = cloud("ABC", [*crowd(4, **LATELY), *(server(f"db-{n}", "B", **LATELY) for n in "12")], **NOW)
    assert [each[:3] for each in moved(snapshot, affinity=RULES, **{key: 24})] == ["db-"]
    assert len(moved(snapshot, drain="A", **{key: 24})) == 4


def test_a_resting_server_makes_room_for_a_repair():
    servers = [
        server("db-1", "A", gib=40),
        server("db-2", "A", gib=20, locked=True),
        server("tired", "B", gib=30, **LATELY),
    ]
    snapshot = cloud(["A", "B", host("C", gib=32)], servers, **NOW)
    assert moved(snapshot, affinity=RULES, cooldown_hours=24) == ["tired", "db-1"]


def test_the_gap_between_runs_holds_every_server_unless_the_run_resumes():
    servers = [*crowd(4), server("other", "B", **LATELY)]
    assert plan_for(cloud("ABC", servers, **NOW), min_hours_between_runs=7).why_empty.code == "min_gap"
    assert moved(cloud("ABC", servers, **NOW), min_hours_between_runs=6)
    assert moved(cloud("ABC", servers, **NOW, waited_for_migrations=True), min_hours_between_runs=7)


@pytest.mark.parametrize("heading", [{}, {**NOW, "history_hours": 12}])
def test_rest_that_the_snapshot_cannot_show_is_an_error(heading):
    with pytest.raises(InputError, match="history_hours at least that"):
        plan_for(cloud("AB", crowd(2), **heading), cooldown_hours=24)
