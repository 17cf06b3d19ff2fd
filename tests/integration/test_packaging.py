"""What Ansible's own tools say of the collection, once it is built and installed."""

import shutil
import sys

import pytest
import yaml

from tests.ansible_run import BIN
from tests.installing import CHECKOUT, COLLECTION, build, run
from tools import reference

# The others, such as validate-modules and import, each build an environment whose pip comes from Ansible's own
# server. No option of ansible-test turns that off, so a package index is not enough to run them.
OFFLINE_SANITY_TESTS = (
    "action-plugin-docs",
    "compile",
    "empty-init",
    "ignores",
    "line-endings",
    "no-assert",
    "no-get-exception",
    "no-illegal-filenames",
    "no-smart-quotes",
    "replace-urlopen",
    "shebang",
    "symlinks",
    "use-argspec-type-path",
    "use-compat-six",
)


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return build(tmp_path_factory.mktemp("tarball"))


@pytest.fixture(scope="module")
def installed(tarball, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run(BIN / "ansible-galaxy", "collection", "install", "--offline", "--force", "-p", folder, tarball, cwd=folder)
    return folder / COLLECTION


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    """In an environment of their own, since galaxy-importer holds back Ansible's tools."""
    folder = tmp_path_factory.mktemp("tools")
    run(BIN / "uv", "venv", "--python", sys.executable, "venv", cwd=folder)
    run(BIN / "uv", "pip", "install", "-p", "venv", "-r", CHECKOUT / "requirements-packaging.txt", cwd=folder)
    return folder / "venv/bin"


def test_the_sanity_tests_that_work_offline(installed):
    chosen = [word for name in OFFLINE_SANITY_TESTS for word in ("--test", name)]
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    output = run(BIN / "ansible-test", "sanity", "--local", "--python", version, *chosen, cwd=installed)
    assert output.count("Running sanity test") == len(OFFLINE_SANITY_TESTS)


def test_antsibull_docs_finds_no_fault(tools, installed, tmp_path):
    checks = ["--plugin-docs", "--skip-rstcheck", "--validate-collection-refs", "self"]
    assert run(tools / "antsibull-docs", "lint-collection-docs", *checks, installed, cwd=tmp_path, path=tools) == ""


def test_galaxy_importer_accepts_the_tarball(tools, tarball, tmp_path, monkeypatch):
    (tmp_path / "importer.cfg").write_text("[galaxy-importer]\nRUN_ANSIBLE_LINT = False\nCHECK_CHANGELOG = False\n")
    monkeypatch.setenv("GALAXY_IMPORTER_CONFIG", str(tmp_path / "importer.cfg"))
    shutil.copy(tarball, tmp_path)
    output = run(tools / "python", "-m", "galaxy_importer.main", tarball.name, cwd=tmp_path, path=tools)
    assert ("Importer processing completed successfully" in output, "ERROR" in output) == (True, False), output


def assert_ansible_builder_finds_the_libraries(collections):
    found = yaml.safe_load(run(BIN / "ansible-builder", "introspect", collections, cwd=collections))
    names = {kind: [line.split()[0] for line in found[kind]] for kind in ("python", "system")}
    # It leaves out PyYAML, which comes with Ansible.
    wanted = [each for each in (CHECKOUT / "requirements.txt").read_text().split() if not each.startswith("pyyaml")]
    assert names == {"python": wanted, "system": ["tzdata"]}


def test_ansible_builder_finds_the_libraries_of_the_tarball(installed):
    assert_ansible_builder_finds_the_libraries(installed.parents[2])


def test_the_image_for_awx_gets_the_collection_and_its_libraries(tmp_path):
    definition, context = CHECKOUT / "awx/execution-environment.yml", tmp_path / "context/_build"
    run(BIN / "ansible-builder", "create", "--file", definition, "--context", context.parent, cwd=tmp_path)
    options = ["--offline", "--force", "-r", "requirements.yml", "-p", tmp_path]
    run(BIN / "ansible-galaxy", "collection", "install", *options, cwd=context)

    for name in ("playbooks/plan.yml", "plugins/modules/live_migrate.py", "plugins/plugin_utils/report", "roles"):
        assert (tmp_path / COLLECTION / name).exists()
    assert_ansible_builder_finds_the_libraries(tmp_path)
    assert (context / "requirements.txt").read_text().split() == ["kubernetes"]


def test_the_reference_is_up_to_date():
    saved = {str(path.relative_to(reference.FOLDER)): path.read_text() for path in reference.saved_pages()}
    assert saved == reference.pages(), "Run make reference."
