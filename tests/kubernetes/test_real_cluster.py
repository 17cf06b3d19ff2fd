"""Gathering, planning and labels, with a real control plane beside the lab, and with the guide's own RBAC."""

import base64
import hashlib
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import yaml

from tests.kubernetes.control_plane import running
from tests.module_call import call
from tools.lab import Lab, Server, Settings
from tools.lab.waiting import wait_for
from tools.programs import ROOT

HOST_ID, HOSTNAME = "topology.openstack.org/host-id", "kubernetes.io/hostname"
ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/evenkeel"
QUICK = {"migrate_poll_interval": "0.3", "ansible_pipelining": True}
# Even, so that only the cluster gives a reason to move.
HOSTS = {"cp1": "cmp01", "cp2": "cmp01", "w1": "cmp02", "w2": "cmp02", "cp3": "cmp03", "w3": "cmp03"}
FORMS = ["openstack:///{}", "openstack://RegionOne/{}", "/{}", "openstack:///RegionOne/{}"]


class Shop:
    """A tenant's cluster, whose nodes are servers of the lab."""

    def __init__(self, plane, lab):
        self.plane, self.lab = plane, lab
        servers = [Server(name, host, project="shop") for name, host in HOSTS.items()]
        self.ids = lab.seed([*servers, Server("foreign", "cmp04", locked=True)], disabled=["cmp04"])
        self.project_id = lab.project_id("shop")
        for index, (name, server_id) in enumerate(self.ids.items()):
            role = {"node-role.kubernetes.io/control-plane": ""} if name.startswith("cp") else {"pool": name[0]}
            labels = {HOSTNAME: name, HOST_ID: self.host_id(HOSTS.get(name, "none")), **role}
            node = {"metadata": {"name": name, "labels": labels}, "status": {"allocatable": {"pods": "110"}}}
            plane.create(
                {"apiVersion": "v1", "kind": "Node", **node, "spec": {"providerID": FORMS[index % 4].format(server_id)}}
            )
        guide = re.findall(r"(?s)```yaml\n(apiVersion.*?)```", (ROOT / "docs/guide/kubernetes.md").read_text())
        for manifest in yaml.safe_load_all(guide[0]):
            plane.create(manifest)
        secret = "/api/v1/namespaces/kube-system/secrets/evenkeel"
        data = wait_for(lambda: plane.request("GET", secret).get("data"), "the token")
        self.token = base64.b64decode(data["token"]).decode()
        kubeconfig = plane.kubeconfig(plane.folder / "shop.kubeconfig", {"token": self.token})
        self.entry = {"kubeconfig": str(kubeconfig), "project": "shop"}

    def host_id(self, host):
        return hashlib.sha224((self.project_id + host).encode()).hexdigest()

    def labels(self):
        return {node["metadata"]["name"]: node["metadata"]["labels"] for node in self.plane.items("/api/v1/nodes")}

    def stale(self):
        hosts, labels = self.lab.server_hosts(), self.labels()
        return {name for name in HOSTS if labels[name].get(HOST_ID) != self.host_id(hosts[name])}

    def set_label(self, node, value):
        self.plane.request("PATCH", f"/api/v1/nodes/{node}", {"metadata": {"labels": {HOST_ID: value}}})

    def deploy(self, name, replicas, apart_by=None):
        selector, spec = {"matchLabels": {"app": name}}, {"containers": [{"name": "main", "image": "none"}]}
        if apart_by:
            terms = [{"topologyKey": apart_by, "labelSelector": selector}]
            spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
        template = {"metadata": {"labels": {"app": name}}, "spec": {**spec, "nodeSelector": {"pool": "w"}}}
        self.create("apps/v1", "Deployment", name, {"replicas": replicas, "selector": selector, "template": template})

    def create(self, version, kind, name, spec):
        self.plane.create(
            {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "default"}, "spec": spec}
        )

    def scheduled(self, app, count):
        def probe():
            pods = self.plane.items(f"/api/v1/pods?labelSelector=app={app}")
            placed = [pod for pod in pods if pod["spec"].get("nodeName")]
            return placed if len(placed) >= count else None

        return wait_for(probe, f"{count} pods of {app}", 60)

    def clear(self):
        for path in (
            "/apis/apps/v1/{}/deployments",
            "/apis/apps/v1/{}/replicasets",
            "/apis/policy/v1/{}/poddisruptionbudgets",
            "/api/v1/{}/pods",
        ):
            self.plane.request("DELETE", path.format("namespaces/default") + "?gracePeriodSeconds=0")

    def module(self, name, entry=None, **options):
        return call(name, auth=self.lab.auth(), kubernetes=[entry or self.entry], **options)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """The lab and the control plane start side by side."""
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        plane = pool.submit(stack.enter_context, running(tmp_path_factory.mktemp("kubernetes")))
        lab = Lab.start(tmp_path_factory.mktemp("lab"), Settings(hosts=4))
        stack.callback(lab.stop)
        yield Shop(plane.result(), lab)


