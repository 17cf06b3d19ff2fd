"""The fault matrix proves nothing unless its judge objects to lies."""

import json
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import read_result

from tests.faults.judge import POWER_STATE, Evidence, judge
from tools.lab.admin import HOST
from tools.lab.exchanges import Request

MOVE = {"server_id": "s", "source": "a", "target": "b", "outcome": "completed", "migration_id": "m"}
RESULT = read_result({"status": "complete", "ended_at": "2026-01-01T00:00:00Z", "moves": [MOVE]})
SERVER = {"name": "s", "status": "ACTIVE", HOST: "b", POWER_STATE: 1, "metadata": {}}
RECORD = {"uuid": "m", "instance_uuid": "s", "source_compute": "a", "dest_compute": "b", "status": "completed"}
RECORD |= {"created_at": "2", "updated_at": "3"}
FOREIGN = RECORD | {"instance_uuid": "other", "source_compute": "c", "created_at": "1"}
BODY = json.dumps({"os-migrateLive": {"host": "b"}}).encode()
REQUEST = Request("nova", "POST", "/servers/s/action", {}, BODY, forwarded=True, status=202)
TRUTH = Evidence(servers={"s": SERVER}, records=[RECORD], foreign={"other"}, writes=[REQUEST])


@pytest.mark.parametrize(
    ("objection", "changes"),
    [
        ("a false success", {"records": [RECORD | {"status": "failed"}]}),
        ("a false success", {"servers": {"s": SERVER | {HOST: "a"}}}),
        ("requested twice", {"writes": [REQUEST, replace(REQUEST, status=None)]}),
        ("a false success", {"servers": {"s": SERVER | {POWER_STATE: 6}}}),
        ("a stray", {"writes": [REQUEST, replace(REQUEST, body=b'{"reboot": {}}')]}),
        ("not our ERROR", {"writes": [REQUEST, replace(REQUEST, body=b'{"os-resetState": {}}')]}),
        ("s is ERROR", {"servers": {"s": SERVER | {"status": "ERROR"}}}),
        ("too many with one dest_compute", {"records": [FOREIGN, RECORD]}),
        ("too many at once", {"records": [FOREIGN, FOREIGN, RECORD]}),
    ],
)
def test_the_judge_objects(objection, changes):
    judge(RESULT, TRUTH, Limits())
    with pytest.raises(AssertionError, match=objection):
        judge(RESULT, replace(TRUTH, **changes), Limits())
