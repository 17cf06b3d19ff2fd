"""The first command of each guide page that needs no cloud prints what the page shows."""

import re
import shlex
import shutil

import pytest
import yaml

from tools.programs import ROOT

PAGES = [
    page
    for page in sorted(ROOT.glob("docs/guide/*.md"))
    if "examples/snapshot.yml" in page.read_text().partition("```text")[0] and "```text" in page.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_output_is_real(playbook, page):
    before, _, after = page.read_text().partition("```text\n")
    shutil.copytree(ROOT / "examples", playbook.folder / "examples")
    for name, text in re.findall(r"(?ms)^```yaml\n# (\S+)\n(.*?)^```", before):
        (playbook.folder / name).write_text(text)
    (command,) = re.findall(r"(?ms)^ansible-playbook (.*?)^```", before)
    name, *flags = shlex.split(command.replace("\\\n", ""))

    if name.endswith(".yml"):
        run = playbook(yaml.safe_load((playbook.folder / name).read_text())[0]["tasks"])
    else:
        run = playbook(name.removeprefix("evenkeel.cloud."), flags=flags)

    assert run.rc == 0, run.output
    shown = [line.removesuffix("...") for line in after.partition("```")[0].splitlines()]
    assert [line for line in shown if line not in run.output] == [], run.output
