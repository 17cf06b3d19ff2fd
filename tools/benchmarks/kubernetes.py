"""Gathers a large Kubernetes cluster through the real client, from generated answers on loopback."""

import contextlib
import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from .measuring import cpu_seconds, in_own_process, peak_mb

Json = dict[str, Any]
Answer = Callable[[BaseHTTPRequestHandler], None]

NODES, PODS_ON_A_NODE, REPLICAS = 1000, 30, 5
_TIME = "2026-01-01T00:00:00Z"


class Gathered(NamedTuple):
    nodes: int
    workloads: int
    cpu_seconds: float
    peak_mb: float


def kubernetes() -> Iterator[str]:
    run, megabytes = measure_cluster(NODES)
    yield "\n### kubernetes\n\n| nodes | pods | workloads | MB read | CPU s | peak MB |\n" + "| --- " * 6 + "|"
    yield (
        f"| {run.nodes:,} | {NODES * PODS_ON_A_NODE:,} | {run.workloads:,} | {megabytes:.0f} "
        f"| {run.cpu_seconds:.1f} | {run.peak_mb:.0f} |"
    )


def measure_cluster(nodes: int) -> tuple[Gathered, float]:
    """Also gives the megabytes that were served. Items are made page by page, or the child would inherit their peak."""
    pods, sizes = nodes * PODS_ON_A_NODE, list[int]()
    lists = {
        "nodes": paged(range(nodes), _node, sizes),
        "poddisruptionbudgets": paged(range(0, pods // REPLICAS, 2), _budget, sizes),
        "pods": paged(range(pods), lambda number: _pod(number, nodes), sizes),
    }
    with serving(lists) as url:
        return in_own_process(_gather, url, nodes), sum(sizes) / 2**20


def paged(items: Sequence[Any], make: Callable[[Any], Json] = dict, sizes: list[int] | None = None) -> Answer:
    def answer(request: BaseHTTPRequestHandler) -> None:
        query = dict(parse_qsl(urlsplit(request.path).query))
        end = (start := int(query.get("continue", 0))) + int(query["limit"])
        page = {"metadata": {"continue": str(end)} if end < len(items) else {}, "items": [*map(make, items[start:end])]}
        reply(request, 200, body := json.dumps(page, separators=(",", ":")).encode())
        if sizes is not None:
            sizes.append(len(body))

    return answer


def reply(request: BaseHTTPRequestHandler, status: int, body: bytes = b"", **headers: str) -> None:
    request.send_response_only(status)
    for name, value in {"Content-Length": str(len(body)), **headers}.items():
        request.send_header(name, value)
    request.end_headers()
    request.wfile.write(body)


@contextlib.contextmanager
def serving(answers: Mapping[str, Answer]) -> Iterator[str]:
    """Gives the address. A request is answered by the last part of its path."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            with contextlib.suppress(ConnectionError):
                answers[urlsplit(self.path).path.rpartition("/")[2]](self)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _gather(url: str, nodes: int) -> Gathered:
    os.environ["no_proxy"] = "127.0.0.1"
    started = cpu_seconds()
    # Imported here, since every run of the module pays for loading the client.
    from ansible_collections.evenkeel.cloud.plugins.module_utils._kubernetes.gather import read_cluster
    from ansible_collections.evenkeel.cloud.plugins.module_utils._kubernetes.kubeconfig import read_access
    from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data

    entry = {"kubeconfig": None, "project": "p", "name": None, "allow_unread": False, "timeout_seconds": 600}
    (access,) = read_access([entry], {"K8S_AUTH_HOST": url, "K8S_AUTH_API_KEY": "replayed"})
    cluster = read_cluster(access, "p", {f"server-{number}" for number in range(nodes)}, print)
    json.dumps(to_data(cluster))
    return Gathered(len(cluster.nodes), len(cluster.workloads), cpu_seconds() - started, peak_mb())


def _managed(count: int) -> list[Json]:
    """The record of who set which field, which is the bulk of a real object and the slowest part to parse."""
    fields: Json = {f'k:{{"name":"field-{n}"}}': {".": {}, "f:name": {}, "f:value": {}} for n in range(count)}
    return [{"manager": each, "operation": "Update", "time": _TIME, "fieldsV1": fields} for each in ("one", "other")]


def _node(number: int) -> Json:
    labels = {f"example.org/label-{n}": f"value-{number % (n + 1)}" for n in range(20)}
    images = [{"names": [f"images.example.org/app-{n}@sha256:{n:064}"], "sizeBytes": 10**8} for n in range(50)]
    return {
        "metadata": {"name": f"node-{number}", "labels": labels, "managedFields": _managed(30)},
        "spec": {"providerID": f"openstack:///server-{number}"},
        "status": {"images": images},
    }


def _budget(app: int) -> Json:
    spec = {"maxUnavailable": "25%", "selector": {"matchLabels": {"team": "all", "app": f"app-{app}"}}}
    return {"metadata": {"name": f"app-{app}", "namespace": "default"}, "spec": spec}


_POD_FIELDS = _managed(35)
_CONTAINER = {"image": "images.example.org/app", "env": [{"name": f"NAME_{n}", "value": "v" * 40} for n in range(30)]}
_CONDITIONS = [{"type": f"Condition{n}", "status": "True", "lastTransitionTime": _TIME} for n in range(5)]


def _pod(number: int, nodes: int) -> Json:
    """All are in one namespace, which is the hardest case for matching them to budgets."""
    app = f"app-{number // REPLICAS}"
    terms = [{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": app}}}]
    return {
        "metadata": {
            "name": f"{app}-abc-{number}",
            "namespace": "default",
            "labels": {"team": "all", "app": app, "pod-template-hash": "abc", "index": str(number)},
            "ownerReferences": [{"kind": "ReplicaSet", "name": f"{app}-abc", "controller": True}],
            "managedFields": _POD_FIELDS,
        },
        "spec": {
            "nodeName": f"node-{number % nodes}",
            "containers": [_CONTAINER],
            "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}},
        },
        "status": {"phase": "Running", "conditions": _CONDITIONS},
    }
