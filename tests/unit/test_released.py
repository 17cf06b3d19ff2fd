"""What a release saved still opens, and what it named still exists.

fixtures/released has a folder for each version of the format, saved from a run on the lab's demo cloud. Never edit
those files. With a new release, add its names to interface.txt, and a folder if the format has a new version.
"""

import json
from dataclasses import replace

import pytest
import yaml
from ansible_collections.evenkeel.cloud.plugins.action.placement_report import report_files
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.packed import unpack_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.files import read_file
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import read_result
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.formats import render
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.subject import subject_of

from tests.ansible_run import BIN
from tools.programs import ROOT, run

RELEASED = ROOT / "tests/fixtures/released"
READERS = {
    "snapshot.json": read_snapshot,
    "policy.yml": read_policy,
    "plan.json": read_plan,
    "result.json": read_result,
}


@pytest.fixture(params=["format-1"])
def folder(request):
    return RELEASED / request.param


def opened(folder, name):
    return READERS[name](read_file(str(folder / name)))


def leaves(data, path=()):
    """Each value of a document with the keys that lead to it."""
    if not (data and isinstance(data, dict | list)):
        return {path: data}
    children = data.items() if isinstance(data, dict) else enumerate(data)
    return {place: value for key, child in children for place, value in leaves(child, (*path, key)).items()}


@pytest.mark.parametrize("name", READERS)
def test_reading_and_writing_again_loses_nothing(folder, name):
    """A later release may write more keys."""
    text = (folder / name).read_text()
    saved = leaves(yaml.safe_load(text) if name.endswith(".yml") else json.loads(text))
    written = leaves(to_data(opened(folder, name)))
    assert {place: written.get(place, "lost") for place in saved} == saved


def test_the_packed_plan_is_the_plan(folder):
    assert unpack_plan((folder / "packed-plan.txt").read_text()) == opened(folder, "plan.json")


def test_the_plan_is_still_safe_and_does_what_it_said(folder):
    plan = opened(folder, "plan.json")
    check = check_plan(opened(folder, "snapshot.json"), plan)
    before, after = (
        replace(each, soft_anti_affinity=None, fullest_vcpus=None, fullest_memory=None)
        for each in (check.before, check.after)
    )
    assert (check.problems, before, after) == ((), plan.before, plan.after)


@pytest.mark.parametrize(
    ("form", "text", "count"),
    [
        ("html", "<h1>Run complete: 15 moves", 1),
        ("markdown", "| completed |", 15),
        ("text", "Run complete: 15 moves. Moves: 15 completed.", 1),
        ("csv", ",completed,", 15),
        ("shell", "  openstack server migrate --live-migration", 15),
        ("prometheus", 'outcome="completed"} 15', 1),
    ],
)
def test_every_format_reports_on_them(folder, form, text, count):
    subject = subject_of(*(opened(folder, name) for name in ("snapshot.json", "plan.json", "result.json")))
    assert render(subject, form, report_files()).content.count(text) == count


def public_names(kind):
    """As lines of interface.txt: each plugin or role, and its options, aliases, choices and returned keys."""

    def inner(prefix, entries):
        for name, entry in (entries or {}).items():
            yield from (f"{prefix} {each}" for each in [name, *entry.get("aliases", [])])
            yield from (f"{prefix} {name} = {each}" for each in entry.get("choices") or [])
            yield from inner(
                f"{prefix} {name}", entry.get("suboptions") or entry.get("options") or entry.get("contains")
            )

    ask = BIN / "ansible-doc", "--json", "--type", kind
    for name, page in json.loads(run(*ask, *json.loads(run(*ask, "--list", "evenkeel.cloud")))).items():
        yield f"{kind} {name}"
        for entry, doc in (page.get("entry_points") or {"option": page["doc"]}).items():
            yield from inner(f"{kind} {name} {entry}", doc.get("options"))
        yield from inner(f"{kind} {name} returns", page.get("return"))


def test_every_released_name_still_exists():
    released = set((RELEASED / "interface.txt").read_text().splitlines()) - {""}
    assert released - {name for kind in ("module", "filter", "role") for name in public_names(kind)} == set()
