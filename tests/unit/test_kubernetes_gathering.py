"""Reading a cluster from a stand-in on loopback. tests/kubernetes does so from a real one."""

import base64
import json
import sys
import tempfile
import time

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._ansible.shared.kubernetes import KUBERNETES_OPTIONS
from ansible_collections.evenkeel.cloud.plugins.module_utils._kubernetes.api import ClusterError
from ansible_collections.evenkeel.cloud.plugins.module_utils._kubernetes.gather import read_cluster
from ansible_collections.evenkeel.cloud.plugins.module_utils._kubernetes.kubeconfig import read_access
from ansible_collections.evenkeel.cloud.plugins.module_utils._kubernetes.selectors import SelectorIndex
from ansible_collections.evenkeel.cloud.plugins.module_utils._kubernetes.workloads import find_workloads
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError

from tests.module_call import call
from tools.benchmarks.kubernetes import paged, reply, serving
from tools.programs import ROOT, run

SECRET, HOSTNAME = "s3cr3t-t0ken", "kubernetes.io/hostname"
DB = {"matchLabels": {"app": "db"}}
DEFAULTS = {key: option.get("default") for key, option in KUBERNETES_OPTIONS["kubernetes"]["options"].items()}


def node(name, provider_id, **labels):
    return {"metadata": {"name": name, "labels": labels}, "spec": {"providerID": provider_id}}


def pod(on, owner="ReplicaSet", phase="Running", metadata=(), **spec):
    owners = [{"kind": owner, "name": "db-5f7", "controller": True}]
    labels = {"app": "db", "pod-template-hash": "5f7"}
    found = {"name": "db-5f7-x", "namespace": "shop", "labels": labels, "ownerReferences": owners, **dict(metadata)}
    return {"metadata": found, "spec": {**spec, **({"nodeName": on} if on else {})}, "status": {"phase": phase}}


def budget(name="db", status=None, **spec):
    metadata = {"name": name, "namespace": "shop", "generation": 2}
    return {"metadata": metadata, "spec": {"selector": DB, **spec}, "status": status}


def apart(**term):
    terms = [{"topologyKey": HOSTNAME, "labelSelector": DB, **term}]
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}


def spread(**given):
    hard = {"topologyKey": HOSTNAME, "labelSelector": DB, "whenUnsatisfiable": "DoNotSchedule", "maxSkew": 1}
    return {"topologySpreadConstraints": [hard | given]}


def workloads(budgets, pods):
    found = find_workloads(budgets, pods, {name: name for name in "abcde"})
    return [(each.name, each.by, each.can_lose, "".join(k * n for k, n in each.replicas.items())) for each in found]


@pytest.mark.parametrize(
    ("spec", "can_lose"),
    [
        ({"minAvailable": 3}, 2),
        ({"minAvailable": 9}, 0),
        ({"minAvailable": "41%"}, 2),
        ({"maxUnavailable": 0}, 0),
        ({"maxUnavailable": "21%"}, 2),
        ({"maxUnavailable": "25%", "status": {"observedGeneration": 2, "expectedPods": 4, "disruptionsAllowed": 0}}, 1),
        ({"maxUnavailable": "25%", "status": {"observedGeneration": 1, "expectedPods": 4}}, 2),
        ({"minAvailable": 0}, None),
        ({"maxUnavailable": 1, "selector": None}, None),
        ({}, None),
    ],
)
def test_what_a_budget_allows_of_five_replicas(spec, can_lose):
    expected = [] if can_lose is None else [("shop/db", "budget", can_lose, "abcde")]
    assert workloads([budget(**spec)], map(pod, "abcde")) == expected


def test_pending_pods_and_those_on_other_nodes_count_and_ended_ones_do_not():
    ended = [pod("c", phase="Succeeded"), pod("c", phase="Failed"), pod("c", metadata={"deletionTimestamp": "now"})]
    foreign = [pod("c", owner="DaemonSet"), pod("c", metadata={"namespace": "other"})]
    pods = [*map(pod, "aab"), pod(None, phase="Pending"), pod("metal"), *ended, *foreign]
    assert workloads([budget(minAvailable=3)], pods) == [("shop/db", "budget", 2, "aab")]


def test_every_budget_of_a_pod_counts_and_replaces_its_anti_affinity():
    budgets = [budget(minAvailable=1), budget("all{{\n", maxUnavailable=0, selector={})]
    found = workloads(budgets, [pod(each, **apart()) for each in "abc"])
    assert found == [("shop/all???", "budget", 0, "abc"), ("shop/db", "budget", 2, "abc")]


