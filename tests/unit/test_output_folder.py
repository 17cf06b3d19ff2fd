"""The output folder holds one run, keeps earlier ones, and touches no file of anyone else's."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.plugin_utils._steps import output
from ansible_collections.evenkeel.cloud.plugins.plugin_utils._steps.session import Session

from tests.pages import heading
from tools.programs import ROOT

MOVES = [{"server_id": "web", "source": "A", "target": "B"}]
NOON = "2026-03-01T12:00:00Z"
RUN = {"snapshot.json", "plan.json", "result.json", "report.html"}
EXAMPLE = {"evenkeel_snapshot_file": ROOT / "examples/snapshot.yml", "evenkeel_output_dir": "out"}


@dataclass(frozen=True)
class Local(Session):
    def local_path(self, path):
        return Path(path)


def session(**variables):
    return Local(None, {}, variables)


def saved(folder, *names, **fields):
    """As Evenkeel writes them."""
    for name in names:
        lines = {"format": 1, "taken_at" if "snapshot" in name else "created_at": NOON, "moves": MOVES, **fields}
        document = "{\n" + ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in lines.items()) + "\n}\n"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(document if name.endswith("json") else "<title>· Evenkeel</title><h1>Green</h1>")


def names(folder):
    found = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return {str(each) for each in found if each.parts[0] != "history"}


def history(folder):
    return [names(entry) for entry in sorted(folder.glob("history/*"))]


def test_a_new_run_sets_aside_all_of_the_last_one_and_nothing_else(tmp_path):
    run = RUN | {"result-replan-1.json", "preview/plan.json", "hosts/A/report.html", "campaign/wave-1-result.json"}
    saved(tmp_path, *run, "audit.html", "what-if-plan.json", "approved-plan.json")
    theirs = {"result-replan-2.json", "hosts/A/notes.txt", "hosts/A/plan.json"}
    for name in theirs:
        (tmp_path / name).write_text('{"moves": []}')
    output.begin(session(), tmp_path)
    assert names(tmp_path) == theirs | {"report.html", "audit.html", "what-if-plan.json", "approved-plan.json"}
    assert (history(tmp_path), heading((tmp_path / "report.html").read_text())) == ([run], "Not finished")


def test_the_history_is_limited_but_keeps_inputs_and_foreign_files(tmp_path):
    def run(*inputs):
        saved(tmp_path, *RUN)
        output.begin(session(evenkeel_keep_runs="1"), tmp_path, inputs)

    run()
    (first,) = tmp_path.glob("history/*")
    (first / "ticket.txt").touch()
    run(first / "snapshot.json")
    assert history(tmp_path) == [RUN | {"ticket.txt"}, RUN]
    run()
    output.begin(session(evenkeel_keep_runs="1"), tmp_path)  # after a run that wrote only its note
    assert history(tmp_path) == [{"ticket.txt"}, RUN]


def test_a_run_that_was_archived_elsewhere_and_linked_is_not_deleted(tmp_path):
    saved(tmp_path / "archive", *RUN)
    (history_folder := tmp_path / "out/history").mkdir(parents=True)
    (history_folder / "run-0001-20260301T120000Z").symlink_to(tmp_path / "archive")
    output.begin(session(evenkeel_keep_runs="0"), tmp_path / "out")
    assert names(tmp_path / "archive") == RUN


def test_a_saved_snapshot_is_kept_for_apply_but_replaces_no_file(tmp_path):
    saved(tmp_path, "audit-snapshot.json", "plan.json")
    copy, by_hand = tmp_path / "snapshot.json", tmp_path / "cloud.yml"
    by_hand.write_text("hosts: []")
    output.keep_snapshot(session(), by_hand, copy)
    assert not copy.exists()
    output.keep_snapshot(session(), tmp_path / "audit-snapshot.json", copy)
    output.begin_apply(session(), tmp_path, str(tmp_path / "plan.json"))
    assert copy.read_text() == (tmp_path / "audit-snapshot.json").read_text()
    output.keep_snapshot(session(), copy, by_hand)
    assert by_hand.read_text() == "hosts: []"


def test_an_input_stays_and_the_history_gets_a_copy(tmp_path):
    saved(tmp_path, *RUN)
    output.begin(session(), tmp_path, [tmp_path / "snapshot.json"])
    assert (names(tmp_path), history(tmp_path)) == ({"snapshot.json", "report.html"}, [RUN])


def test_check_mode_and_a_bad_limit_change_nothing(tmp_path):
    saved(tmp_path, *RUN)
    output.begin(session(ansible_check_mode=True), tmp_path)
    with pytest.raises(InputError, match="evenkeel_keep_runs"):
        output.begin(session(evenkeel_keep_runs=-1), tmp_path)
    assert (names(tmp_path), heading((tmp_path / "report.html").read_text())) == (RUN, "Green")


@pytest.mark.parametrize(
    ("given", "fields", "left"),
    [
        ("plan.json", {}, RUN),
        ("copy.json", {}, RUN | {"copy.json"}),
        ("plan.json", {"moves": []}, RUN - {"result.json"}),
        ("other.json", {"created_at": "2026-03-02T12:00:00Z"}, {"other.json", "report.html"}),
        ("typo.json", None, RUN - {"result.json"}),
    ],
    ids=["resumed", "the same plan elsewhere", "edited", "another plan", "no such file"],
)
def test_apply_goes_on_only_with_the_folders_own_run(tmp_path, given, fields, left):
    saved(tmp_path, *RUN)
    if fields is not None:
        saved(tmp_path, given, **fields)
    output.begin_apply(session(), tmp_path, str(tmp_path / given))
    assert (names(tmp_path), history(tmp_path)) == (left, [] if left >= RUN else [RUN])


def test_a_note_shows_names_as_text(tmp_path):
    output.begin(run := session(), tmp_path)
    output.explain(run, "Run failed", "<script>{title}")
    assert "<p>&lt;script&gt;{title}</p>" in (tmp_path / "report.html").read_text()


def test_the_playbooks_leave_nothing_stale_and_spare_each_others_files(playbook, tmp_path):
    out, bad = tmp_path / "out", EXAMPLE | {"evenkeel_policy": "goal: none"}
    snapshot = tmp_path / "cloud.yml"
    snapshot.write_text(
        "{hosts: [{name: A, vcpus: 8, memory_mb: 8192}, {name: B, vcpus: 8, memory_mb: 8192}],"
        " servers: [{id: s, name: web, host: A, vcpus: 1, memory_mb: 512, project_id: shop}]}"
    )
    drain = {"evenkeel_snapshot_file": snapshot, "evenkeel_drain_hosts": "A", "rebalance_notice_time": NOON}
    planned = playbook("plan", extra_vars=EXAMPLE | drain)
    awaiting = {name: (out / name).read_text() for name in names(out)}
    assert set(awaiting) == {"plan.json", "report.html", "notices/shop.shop.txt"}, planned.output

    assert [playbook("audit", extra_vars=each).rc for each in (EXAMPLE, bad)] == [0, 2]
    assert heading((out / "audit.html").read_text()) == "Not finished"
    assert {name: (out / name).read_text() for name in names(out) - {"audit.html"}} == awaiting

    assert playbook("plan", extra_vars=bad).rc == 2
    assert (names(out), heading((out / "report.html").read_text())) == ({"audit.html", "report.html"}, "Run failed")
    assert history(out) == [{"audit.json", "audit.txt", "audit.html", "audit.prom"}, set(awaiting)]
