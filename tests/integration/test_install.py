"""Each way of installing gives a collection that plans with no checkout and no cloud."""

import json
import os
import shutil
import sys
import tarfile
import tomllib
from pathlib import Path

import pytest

from tests.ansible_run import BIN
from tests.installing import CHECKOUT, COLLECTION, build, run

SHIPPED = {"LICENSE", "README.md", "docs", "examples", "meta", "playbooks", "plugins", "requirements.txt", "roles"}


def assert_plans(venv, installed, folder):
    examples = installed / "examples"
    files = {"evenkeel_snapshot_file": f"{examples}/snapshot.yml", "evenkeel_policy_file": f"{examples}/policy.yml"}
    output = run(venv / "bin/ansible-playbook", "evenkeel.cloud.plan", "-vvv", "-e", json.dumps(files), cwd=folder)

    assert f"Using module file {installed}/plugins/modules/migration_plan.py" in output
    plan = json.loads((folder / "evenkeel-output/plan.json").read_text())
    assert plan["before"]["violations"] > plan["after"]["violations"] == 0
    assert ":root {" in (folder / "evenkeel-output/report.html").read_text()  # from style.css, which is not Python


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    listed = run("git", "-C", CHECKOUT, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=folder)
    for name in filter(None, listed.split("\0")):
        if os.path.lexists(CHECKOUT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name, follow_symlinks=False)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "Test", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return build(tmp_path_factory.mktemp("tarball"))


@pytest.fixture(scope="module")
def ansible_venv(tmp_path_factory):
    """Ansible and the libraries, without the collection."""
    folder = tmp_path_factory.mktemp("ansible")
    run(BIN / "uv", "venv", "--python", sys.executable, "venv", cwd=folder)
    wanted = ["ansible-core", "-r", CHECKOUT / "requirements.txt", "--constraints", CHECKOUT / "requirements-dev.txt"]
    run(BIN / "uv", "pip", "install", "--python", "venv/bin/python", *wanted, cwd=folder)
    return folder / "venv"


def test_from_a_tarball(ansible_venv, tarball, tmp_path):
    run(ansible_venv / "bin/ansible-galaxy", "collection", "install", "--offline", tarball, cwd=tmp_path)
    assert_plans(ansible_venv, tmp_path / "ansible/collections" / COLLECTION, tmp_path)


def test_from_a_git_url(ansible_venv, clone, tmp_path):
    run(ansible_venv / "bin/ansible-galaxy", "collection", "install", "--offline", f"git+file://{clone}", cwd=tmp_path)
    assert_plans(ansible_venv, tmp_path / "ansible/collections" / COLLECTION, tmp_path)


def test_with_pip(clone, tmp_path):
    """Unpinned, so this also tries the newest Ansible and libraries."""
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv, cwd=tmp_path)
    run(venv / "bin/pip", "install", "--no-compile", clone, cwd=tmp_path)
    (installed,) = venv.glob(f"lib/*/site-packages/{COLLECTION}")
    assert_plans(venv, installed, tmp_path)


def test_the_tarball_holds_no_development_files(tarball):
    with tarfile.open(tarball) as archive:
        paths = [Path(name) for name in archive.getnames()]
    assert {path.parts[0] for path in paths} == SHIPPED | {"FILES.json", "MANIFEST.json"}
    assert [path for path in paths if path.name.startswith((".", "__pycache__"))] == []


def test_pip_and_requirements_txt_name_the_same_libraries():
    ansible, *libraries = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert ansible.startswith("ansible-core")
    assert libraries == (CHECKOUT / "requirements.txt").read_text().split()
