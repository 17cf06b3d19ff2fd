"""`Limits` defines each throttle. Ansible wants it written out in other places, and these must all agree."""

import re
from dataclasses import asdict

import pytest
import yaml
from ansible_collections.evenkeel.cloud.plugins.module_utils._ansible.live_migrate import limit_options
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.weights import Weights
from ansible_collections.evenkeel.cloud.plugins.modules import live_migrate

from tools.programs import ROOT

OPTIONS = limit_options()
NOT_LIMITS = {"plan", "plan_file", "packed_plan", "result_file", "earlier_moves", "only_steps"}
MAY_BE_EMPTY_TEXT = {"max_parallel", "max_plan_age", "stall_timeout"}  # which the role's type int would refuse


def read(path):
    return yaml.safe_load((ROOT / path).read_text())


DOCUMENTED = yaml.safe_load(live_migrate.DOCUMENTATION)["options"]
ROLE_DEFAULTS = read("roles/migrate/defaults/main.yml")
ROLE_OPTIONS = read("roles/migrate/meta/argument_specs.yml")["argument_specs"]["main"]["options"]


def type_and_default(option):
    return option["type"], option.get("default")


@pytest.mark.parametrize("name", OPTIONS)
def test_the_module_documents_it(name):
    assert type_and_default(DOCUMENTED[name]) == type_and_default(OPTIONS[name])


@pytest.mark.parametrize("name", OPTIONS)
def test_the_role_has_its_default(name):
    assert ROLE_DEFAULTS[f"migrate_{name}"] == OPTIONS[name].get("default")


@pytest.mark.parametrize("name", OPTIONS)
def test_the_role_documents_it_as_the_module_does(name):
    expected = DOCUMENTED[name] | ({"type": "raw"} if name in MAY_BE_EMPTY_TEXT else {})
    assert repr(ROLE_OPTIONS[f"migrate_{name}"]).replace("O(migrate_", "O(") == repr(expected)


def test_nothing_is_left_of_a_limit_that_is_gone():
    assert DOCUMENTED.keys() - NOT_LIMITS - {"playbook_pid"} == OPTIONS.keys()


def test_the_documented_weights_are_the_defaults():
    text, components = " ".join(DOCUMENTED["priority"]["description"]), asdict(Weights()).values()
    weights = {name: value for each in components for name, value in each.items() if name not in ("weight", "projects")}
    assert {name: float(value) for name, value in re.findall(r"C\((\w+)\) ([\d.]+)", text)} == weights


def test_the_survey_names_the_default():
    question = read("awx/config/surveys.yml")["__awx_questions"]["max_parallel"]
    assert re.findall(r"\d+", question["question_description"]) == [str(OPTIONS["max_parallel"]["default"])]