@pytest.fixture
def shop(started, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield started
    started.clear()


def cluster_of(result):
    assert not result.get("failed"), result["msg"]
    return result["ansible_facts"]["evenkeel_snapshot"]["kubernetes"][0]


def test_rebalance_parts_the_cluster_and_a_new_pod_is_scheduled_by_the_labels(shop, playbook, tmp_path):
    shop.deploy("db", 3, apart_by=HOSTNAME)
    shop.create(
        "policy/v1", "PodDisruptionBudget", "db", {"minAvailable": 2, "selector": {"matchLabels": {"app": "db"}}}
    )
    shop.scheduled("db", 3)
    shop.deploy("late", 3, apart_by=HOST_ID)
    assert (len(shop.scheduled("late", 2)), shop.stale()) == (2, set())
    (tmp_path / "relative").symlink_to(shop.plane.folder)
    clusters = [{"kubeconfig": "relative/shop.kubeconfig", "project": "shop", "update_labels": True}]

    run = playbook("rebalance", extra_vars={"evenkeel_kubernetes": clusters, **QUICK}, env=shop.lab.env)
    assert run.rc == 0, run.output
    hosts = shop.lab.server_hosts()
    assert [len({hosts[f"{role}{number}"] for number in (1, 2, 3)}) for role in ("cp", "w")] == [3, 3], run.output
    assert (shop.stale(), shop.labels()["foreign"][HOST_ID]) == (set(), shop.host_id("none"))
    assert "no server of the cluster's project: foreign" in " ".join(run.output.split())
    assert {pod["spec"]["nodeName"] for pod in shop.scheduled("late", 3)} == {"w1", "w2", "w3"}
    assert shop.token not in run.output + "".join(file.read_text() for file in tmp_path.glob("evenkeel-output/*"))


def test_can_lose_is_what_kubernetes_allows_when_all_is_ready_and_stays_so_when_not(shop):
    shop.deploy("a", 7)
    shop.deploy("b", 3)
    a, both = (
        {"matchLabels": {"app": "a"}},
        {"matchExpressions": [{"key": "app", "operator": "In", "values": ["a", "b"]}]},
    )
    budgets = {
        "min": {"minAvailable": 5, "selector": a},
        "min-share": {"minAvailable": "50%", "selector": a},
        "max": {"maxUnavailable": 1, "selector": a},
        "max-share": {"maxUnavailable": "30%", "selector": a},
        "too-high": {"minAvailable": 9, "selector": a},
        "both": {"minAvailable": "61%", "selector": both},
        "all": {"maxUnavailable": "41%", "selector": {}},
        "null": {"maxUnavailable": 1},
    }
    for name, spec in budgets.items():
        shop.create("policy/v1", "PodDisruptionBudget", name, spec)
    pods = [*shop.scheduled("a", 7), *shop.scheduled("b", 3)]

    def ours():
        return {each["name"]: each["can_lose"] for each in cluster_of(shop.module("placement_facts"))["workloads"]}

    def theirs():
        for name in budgets:  # a change of a pod makes the controller look at only one of its budgets
            touch = {"metadata": {"annotations": {"seen": str(time.time())}}}
            shop.plane.request("PATCH", f"/apis/policy/v1/namespaces/default/poddisruptionbudgets/{name}", touch)
        found = {
            f"default/{each['metadata']['name']}": each["status"]
            for each in shop.plane.items("/apis/policy/v1/poddisruptionbudgets")
        }
        settled = sum(status["currentHealthy"] for status in found.values()) == 5 * 7 + 2 * 10
        return settled and {
            name: status["disruptionsAllowed"] for name, status in found.items() if status["expectedPods"]
        }

    while_not_ready, ready = (
        ours(),
        {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}},
    )
    for pod in pods:
        shop.plane.request("PATCH", f"/api/v1/namespaces/default/pods/{pod['metadata']['name']}/status", ready)
    allowed = wait_for(theirs, "the budgets to count the pods", 60)
    assert (while_not_ready, ours(), sorted(allowed.values())) == (allowed, allowed, [0, 1, 2, 3, 3, 3, 5])


