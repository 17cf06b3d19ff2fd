"""Whose a disabled service is, and when it counts as up."""

from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError, InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.services import (
    Service,
    our_reason,
    wait_until_up,
    wanted,
)

from tests.unit.migration.stand_in import SimulatedClock

UP = Service(id="1", host="A", enabled=False, disabled_reason=None, up=True, forced_down=False, reported_at="old")


@pytest.mark.parametrize(
    ("reason", "ours"),
    [(our_reason(None), True), (our_reason("a: b"), True), (None, False), ("evenkeel drained badly, keep off", False)],
)
def test_only_our_reason_lets_a_service_be_enabled_and_no_reason_is_overwritten(reason, ours):
    service = replace(UP, disabled_reason=reason)
    assert wanted(service, enabled=True, reason="").enabled == ours
    assert wanted(service, enabled=False, reason=our_reason("new")) == service


def test_a_drain_takes_over_a_host_that_nova_would_enable_again():
    service = replace(UP, disabled_reason="AUTO: Connection to libvirt lost")
    assert wanted(service, enabled=False, reason=our_reason(None)).ours
    assert wanted(service, enabled=True, reason="") == service


@pytest.mark.parametrize("note", ["x" * 250, "two\nlines"])
def test_a_note_must_fit_novas_field(note):
    with pytest.raises(InputError, match="note"):
        our_reason(note)


def test_a_rebooted_host_is_up_once_it_reports_again_even_after_an_outage():
    clock = SimulatedClock()

    def read():
        if 20 < clock.seconds() < 40:
            raise CloudError("HTTP 503")
        return [replace(UP, reported_at="new") if clock.seconds() >= 200 else replace(UP, up=clock.seconds() < 60)]

    assert (wait_until_up(read, 600, False, print, clock), clock.seconds()) == ([UP], 0)
    assert wait_until_up(read, 600, True, print, clock)[0].reported_at == "new"


def test_the_wait_is_bounded():
    with pytest.raises(CloudError, match=r"not up on A \(forced down\)"):
        wait_until_up(lambda: [replace(UP, up=False, forced_down=True)], 600, False, print, SimulatedClock())
