"""Every format but HTML, on ordinary, large, hand-written and mismatched documents."""

import csv
import io
import subprocess
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.action.placement_report import report_files
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import read_result
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.formats import render
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.subject import subject_of
from markdown_it import MarkdownIt

from tests.clouds import cloud, crowd, host, plan_for, server
from tests.prometheus.programs import program

FORMATS = ("text", "markdown", "csv", "prometheus", "shell")
NAMES = (
    *("{{ 7*7 }}", "<script>alert(1)</script>", "=1+1", " @SUM(1)", "a;-1", "$(id)", "`id`", 'it\'s "so"'),
    *("two\nlines", "a|b", "a\\|b\\", "[x](y) **z** _w_ snake_case &amp;", "# ~~x~~"),
)
LOAD = {
    "servers": {"a": {"cpu": 1.5, "disk_bytes_per_second": 2e6}, "b": {"cpu": -1, "disk_bytes_per_second": 5e5}},
    "hosts": {"cmp2": {"cpu": 7}},
}
SMALL = cloud(
    ["cmp10", "cmp2", host("cmp3", gib=2, enabled=False)],
    [server("b", "cmp10", locked=True), server("a", "cmp10"), server("c", "cmp2", vcpus=8)],
    cloud={"id": "one", "name": "east"},
    taken_at="2026-03-01T02:00:00Z",
    load=LOAD,
)


def move(name, source, target, **more):
    return {"server_id": name, "source": source, "target": target, **more}


def plan_of(*moves, **more):
    return read_plan({"moves": list(moves), **more})


def result_of(*moves, outcome="failed", **more):
    return read_result({"status": "failed", "moves": [{"outcome": outcome, **each} for each in moves], **more})


def report(form, *documents, **options):
    return render(subject_of(*documents), form, report_files(), **options).content


def rows(content):
    return list(csv.DictReader(io.StringIO(content)))


MOVE = move("a", "cmp10", "cmp2")


@pytest.fixture(scope="module")
def hostile():
    """Each name is that of a server, and of the host that it moves to."""
    servers = [server(f"s{number}", "A", vcpus=1) | {"name": name} for number, name in enumerate(NAMES)]
    snapshot = cloud(["A", *NAMES], servers, cloud={"id": "one", "name": NAMES[8], "region": NAMES[7]})
    moves = [move(f"s{number}", "A", name, reason=name) for number, name in enumerate(NAMES)]
    return snapshot, plan_of(*moves), result_of(*moves)


@pytest.mark.parametrize("form", FORMATS)
def test_any_of_the_documents_will_do(form):
    plan, result = plan_of(MOVE), result_of(MOVE)
    for documents in ((SMALL,), (SMALL, plan), (SMALL, None, result), (SMALL, plan, result), (cloud([], []),)):
        assert report(form, *documents).endswith("\n")


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_the_verdict_comes_first(form):
    def first(*documents):
        return report(form, SMALL, *documents).splitlines()[0].strip("*")

    assert first().startswith("Snapshot: no host over its limit, and no anti-affinity group broken. Only capacity")
    assert "3 servers on 3 hosts: 12 of 48 vCPUs and 12 of 130 GiB allocated." in report(form, SMALL)
    assert first(plan_of(MOVE)).startswith("Safe to apply: 1 move, with warnings. Fullest host 50% to 62% for vCPUs")
    assert first(plan_of()).startswith("No moves")
    assert first(plan_of(move("b", "cmp10", "cmp2"))).startswith("Do not apply: this plan is not safe.")
    assert first(plan_of(MOVE), result_of(MOVE)).startswith("Run failed, and unfinished: 0 of 1 move completed.")


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_stuck_drain_and_a_sick_cloud_are_told_as_on_the_page(form):
    snapshot = cloud(["A", "B", host("C", up=False)], [server("a", "A"), server("b", "A", locked=True)])
    content = report(form, snapshot, plan_for(snapshot, drain=["A"]))
    assert content.lstrip("*").startswith("Drain cannot finish: A will not be empty.")
    assert all(each in content for each in ("b stays on A: it is locked. Unlock it", "Down: C.", "cloud.audit"))


