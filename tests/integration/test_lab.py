"""The lab does what other tests rely on it for."""

import pytest

from tools.lab import LabError, Server
from tools.lab.waiting import wait_for

# stage: the migration's last status, then the server's status and host
FAILURES = {
    "check": ("error", "ACTIVE", "cmp01"),
    "prepare": ("failed", "ACTIVE", "cmp01"),
    "rollback": ("failed", "ACTIVE", "cmp01"),
    "crash": ("error", "ERROR", "cmp01"),
    "post": ("error", "ERROR", "cmp02"),
}


def test_migrations_fail_at_each_stage_and_reset_clears_what_they_leave(empty_lab):
    lab = empty_lab
    lab.seed([Server(stage, "cmp01", migration_fails=stage) for stage in FAILURES])
    for stage, (record_status, _, _) in FAILURES.items():
        lab.start_migration(stage, "cmp02")
        lab.wait_for_migration(stage, record_status)
    expected = {stage: status for stage, (_, status, _) in FAILURES.items()}
    wait_for(lambda: lab.server_statuses() == expected, "the servers to settle")
    assert lab.server_hosts() == {stage: host for stage, (_, _, host) in FAILURES.items()}

    lab.set_migration("check", seconds=3600)
    lab.start_migration("check", "cmp03")
    lab.wait_for_migration("check", "running")
    lab.seed(zones={"east": ["cmp08"]}, disabled=["cmp07"], down=["cmp07", "cmp01"])
    lab.reset()

    assert lab.server_hosts() == {}
    assert lab.migrations() == []
    assert lab.nova.get("/os-aggregates")["aggregates"] == []
    whole_hosts = f"MEMORY_MB:{lab.state.settings.memory_mb - 512}"
    free = lab.placement.get("/resource_providers", resources=whole_hosts, required="!COMPUTE_STATUS_DISABLED")
    assert len(free["resource_providers"]) == len(lab.hosts)


def test_a_server_that_does_not_fit_is_reported(empty_lab):
    with pytest.raises(LabError, match=r"huge did not become ACTIVE on cmp01.*No valid host"):
        empty_lab.seed([Server("huge", "cmp01", vcpus=500)])
