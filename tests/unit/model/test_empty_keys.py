"""A key that came out empty widens no scope and no rule, whichever module reads the policy."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data

from tests.clouds import cloud, server
from tests.module_call import call

OPTIONS = {
    "migration_plan": lambda policy: {"policy": policy},
    "rank_hosts": lambda policy: {"policy": policy, "servers": [{"id": "s"}]},
    "snapshot_edit": lambda policy: {"policy": policy, "anonymise": True},
    "plan_check": lambda policy: {"plan": {"moves": [], "policy": policy}},
}


@pytest.mark.parametrize("module", OPTIONS)
@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"scope": {"zones": None}}, "scope.zones: is empty, which would mean the whole cloud"),
        ({"rules": [{"servers": {"project": None, "tag": "db"}, "avoid": "B"}]}, "rules[0].servers.project: is empty"),
    ],
)
def test_every_module_refuses_it(module, policy, message):
    assert message in call(module, snapshot=to_data(cloud("AB", [server("s", "A")])), **OPTIONS[module](policy))["msg"]


@pytest.mark.parametrize("zones", [",", " , ", "''"])
def test_zones_that_are_only_punctuation_are_refused(zones):
    assert "names no zone" in call("migration_plan", snapshot=to_data(cloud("AB", [])), zones=zones)["msg"]
