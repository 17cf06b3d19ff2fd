"""What placement_report does with its options and its file."""

import json
from pathlib import Path

import pytest
from ansible.module_utils.testing import patch_module_args
from ansible_collections.evenkeel.cloud.plugins.modules import placement_report

SNAPSHOT = str(Path(__file__).parents[3] / "examples/snapshot.yml")


@pytest.fixture
def module(capsys):
    def call(**options):
        with patch_module_args({"snapshot_file": SNAPSHOT, **options}), pytest.raises(SystemExit):
            placement_report.main()
        return json.loads(capsys.readouterr().out)

    return call


def test_without_dest_it_returns_the_content(module):
    returned = module(plan={"moves": []}, result={"status": "complete", "moves": []})
    assert (returned["changed"], returned["format"]) == (False, "text")
    assert returned["content"].splitlines() == returned["summary"]
    assert returned["summary"][0] == "Result: complete. The plan has no moves."


def test_a_file_is_written_once_and_not_in_check_mode(module, tmp_path):
    dest = tmp_path / "new/servers.CSV"
    assert module(dest=str(dest), _ansible_check_mode=True)["changed"]
    assert "does not exist" in module(dest=str(dest))["msg"]
    dest.parent.mkdir()
    assert module(dest=str(dest), _ansible_check_mode=True)["changed"]
    assert not dest.exists()
    assert [module(dest=str(dest))["changed"] for _ in range(2)] == [True, False]
    assert dest.read_text().startswith("id,name,")


def test_an_input_is_never_overwritten(module, tmp_path):
    plan = tmp_path / "plan.json"
    plan.write_text('{"moves": []}')
    assert "would overwrite plan_file" in module(plan_file=str(plan), dest=str(plan))["msg"]