def test_a_plan_written_by_hand_gets_what_the_planner_would_have_said():
    snapshot = cloud([host("A", unlisted_vcpus=1), "B"], crowd(4))
    made = plan_for(snapshot)
    filled = subject_of(snapshot, plan_of(*(move(m.server_id, m.source, m.target) for m in made.moves))).plan
    assert (filled.before, filled.after, filled.hosts) == (made.before, made.after, made.hosts)
    assert [(m.server_name, m.memory_mb) for m in filled.moves] == [(m.server_name, m.memory_mb) for m in made.moves]


def test_an_edited_plan_is_not_taken_at_its_word():
    snapshot = cloud("AB", [*crowd(2), *crowd(4, "B")])
    whole = plan_for(snapshot, goal="consolidate")
    edited = replace(whole, moves=whole.moves[:-1])
    for form in ("text", "markdown"):
        for plan, is_whole in ((whole, True), (edited, False)):
            content = report(form, snapshot, plan)
            assert ("Empty afterwards" in content, "The plan was edited" in content) == (is_whole, not is_whole)
    assert 'evenkeel_hosts_in_use{stage="predicted"} 2' in report("prometheus", snapshot, edited)


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_killed_run_and_a_failed_preview_say_so(form):
    killed = result_of(MOVE, outcome="completed", status="partial", started_at="2026-03-01T03:00:00Z")
    assert "was killed" in report(form, SMALL, None, killed).splitlines()[0]
    preview = result_of(MOVE, move("c", "cmp2", "cmp10", outcome="not_started", code="check_mode"))
    assert "the run would fail" in report(form, SMALL, None, preview).splitlines()[0]


def test_clouds_of_one_name_are_told_apart_by_id():
    with pytest.raises(InputError, match=r"\(two\) than this one \(one\)"):
        subject_of(SMALL, plan_of(cloud={"id": "two", "name": "east"}))


@pytest.mark.parametrize(
    ("plan", "result", "message"),
    [
        (plan_of(cloud={"id": "two"}), None, r"plan does not belong to the snapshot: .* another cloud"),
        (None, result_of(cloud={"id": "two"}), r"result does not belong to the snapshot: .* another cloud"),
        (plan_of(move("x", "cmp10", "cmp2")), None, "move 1 names the server x"),
        (plan_of(move("a", "cmp10", "x")), None, "move 1 names the host x"),
        (plan_of(MOVE, MOVE), None, "move 2 takes the server a from cmp10, but it is on cmp2"),
        (plan_of(MOVE), result_of(), "the plan has 1 moves and the result 0"),
        (plan_of(MOVE), result_of(move("a", "cmp10", "cmp3")), "differ at move 1"),
    ],
)
def test_documents_must_belong_together(plan, result, message):
    with pytest.raises(InputError, match=message):
        subject_of(SMALL, plan, result)


def test_a_view_must_suit_the_format():
    with pytest.raises(InputError, match="Choose servers or moves"):
        report("csv", SMALL, view="map")


def test_summaries_stay_short_and_the_map_and_csv_hold_everything():
    hosts = [f"h{number}" for number in range(200)]
    snapshot = cloud(hosts, [server(f"{name}-{number}", name) for name in hosts for number in range(3)])
    moves = [move(f"{name}-0", name, hosts[number - 1]) for number, name in enumerate(hosts)]
    subject = subject_of(snapshot, plan_of(*moves), result_of(*moves))
    for form in ("text", "markdown"):
        assert render(subject, form, report_files()).content.count("\n") < 120
        whole = render(subject, form, report_files(), "map")
        assert all(each.name in whole.content for each in snapshot.servers)
        assert (len(whole.summary), whole.summary[-1]) == (24, "... and 180 more")
    assert [len(rows(render(subject, "csv", {}, view).content)) for view in ("servers", "moves")] == [600, 200]


def test_the_map_shows_sizes_and_load():
    assert report("text", SMALL, view="map", sort_by="disk").splitlines()[1:7] == [
        "Cloud: east. Facts read at 2026-03-01 02:00 UTC.",
        "",
        "cmp10 (up): 2 servers, 4 of 16 vCPUs, 8 of 64 GiB (56 free), load 1.5 cores, disk 2.5 MB/s",
        "  Server  vCPUs  GiB  load (cores)  disk        network  status          id",
        "  a       2      4    1.5           2.0 MB/s    -        ACTIVE          a",
        "  b       2      4    -             500.0 kB/s  -        ACTIVE, locked  b",
    ]