@pytest.mark.parametrize(
    ("spec", "nodes", "expected"),
    [
        (apart(), "abc", ("anti_affinity", 1)),
        (apart(namespaces=["other"], namespaceSelector={}), "abc", ("anti_affinity", 1)),
        (apart(namespaces=["other"]), "abc", None),
        (apart(topologyKey="zone"), "abc", None),
        (apart(labelSelector={"matchLabels": {"app": "web"}}), "abc", None),
        (spread(), "aabbc", ("spread", 2)),
        (spread(maxSkew=2), "abc", ("spread", 2)),
        (spread(whenUnsatisfiable="ScheduleAnyway"), "abc", None),
    ],
)
def test_what_a_workload_without_a_budget_can_lose(spec, nodes, expected):
    assert workloads([], [pod(each, **spec) for each in nodes]) == ([("shop/db", *expected, nodes)] if expected else [])


@pytest.mark.parametrize(
    ("labels", "expected"), [({"app": "db"}, [0, 1, 3]), ({"app": "web"}, [1, 2, 3]), ({}, [2, 4])]
)
def test_expressions(labels, expected):
    asked = [("In", ["db"]), ("In", ["db", "web"]), ("NotIn", ["db"]), ("Exists", None), ("DoesNotExist", None)]
    selectors = [{"matchExpressions": [{"key": "app", "operator": how, "values": values}]} for how, values in asked]
    assert sorted(SelectorIndex([("shop", each) for each in selectors]).matching("shop", labels)) == expected


