"""Each way to connect, each way to fail at it, and that no secret shows."""

import json
import socket
import uuid

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect

from tests.ansible_run import Playbook
from tools.lab import Group, Server
from tools.lab.client import log_in

FACTS = "evenkeel.cloud.placement_facts"
WRONG_SECRET = "not-the-s3cret"


def task(name, environment=None, **options):
    return {"name": name, FACTS: options, "environment": environment or {}, "ignore_errors": True}


def run_verbosely(folder, tasks):
    # The tasks come from variables, because Ansible quotes a failed task's source, and a password written there.
    values = {f"options_{index}": each[FACTS] for index, each in enumerate(tasks)}
    templated = [
        {**each, FACTS: {key: f"{{{{ options_{index}.{key} }}}}" for key in each[FACTS]}}
        for index, each in enumerate(tasks)
    ]
    (folder / "options.json").write_text(json.dumps(values, default=str))
    return Playbook(folder)(templated, flags=["-vvv", "--extra-vars", "@options.json"])


@pytest.fixture(scope="module")
def cloud(lab):
    lab.reset()
    lab.seed([Server("admin-1", "cmp01")])
    return lab


@pytest.fixture(scope="module")
def application_credential(cloud):
    user = cloud.keystone.get("/users", name="admin")["users"][0]["id"]
    body = {"application_credential": {"name": uuid.uuid4().hex}}
    made = cloud.keystone.post(f"/users/{user}/application_credentials", body)["application_credential"]
    return {
        "auth_url": cloud.auth()["auth_url"],
        "application_credential_id": made["id"],
        "application_credential_secret": made["secret"],
    }


def test_every_way_to_connect_sees_the_same_cloud_and_shows_no_secret(cloud, application_credential, tmp_path):
    auth, token, log = cloud.auth(), log_in(cloud.state), tmp_path / "sdk.log"
    clouds_yaml = {"OS_CLIENT_CONFIG_FILE": cloud.env["OS_CLIENT_CONFIG_FILE"]}
    openrc = {f"OS_{key.upper()}": value for key, value in auth.items()}
    by_token = {key: auth[key] for key in ("auth_url", "project_name", "project_domain_id")} | {"token": token}
    logged = {"sdk_log_path": log, "sdk_log_level": "DEBUG"}
    run = run_verbosely(
        tmp_path,
        [
            task("by name", clouds_yaml, cloud="lab", **logged),
            task("the only cloud, as in AWX", clouds_yaml),
            task("auth", auth=auth, endpoint_type="internal", **logged),
            task("mapping", {"OS_CLOUD": "other"}, cloud={"auth": cloud.auth("operator", project="ops")}, **logged),
            task("application credential", auth_type="v3applicationcredential", auth=application_credential, **logged),
            task("token", auth_type="token", auth=by_token, **logged),
        ],
    )
    by_variables = Playbook(tmp_path)([task("openrc")], flags=["-vvv"], env=openrc)

    tasks = [*run.tasks, *by_variables.tasks]
    assert [(each.name, each.result.get("msg")) for each in tasks if each.status != "ok"] == []
    snapshots = [each.result["ansible_facts"]["evenkeel_snapshot"] for each in tasks]
    assert [[server["name"] for server in snapshot["servers"]] for snapshot in snapshots] == [["admin-1"]] * 7
    assert len({snapshot["cloud"]["id"] for snapshot in snapshots}) == 1
    assert f"GET {cloud.state.url('nova', 'localhost')}/servers/detail" in log.read_text()
    for secret in (auth["password"], token, application_credential["application_credential_secret"]):
        assert secret not in run.output + by_variables.output + log.read_text()


