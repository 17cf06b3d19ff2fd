"""Jobs as AWX runs them: by ansible-runner, each in a folder of its own with a copy of the project."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml
from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tests.ansible_run import BIN, TIMEOUT_SECONDS, Playbook

AWX = Path(__file__).parents[1] / "awx"


@dataclass(frozen=True)
class Job:
    rc: int
    output: str
    artifacts: dict


class _UnsafeDumper(yaml.SafeDumper):
    """AWX tags all text that a survey, a workflow's node or an artifact brings, and the keys too."""


_UnsafeDumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text))


def run_job(folder, playbook, variables, env=None, files=None, flags=""):
    """`files` lie at the top of the project."""
    shutil.copytree(AWX, folder / "project/awx")
    for name, data in (files or {}).items():
        (folder / "project" / name).parent.mkdir(exist_ok=True)
        (folder / "project" / name).write_text(json.dumps(data))
    (folder / "env").mkdir()
    (folder / "env/extravars").write_text(yaml.dump(variables, Dumper=_UnsafeDumper))
    (folder / "env/cmdline").write_text(flags)
    (folder / "env/settings").write_text("pexpect_timeout: 0.2")
    environment = Playbook(folder).environment(folder) | (env or {}) | {"RECORD_TASKS_FILE": os.devnull}
    # The command, since the library would add this process's own OS_* variables.
    done = subprocess.run(
        [BIN / "ansible-runner", "run", folder, "--playbook", f"awx/playbooks/{playbook}.yml"],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    events = [json.loads(path.read_text()) for path in folder.glob("artifacts/*/job_events/*.json")]
    stats = [each["event_data"] for each in events if each["event"] == "playbook_on_stats"]
    return Job(done.returncode, done.stdout + done.stderr, stats[0]["artifact_data"] if stats else {})


def openstack_credential(auth, folder):
    """The variables that AWX's own credential type injects."""
    kept = {key: auth[key] for key in ("auth_url", "username", "password", "project_name")}
    cloud = {"auth": kept | {"domain_name": "Default", "project_domain_name": "Default"}, "verify": True}
    (folder / "injected").write_text(yaml.safe_dump({"clouds": {"devstack": cloud}}))
    return {"OS_CLIENT_CONFIG_FILE": str(folder / "injected")}


def application_credential(**inputs):
    """Those that ours does."""
    injectors = yaml.safe_load((AWX / "config/credential_type.yml").read_text())["injectors"]
    jinja = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
    return {
        name: jinja.from_string(template).render(tower={"filename": "ca.pem"}, **inputs)
        for name, template in injectors["env"].items()
    }