def test_labels_have_check_mode_and_diff_and_change_nothing_else(shop):
    true = shop.labels()
    shop.set_label("w1", "stale")
    shop.set_label("w2", None)
    preview = shop.module("kubernetes_labels", check_mode=True, _ansible_diff=True)
    assert (preview["changed"], shop.stale()) == (True, {"w1", "w2"})
    assert preview["diff"] == {
        "before": f"shop w1: {HOST_ID}=stale\n",
        "after": "".join(f"shop {node}: {HOST_ID}={true[node][HOST_ID]}\n" for node in ("w1", "w2")),
    }
    assert (shop.module("kubernetes_labels")["nodes"], shop.labels()) == (preview["nodes"], true)
    assert not shop.module("kubernetes_labels")["changed"]


def test_each_rule_of_the_guide_is_needed_and_reading_needs_no_patch(shop):
    rules = shop.plane.request("GET", ROLE)["rules"]
    shop.set_label("w1", "stale")
    try:
        for rule in rules:
            shop.plane.request("PATCH", ROLE, {"rules": [each for each in rules if each != rule]})
            module = "kubernetes_labels" if rule["verbs"] == ["patch"] else "placement_facts"
            assert "got HTTP 403" in shop.module(module)["msg"]
        assert len(cluster_of(shop.module("placement_facts"))["nodes"]) == len(HOSTS)
    finally:
        shop.plane.request("PATCH", ROLE, {"rules": rules})
    assert shop.module("kubernetes_labels")["changed"]


def test_a_client_certificate_and_awxs_credential_log_in(shop, tmp_path, monkeypatch):
    plane, binding = shop.plane, ROLE.replace("clusterroles", "clusterrolebindings")
    plane.request(
        "PATCH", binding, {"subjects": [*plane.request("GET", binding)["subjects"], {"kind": "User", "name": "client"}]}
    )
    user = {"client-certificate-data": plane.encoded("client.pem"), "client-key-data": plane.encoded("client.key")}
    by_key = {"kubeconfig": plane.kubeconfig(tmp_path / "config", user), "project": shop.project_id}
    for name, value in {"HOST": plane.url, "API_KEY": shop.token, "VERIFY_SSL": "True"}.items():
        monkeypatch.setenv(f"K8S_AUTH_{name}", value)
    assert "TLS failed" in shop.module("kubernetes_labels", {"project": "shop"})["msg"]
    monkeypatch.setenv("K8S_AUTH_SSL_CA_CERT", str(plane.folder / "ca.pem"))
    found = cluster_of(shop.module("placement_facts", by_key))
    assert found == cluster_of(shop.module("placement_facts", {"project": "shop"}))
    assert {node["name"]: node["server_id"] for node in found["nodes"]} == {name: shop.ids[name] for name in HOSTS}
    assert "there is no project 'shpo'" in shop.module("kubernetes_labels", {"project": "shpo"})["msg"]


def test_labels_are_set_after_a_failed_run_between_the_operators_tasks(shop, playbook, tmp_path):
    lab, hosts = shop.lab, shop.lab.server_hosts()
    lab.update_service("cmp04", status="enabled")
    lab.set_migration("w2", fails="check")
    moves = [
        {"server_id": shop.ids[name], "server_name": name, "source": hosts[name], "target": "cmp04"}
        for name in ("w1", "w2")
    ]
    (tmp_path / "plan.json").write_text(json.dumps({"format": 1, "moves": moves}))
    (tmp_path / "nothing.yml").write_text("[]")
    variables = {"evenkeel_plan_file": "plan.json", "migrate_max_parallel": 1, "migrate_tasks_after_run": "nothing.yml"}
    variables["evenkeel_kubernetes"] = json.dumps([shop.entry | {"update_labels": True}])
    run = playbook("apply", extra_vars=variables | QUICK, env=lab.env)
    assert (run.rc, lab.server_hosts()["w1"], shop.stale()) == (2, "cmp04", set()), run.output


def test_a_campaign_reads_the_cluster_too(shop, playbook, tmp_path):
    variables = {"maintenance_action": "preview", "evenkeel_maintenance_hosts": "cmp01", **QUICK}
    run = playbook("maintenance", extra_vars={"evenkeel_kubernetes": [shop.entry], **variables}, env=shop.lab.env)
    assert run.rc == 0, run.output
    (cluster,) = json.loads((tmp_path / "evenkeel-output/snapshot.json").read_text())["kubernetes"]
    assert (cluster["name"], len(cluster["nodes"])) == ("shop", len(HOSTS))
