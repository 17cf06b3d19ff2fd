"""What a tenant is told, and what an operator reads first."""

from functools import partial
from pathlib import Path

import pytest

from tests.clouds import host, server
from tests.module_call import call

HOSTILE = "../../{{ 7*7 }}\n$(id)"
CLOUD = {
    "hosts": [host("cmp-one", vcpus=32, gib=32), host("cmp-two", vcpus=32, gib=32), host("cmp-three")],
    "servers": [
        server("web", "cmp-one", vcpus=2, gib=8, project_id="p1"),
        server("vault", "cmp-one", vcpus=2, gib=8, project_id="../p2"),
        server("licence", "cmp-two", vcpus=1, gib=1, locked=True, project_id="p3"),
    ],
    "project_names": {"p1": "shop", "../p2": HOSTILE},
}
notices = partial(call, "placement_report", snapshot=CLOUD, format="notices", starts_at="2026-03-01T02:00+01:00")


def planned(**options):
    return call("migration_plan", snapshot=CLOUD, **{"drain_hosts": "cmp-one"} | options)


@pytest.fixture(scope="module")
def plan():
    return planned()["ansible_facts"]["evenkeel_plan"]


def test_the_log_leads_with_the_fullest_host_and_names_projects_and_what_stays():
    first, *rest = planned()["summary"]
    assert (first.startswith("Fullest host 50% to "), "It takes about 2 min for 2 moves" in first) == (True, True)
    assert any(line.split()[1:7] == ["web", "shop", "2", "vCPU,", "8", "GiB"] for line in rest)
    assert "Left in place: licence (server_locked)" in rest
    assert "about 20 min" in planned(limits={"start_interval": "600", "max_parallel": ""})["summary"][0]


def test_a_notice_names_no_host_and_no_other_project(plan, tmp_path):
    hostile, shop = notices(plan=plan, dest=tmp_path)["notices"]
    assert sorted(map(str, tmp_path.iterdir())) == sorted(each["file"] for each in (hostile, shop))
    text = Path(shop["file"]).read_text()
    assert "Server web (web)\n  Between 2026-03-01 02:00 UTC+01:00 and 2026-03-01 02:15 UTC+01:00, it moves" in text
    assert [word for word in ("cmp-", "vault", "p2", "7*7", "licence") if word in text] == []
    assert Path(hostile["file"]).name.startswith("7-7-id.")


def test_a_server_of_a_later_wave_gets_a_later_time(tmp_path):
    moves = [{"server_id": each, "source": "cmp-one", "target": "cmp-two"} for each in ("vault", "web")]
    waves = [{"hosts": ["cmp-three"], "moves": 1, "move_seconds": 3600}, {"hosts": ["cmp-one"], "moves": 1}]
    plan = {"moves": moves, "waves": waves, "policy": {"goal": "maintenance", "maintenance": {"service_minutes": 30}}}
    assert "Between 2026-03-01 03:30" in notices(plan=plan, dest=tmp_path)["notices"][1]["text"]


def test_earlier_notices_go_and_other_files_stay(plan, tmp_path):
    (tmp_path / "mine.p9.txt").write_text("Dear all")
    assert [notices(plan=plan, dest=tmp_path)["changed"] for _ in range(2)] == [True, False]
    assert notices(plan={"moves": []}, dest=tmp_path, check_mode=True)["changed"]
    assert len(list(tmp_path.iterdir())) == 3
    notices(plan={"moves": []}, dest=tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["mine.p9.txt"]


@pytest.mark.parametrize("start", [None, "tonight", "2026-03-01T02:00"])
def test_the_start_needs_a_time_zone(plan, tmp_path, start):
    assert "with its zone" in notices(plan=plan, dest=tmp_path, starts_at=start)["msg"]
