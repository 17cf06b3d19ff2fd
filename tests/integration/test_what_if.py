"""The commands of docs/guide/what-if.md and docs/guide/anonymise.md."""

import json
import re
import shlex
import shutil
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PAGES = "".join((CHECKOUT / f"docs/guide/{page}.md").read_text() for page in ("what-if", "anonymise"))
HOSTILE = "{{ 7*7 }} <script> =1+1 $(id)"


def run_command(playbook, name):
    shutil.copytree(CHECKOUT / "examples", playbook.folder / "examples")
    snapshot = playbook.folder / "examples/snapshot.yml"
    snapshot.write_text(snapshot.read_text().replace("ci-runner-1", f"'{HOSTILE}'"))
    (flags,) = re.findall(rf"^ansible-playbook evenkeel\.cloud\.{name} (.*?)^```", PAGES, re.DOTALL | re.MULTILINE)
    run = playbook(name, flags=shlex.split(flags.replace("\\\n", "")))
    assert run.rc == 0, run.output
    return run, {file.name: file.read_text() for file in (playbook.folder / "evenkeel-output").iterdir()}


def test_what_if_prints_a_plan_in_which_names_stay_text(playbook):
    (playbook.folder / "changes.yml").write_text(re.findall(r"```yaml\n(.*?)```", PAGES, re.DOTALL)[0])
    run, files = run_command(playbook, "what_if")
    plan = json.loads(files["what-if-plan.json"])
    assert {"new-1", "new-2"} <= {move["target"] for move in plan["moves"]}
    assert [each["server_name"] for each in plan["unresolved"]] == ["licence-server"]
    assert HOSTILE in run.output
    assert HOSTILE in files["what-if-plan.json"]


def test_anonymise_writes_a_snapshot_and_its_policy(playbook):
    _, files = run_command(playbook, "anonymise")
    assert sorted(files) == ["anonymised-policy.json", "anonymised-snapshot.json"]
    assert not re.findall("cmp0|shop|databases|script", "".join(files.values()))