@pytest.fixture
def entry(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def write(server="https://127.0.0.1:1", user=(), **options):
        config = {
            "current-context": "prod",
            "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": server}}],
            "users": [{"name": "u", "user": dict(user) or {"token": SECRET}}, {"name": "unused", "user": {"exec": {}}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        return DEFAULTS | {"kubeconfig": str(tmp_path / "config"), "project": "shop", **options}

    return write


@pytest.fixture
def read(entry):
    def from_stand_in(answers=(), **options):
        lists = {"nodes": paged([node("a", "/s1")]), "pods": paged([]), "poddisruptionbudgets": paged([])}
        with serving(lists | dict(answers)) as url:
            (access,), warnings = read_access([entry(url, **options)], {}), []
            return read_cluster(access, "p", {"s1", "s2"}, warnings.append), " ".join(warnings)

    return from_stand_in


def test_nodes_are_matched_within_the_project_and_once_for_each_server(read):
    master = node("a", "openstack://R/S1", **{"node-role.kubernetes.io/master": ""})
    nodes = [master, node("b", "openstack:///s1"), node("c", "/s2"), node("thief", "/s9"), node("metal", "")]
    budgets = paged([budget(maxUnavailable=1)])
    cluster, warned = read({"nodes": paged(nodes), "pods": paged([*map(pod, "abc")]), "poddisruptionbudgets": budgets})
    assert [(n.name, n.server_id, n.control_plane) for n in cluster.nodes] == [("a", "s1", True), ("c", "s2", False)]
    assert cluster.workloads[0].replicas == {"a": 2, "c": 1}
    assert all(each in warned for each in ("project: thief.", "no providerID: metal.", "that node: b."))


def drip(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n")
    for _ in range(100):
        request.wfile.write(b"x")
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (lambda request: reply(request, 401, SECRET.encode()), "got HTTP 401"),
        (lambda request: reply(request, 302, Location="/pods"), "got HTTP 302"),
        (lambda request: reply(request, 200, SECRET.encode()), "not that of a Kubernetes API"),
        (lambda request: reply(request, 200, b"[" * 10**5), "not that of a Kubernetes API"),
        (lambda request: reply(request, 200, b" " * (33 << 20)), "larger than 32 MB"),
        (paged([{"metadata": None}]), "not that of a Kubernetes API"),
        (paged([node("a\n{{", "/s1")]), "does not allow"),
        (paged([node("a", "/s1", big="x" * (9 << 20))]), "8 MB of them"),
        (paged([node("a", "/s1")] * 5001), "more than 5,000 nodes"),
    ],
)
def test_a_bad_answer_is_an_error_that_does_not_quote_it(read, answer, expected):
    with pytest.raises(ClusterError, match=f"cluster prod cannot be read.*{expected}.*allow_unread") as raised:
        read({"nodes": answer})
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize(("slow", "nodes", "held"), [("nodes", 0, "All servers"), ("pods", 1, "Its nodes")])
def test_an_unread_cluster_keeps_the_nodes_that_are_known(read, slow, nodes, held):
    cluster, warned = read({slow: drip}, allow_unread=True, timeout_seconds=0.7)
    assert (cluster.unread, len(cluster.nodes), "took over 0.7 s" in warned, held in warned) == (
        True,
        nodes,
        True,
        True,
    )


def test_a_passing_failure_is_tried_again(read):
    answers = [lambda request: reply(request, 429), paged([node("a", "/s1")])]
    assert len(read({"nodes": lambda request: answers.pop(0)(request)})[0].nodes) == 1


def test_an_allowed_program_or_file_gives_the_token(read, tmp_path):
    seen, version = [], "client.authentication.k8s.io/v1"
    answers = {"nodes": lambda request: (seen.append(request.headers["Authorization"]), paged([])(request))}
    printed = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "run"}})
    read(answers, user={"exec": {"apiVersion": version, "command": "echo", "args": [printed]}}, allow_exec=True)
    (tmp_path / "token").write_text("filed")
    read(answers, user={"tokenFile": "token"}, allow_token_file=True)
    assert seen == ["Bearer run", "Bearer filed"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the file has a name until the cluster is read")
def test_a_key_is_never_in_a_file_that_could_be_left_behind(read, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    files = []
    answers = {
        "nodes": lambda request: (files.append([p for p in scratch.rglob("*") if p.is_file()]), paged([])(request))
    }
    read(answers, user={"client-key-data": base64.b64encode(SECRET.encode()).decode()})
    assert (files, list(scratch.iterdir())) == ([[]], [])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"user": {"exec": {"command": "true"}}, "allow_unread": True}, "'allow_exec: true'"),
        ({"user": {"auth-provider": {"name": "gcp", "config": {"cmd-path": "true"}}}}, "'allow_exec: true'"),
        ({"user": {"tokenFile": "token"}, "allow_exec": True}, "'allow_token_file: true'"),
        ({"user": {"token": [SECRET]}}, "'token' has the wrong type"),
        ({"server": f"https://me:{SECRET}@127.0.0.1:1"}, "no login and no query"),
        ({"context": "test"}, "lacks the context 'test'"),
        ({"kubeconfig": "/no/such/file"}, "Check the path"),
        ({"kubeconfig": f"users:\n- token: {SECRET}"}, "not its content"),
        ({"timeout_seconds": 0}, "above 0"),
    ],
)
def test_a_bad_kubeconfig_is_refused_before_any_connection(entry, given, expected):
    result = call("placement_facts", kubernetes=[{k: v for k, v in entry(**given).items() if v is not None}])
    assert (expected in result["msg"], SECRET in json.dumps(result)) == (True, False), result


@pytest.mark.parametrize("text", [f"token: [{SECRET}", "a: &a {}\nb: *a", "[]", "#" * (2 << 20)], ids=range(4))
def test_a_file_that_is_no_kubeconfig_is_not_quoted(entry, tmp_path, text):
    given = entry()
    (tmp_path / "config").write_text(text)
    with pytest.raises(InputError, match=r"kubernetes\[0\]: .*config: (is|has) ") as raised:
        read_access([given], {})
    assert SECRET not in str(raised.value)


def test_names_are_unique(entry):
    found = read_access([entry(), entry(project="lab"), entry(name="own")], {})
    assert [each.name for each in found] == ["shop/prod", "lab/prod", "own"]
    with pytest.raises(InputError, match="2 clusters are called 'shop/prod'"):
        read_access([entry(), entry()], {})


def test_a_missing_client_is_named():
    code = (
        "import sys; sys.modules['kubernetes'] = None; from tests.module_call import call; print(call(%r, %s)['msg'])"
    )
    printed = run(sys.executable, "-c", code % ("placement_facts", "kubernetes=[{'project': 'p'}]"), cwd=ROOT)
    assert "pip install kubernetes" in printed


def test_a_relative_kubeconfig_starts_from_the_current_folder(entry, playbook, tmp_path):
    entry(user={"exec": {"command": "true"}})
    done = playbook("audit", extra_vars={"evenkeel_kubernetes": "[{kubeconfig: config, project: shop}]"})
    assert f"{tmp_path}/config: the user has 'exec'" in done.task("placement_facts").result["msg"]
