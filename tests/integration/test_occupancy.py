"""What a drain's verification sees on real Nova that a snapshot does not list on the host."""

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.clock import Clock
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.drain.blockers import blockers_now
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.occupancy import settled_occupancy

from tools.lab import Server


def test_an_inbound_migration_and_an_unconfirmed_one_keep_a_host_in_use(empty_lab):
    lab = empty_lab
    lab.seed([Server("coming", "cmp02", migration_seconds=3600), Server("gone", "cmp01")])
    lab.start_cold_migration("gone", "cmp03")
    lab.start_migration("coming", "cmp01")
    lab.wait_for_copy("coming")
    cloud = connect({"cloud": {"auth": lab.auth()}})

    def codes(seconds, progress=print):
        found = settled_occupancy(cloud, ["cmp01"], seconds, progress, Clock())
        assert not any(each.awaits_confirmation for each in found.occupants)  # it runs, so it is its owner's to confirm
        return {each.server_name: each.code for each in blockers_now(found.occupants, None)}

    assert codes(0) == {"coming": "inbound", "gone": "unconfirmed"}
    lines = []
    waited = codes(120, lambda line: lines or (lines.append(line), lab.finish_migration("coming")))
    assert waited == {"coming": "on_host", "gone": "unconfirmed"}
