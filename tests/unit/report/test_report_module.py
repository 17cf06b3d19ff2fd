"""What placement_report does with its options and its file."""

from functools import partial

import pytest

from tests.module_call import call
from tools.programs import ROOT

module = partial(call, "placement_report", snapshot_file=ROOT / "examples/snapshot.yml")


def test_without_dest_it_returns_the_content():
    returned = module(plan={"moves": []}, result={"status": "complete", "moves": []})
    assert (returned["changed"], returned["format"]) == (False, "text")
    assert returned["content"].splitlines() == returned["summary"]
    assert returned["summary"][0].startswith("Run unfinished: 0 of 0 moves completed. The plan has no moves.")


def test_a_file_is_written_once_and_not_in_check_mode(tmp_path):
    dest = tmp_path / "new/servers.CSV"
    assert module(dest=str(dest), check_mode=True)["changed"]
    assert "does not exist" in module(dest=str(dest))["msg"]
    dest.parent.mkdir()
    assert module(dest=str(dest), check_mode=True)["changed"]
    assert not dest.exists()
    assert [module(dest=str(dest))["changed"] for _ in range(2)] == [True, False]
    assert dest.read_text().startswith("id,name,")


def test_an_input_is_never_overwritten(tmp_path):
    plan = tmp_path / "plan.json"
    plan.write_text('{"moves": []}')
    assert "would overwrite plan_file" in module(plan_file=str(plan), dest=str(plan))["msg"]


@pytest.mark.parametrize("form", ["html", "shell"])
def test_without_its_action_plugin_it_says_what_is_missing(form):
    assert "Run the module as a task named evenkeel.cloud.placement_report." in module(format=form)["msg"]