@pytest.fixture(scope="module")
def failures(cloud, tmp_path_factory):
    folder = tmp_path_factory.mktemp("failures")
    auth = cloud.auth()
    wrong = {**auth, "password": WRONG_SECRET}
    over_tls = {**auth, "auth_url": auth["auth_url"].replace("http:", "https:")}
    (folder / "openstack").mkdir()
    (folder / "openstack/__init__.py").write_text("raise ModuleNotFoundError('absent', name='openstack')")
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))  # ours, but not listening

        def at(listener):
            return {**auth, "auth_url": f"http://127.0.0.1:{listener.getsockname()[1]}/v3"}

        nova_gone = {"auth": auth, "compute_endpoint_override": at(closed)["auth_url"].replace("v3", "v2.1")}
        return run_verbosely(
            folder,
            [
                task("member", auth=cloud.auth("alice", "member", "shop")),
                task("wrong password", cloud={"auth": wrong}),
                task("closed port", auth=at(closed)),
                task("silent port", auth=at(silent), api_timeout=0.2),
                task("compute unreachable", cloud=nova_gone),
                task("tls", auth=over_tls),
                task("unknown cloud", cloud.env, cloud="lap"),
                task("unknown region", auth=auth, region_name="RegionOen"),
                task("no credentials"),
                task("unknown option", cloud={"auth": wrong}, regoin_name="x"),
                task("no folder", auth=auth, dest=folder / "absent/cloud.json"),
                task("password in the facts", auth=weak_login(cloud, "cmp0")),
                task("no sdk", {"PYTHONPATH": str(folder)}, auth=auth),
            ],
        )


def weak_login(lab, password):
    auth = lab.auth("careless")
    user = lab.keystone.get("/users", name="careless")["users"][0]["id"]
    lab.keystone.patch(f"/users/{user}", {"user": {"password": password}})
    return {**auth, "password": password}


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("member", ["cannot see the whole cloud", "admin role"]),
        ("wrong password", ["refused the credentials", "Check the user, password"]),
        ("closed port", ["log in at http://127.0.0.1:", "unreachable", "Connection refused"]),
        ("silent port", ["timed out", "api_timeout"]),
        ("compute unreachable", ["reach the compute API", "unreachable"]),
        ("tls", ["TLS failed", "ca_cert"]),
        ("unknown cloud", ["'lap' is not in", "Did you mean 'lab'?"]),
        ("unknown region", ["region_name", "Did you mean 'RegionOne'?"]),
        ("no credentials", ["lack auth_url", "OS_CLOUD"]),
        ("unknown option", ["regoin_name"]),
        ("no folder", ["does not exist"]),
        ("password in the facts", ["would mask it", "Set 'dest'"]),
        ("no sdk", ["pip install openstacksdk"]),
    ],
)
def test_a_failure_names_its_cause_and_cure(failures, name, phrases):
    failed = failures.task(name)
    assert failed.status == "failed"
    assert "evenkeel_snapshot" not in failed.result.get("ansible_facts", {})
    for phrase in phrases:
        assert phrase in failed.result["msg"]


def test_failures_show_no_secret_and_no_traceback(failures, cloud):
    assert WRONG_SECRET not in failures.output
    assert cloud.state.password not in failures.output
    assert "Traceback" not in failures.output


def test_a_reader_whom_policy_lets_list_everything_is_still_refused(cloud, playbook):
    """Nova would give such a user every server, and silently only their own project's server groups."""
    rules = ["servers:detail:get_all_tenants", "os-server-groups:index:all_projects", "os-services:list"]
    policy = cloud.state.folder / "policy.yaml"
    policy.write_text(json.dumps({f"os_compute_api:{rule}": "@" for rule in [*rules, "os-hypervisors:list-detail"]}))
    auth = cloud.auth("auditor", "reader", "audit")
    cloud.seed(groups=[Group("unseen")])
    try:
        compute = connect({"cloud": {"auth": auth}}).compute
        assert len(compute.get("/servers/detail", params={"all_tenants": 1})["servers"]) == 1
        assert compute.get("/os-server-groups", params={"all_projects": 1})["server_groups"] == []
        run = playbook([{FACTS: {"auth": auth}}])
    finally:
        policy.write_text("{}")
    assert "cannot see the whole cloud" in run.task(FACTS).result["msg"]


def test_one_of_several_regions_must_be_chosen(cloud):
    options = {"cloud": {"auth": cloud.auth()}}
    nova = cloud.keystone.get("/services", type="compute")["services"][0]["id"]
    endpoint = {"service_id": nova, "interface": "public", "region": "RegionTwo", "url": cloud.state.url("nova")}
    made = cloud.keystone.post("/endpoints", {"endpoint": endpoint})["endpoint"]
    try:
        with pytest.raises(InputError, match="Set region_name to one of: RegionOne, RegionTwo"):
            connect(options)
        assert connect({**options, "region_name": "RegionOne"}).identity().id == f"{nova}/RegionOne"
    finally:
        cloud.keystone.delete(f"/endpoints/{made['id']}")
