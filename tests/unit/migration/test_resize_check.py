"""A server can ask Placement for other amounts than its flavor's, so a resize is told by the flavor."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot

from tests.unit.migration.stand_in import StandIn, outcomes


class WithOverrides(StandIn):
    def snapshot(self):
        data = to_data(super().snapshot())
        servers = [{**server, "flavor": "old", "memory_mb": 512} for server in data["servers"]]
        return read_snapshot({**data, "servers": servers, "flavors": [{"id": "old"}]})


@pytest.mark.parametrize(("flavor", "outcome"), [("old", "completed"), ("same size", "server_resized")])
def test_only_another_flavor_is_a_resize(flavor, outcome):
    cloud = WithOverrides({"a": "A"})
    cloud.change("a", flavor=flavor)
    assert outcomes(cloud.apply(["a A B"])) == [outcome]