@pytest.mark.parametrize(
    ("sort_by", "reverse", "order"),
    [
        ("name", False, "cmp2 cmp3 cmp10"),
        ("name", True, "cmp10 cmp3 cmp2"),
        ("servers", True, "cmp10 cmp2 cmp3"),
        ("vcpus_used", False, "cmp3 cmp10 cmp2"),
        ("memory_used", False, "cmp3 cmp2 cmp10"),
        ("memory_free", True, "cmp2 cmp10 cmp3"),
        ("load", False, "cmp10 cmp2 cmp3"),
        ("load", True, "cmp2 cmp10 cmp3"),
        ("network", True, "cmp2 cmp3 cmp10"),
    ],
)
def test_the_map_sorts_with_unmeasured_hosts_last(sort_by, reverse, order):
    lines = report("text", SMALL, view="map", sort_by=sort_by, reverse=reverse).splitlines()
    assert [line.split()[0] for line in lines if line.startswith("cmp")] == order.split()


def test_csv_joins_the_documents():
    documents = SMALL, plan_of(MOVE), result_of(MOVE | {"code": "refused", "ended_at": "2026-03-01T03:00:00Z"})
    (made,) = rows(report("csv", *documents))
    assert (made["server_name"], made["memory_mb"], made["outcome_code"]) == ("a", "4096", "refused")
    assert made["ended_at"] == "2026-03-01T03:00:00+00:00"
    servers = rows(report("csv", *documents, view="servers"))
    assert [(each["id"], each["cpu_cores"], each["planned_host"]) for each in servers] == [
        ("c", "", ""),
        ("a", "1.5", "cmp2"),
        ("b", "", ""),
    ]


def test_names_start_no_line_of_text(hostile):
    for view in ("summary", "map"):
        content = report("text", *hostile, view=view)
        assert "two?lines" in content
        assert "\nlines" not in content


@pytest.mark.parametrize("view", ["summary", "map"])
def test_names_are_plain_text_in_rendered_markdown(hostile, view):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    _, *inlines = (token for token in parser.parse(report("markdown", *hostile, view=view)) if token.type == "inline")
    assert {child.type for token in inlines for child in token.children} == {"text"}
    cells = {"".join(child.content for child in token.children) for token in inlines}
    assert cells >= {name.replace("\n", "?").strip() for name in NAMES}


def test_names_are_no_formulas_in_csv(hostile):
    guarded = {"=1+1": "'=1+1", " @SUM(1)": "' @SUM(1)", "a;-1": "a;'-1"}
    expected = {guarded.get(name, name) for name in NAMES}
    assert {row["name"] for row in rows(report("csv", *hostile, view="servers"))} == expected
    for column in ("server_name", "target", "reason", "outcome_reason"):
        assert {row[column] for row in rows(report("csv", *hostile))} == expected


def test_promtool_accepts_the_metrics(hostile):
    times = {"started_at": "2026-03-01T03:00:00Z", "ended_at": "2026-03-01T04:00:00Z"}
    ordinary, odd = report("prometheus", SMALL, plan_of(MOVE), result_of(MOVE, **times)), report("prometheus", *hostile)
    for content in (ordinary, odd, report("prometheus", replace(SMALL, cloud=None))):
        command = [program("promtool"), "check", "metrics"]
        done = subprocess.run(command, input=content, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert set(ordinary.splitlines()) >= {
        'evenkeel_host_allocated_memory_bytes{cloud="east",host="cmp10"} 8589934592',
        'evenkeel_plan_safe{cloud="east"} 1',
        'evenkeel_run_moves{cloud="east",outcome="completed"} 0',
        'evenkeel_run_end_timestamp_seconds{cloud="east"} 1772337600',
    }
    assert r"""evenkeel_host_up{cloud="two\nlines",region="it's \"so\"",host="a\\|b\\"} 1""" in odd
