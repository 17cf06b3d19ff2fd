"""The `load` option: its slips, its secrets, and the examples of its manual."""

import re
from pathlib import Path

import pytest
import yaml
from ansible_collections.evenkeel.cloud.plugins.module_utils._ansible.shared.load import LOAD_OPTIONS
from ansible_collections.evenkeel.cloud.plugins.module_utils._metrics.diagnostics import Reading
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.modules.placement_facts import DOCUMENTATION

from tests.clouds import cloud, server
from tests.prometheus import History, serving
from tests.prometheus.measuring import NOW, StillClock, measured, uuid

DOCS = Path(__file__).parents[3] / "docs"
GUIDE, REFERENCE = (
    re.findall(r"^```yaml\n(?:# (\S+)\n)?(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)
    for page in ("guide/load.md", "reference/load.md")
)
CLOUD = cloud(["cmp01"], [server(uuid(number), "cmp01", 4) for number in (1, 2, 3)])
PROMETHEUS = {"source": "prometheus", "url": "https://prometheus.invalid", "preset": "ceilometer"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": None}, "needs a 'preset' or 'queries'"),
        ({"source": "diagnostics"}, "preset: belongs to the source 'prometheus'"),
        ({"source": "file", "preset": None}, "needs 'file'"),
        ({"source": "none", "preset": None}, "for traffic alone"),
        *(({"url": url}, "url: expected the address") for url in ("", "p.invalid:9090", "http://p.invalid:x")),
        ({"url": "https://me:pw@prometheus.invalid"}, "url: must not hold credentials"),
        ({"username": "me"}, "go together"),
        ({"username": "me", "password": "pw", "bearer_token": "t"}, "either"),
        ({"bearer_token": "Bearer t"}, "the token alone"),
        ({"client_key": __file__}, "needs 'client_cert'"),
        ({"traffic_file": "absent.yml"}, "absent.yml cannot be read"),
        ({"percentile": 101}, "percentile: expected a number from 0 to 100"),
        ({"window_minutes": 0}, "window_minutes: expected a number from 1"),
        ({"labels": {"a b": "c"}}, "not a label's name"),
    ],
)
def test_slips_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        measured(CLOUD, **{key: value for key, value in (PROMETHEUS | options).items() if value is not None})


def test_misplaced_secrets_reach_no_output(playbook):
    slips = [
        {"url": "https://me:{{ secret }}@prometheus.invalid"},
        {"bearer_token": "Bearer {{ secret }}"},
        {"client_cert": __file__, "client_key": "-----BEGIN PRIVATE KEY-----\n{{ secret }}\n"},
    ]
    tasks = [{"evenkeel.cloud.placement_facts": {"load": PROMETHEUS | slip}, "ignore_errors": True} for slip in slips]
    run = playbook(tasks, extra_vars={"secret": "hunter-two"}, flags=["-vvv"])
    assert [task.result["msg"].split(": ")[1] for task in run.tasks] == ["url", "bearer_token", "client_key"]
    assert "hunter-two" not in run.output


def test_the_documentation_matches_the_options():
    def outline(options, nested):
        return {
            name: (each["type"], each.get("default"), list(each.get("choices", ())), outline(each.get(nested, {}), ""))
            for name, each in options.items()
        }

    documented = yaml.safe_load(DOCUMENTATION)["options"]["load"]["suboptions"]
    assert outline(documented, "suboptions") == outline(LOAD_OPTIONS["load"]["options"], "options")


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    past, clock = History(NOW), StillClock()
    past.libvirt(uuid(1), 1)
    past.ceilometer(uuid(1), 1)
    past.counter("guest_cpu_seconds_total", 1, vm=uuid(1))
    past.counter("flow_bytes_total", 1, source=uuid(1), target=uuid(2))
    monkeypatch.chdir(tmp_path)
    for name, text in REFERENCE:
        if name:
            Path(name).write_text(text)
    examples = [yaml.safe_load(text)["evenkeel_load"] for _, text in GUIDE]
    examples += [yaml.safe_load(text) for name, text in REFERENCE if not name]
    assert len(examples) == 7

    def counters(servers):
        return {each.id: Reading(clock.seconds(), {"cpu": [clock.seconds()]}) for each in servers}

    with serving(tmp_path, past, secure=True) as prometheus:
        for example in examples:
            options = example | prometheus.options if "url" in example else example
            found = measured(CLOUD, clock=clock, counters=counters, **options)
            assert found.cpu or len(found.load.traffic) == 2, example
            assert not any(found.coverage["left_out"].values()), example
            assert found.coverage["unmatched_servers"] == found.coverage["unmatched_hosts"] == []
