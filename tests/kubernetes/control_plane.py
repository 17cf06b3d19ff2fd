"""A real etcd, API server, controller manager and scheduler, on loopback. No kubelet runs, so no container does."""

import base64
import contextlib
import json
import secrets
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import requests

from tests.prometheus.certificates import write_certificates
from tools.lab.waiting import wait_for
from tools.programs import ROOT, ProgramError

Json = dict[str, Any]

PROGRAMS = ROOT / ".kubernetes/bin"
_CONTROLLERS = "deployment,replicaset,statefulset,daemonset,disruption,serviceaccount-token"


class ControlPlane:
    def __init__(self, folder: Path, port: int) -> None:
        self.folder, self.url, self.token = folder, f"https://127.0.0.1:{port}", secrets.token_hex()
        self._session = requests.Session()
        self._session.trust_env, self._session.verify = False, str(folder / "ca.pem")
        self._session.headers["Authorization"] = f"Bearer {self.token}"

    def kubeconfig(self, file: Path, user: Json) -> Path:
        cluster = {"server": self.url, "certificate-authority-data": self.encoded("ca.pem")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "shop",
            "contexts": [{"name": "shop", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
        }
        file.write_text(json.dumps(config))
        return file

    def encoded(self, name: str) -> str:
        return base64.b64encode((self.folder / name).read_bytes()).decode()

    def request(self, method: str, path: str, body: Json | None = None) -> Json:
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        response = self._session.request(method, self.url + path, json=body, headers=headers, timeout=60)
        if not response.ok:
            raise ProgramError(f"{method} {path}: {response.text}")
        return dict(response.json())

    def create(self, manifest: Json) -> None:
        version, namespace = manifest["apiVersion"], manifest["metadata"].get("namespace")
        group = f"/apis/{version}" if "/" in version else f"/api/{version}"
        place = f"/namespaces/{namespace}" if namespace else ""
        self.request("POST", f"{group}{place}/{manifest['kind'].lower()}s", manifest)

    def items(self, path: str) -> list[Json]:
        return list(self.request("GET", path)["items"])

    def is_ready(self) -> bool:
        with contextlib.suppress(requests.ConnectionError):
            return self._session.get(f"{self.url}/readyz", timeout=60).ok
        return False


@contextlib.contextmanager
def running(folder: Path) -> Iterator[ControlPlane]:
    if not PROGRAMS.is_dir():
        raise ProgramError(f"{PROGRAMS} is missing. Run make test-kubernetes.")
    write_certificates(folder)
    api, store, peer = _free_ports(3)
    plane, store_url = ControlPlane(folder, api), f"https://127.0.0.1:{store}"
    (folder / "tokens.csv").write_text(f"{plane.token},admin,admin,system:masters\n")
    plane.kubeconfig(folder / "admin.kubeconfig", {"token": plane.token})
    processes: dict[str, subprocess.Popen[bytes]] = {}

    def start(program: str, flags: str) -> None:
        with (folder / f"{program}.log").open("w") as log:
            command = [str(PROGRAMS / program), *flags.split()]
            processes[program] = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))
        stack.callback(processes[program].kill)

    def has_started() -> bool:
        for program, process in processes.items():
            if process.poll() is not None:
                raise ProgramError(f"{program} stopped:\n{(folder / f'{program}.log').read_text()[-3000:]}")
        return plane.is_ready()

    with contextlib.ExitStack() as stack:
        start(
            "etcd",
            f"""--data-dir=etcd --listen-client-urls={store_url} --advertise-client-urls={store_url}
            --listen-peer-urls=http://127.0.0.1:{peer} --cert-file=server.pem --key-file=server.key
            --client-cert-auth --trusted-ca-file=ca.pem""",
        )
        # With no kubelet, nothing would lift a new node's taint. And loopback is refused as a service's endpoint.
        start(
            "kube-apiserver",
            f"""--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={api}
            --tls-cert-file=server.pem --tls-private-key-file=server.key --client-ca-file=ca.pem
            --etcd-servers={store_url} --etcd-cafile=ca.pem --etcd-certfile=client.pem --etcd-keyfile=client.key
            --token-auth-file=tokens.csv --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/24
            --service-account-issuer={plane.url} --service-account-key-file=server.pem
            --service-account-signing-key-file=server.key --endpoint-reconciler-type=none
            --disable-admission-plugins=ServiceAccount,TaintNodesByCondition""",
        )
        wait_for(has_started, "the Kubernetes API to start")
        common = "--kubeconfig=admin.kubeconfig --secure-port=0 --leader-elect=false"
        start("kube-scheduler", common)
        start(
            "kube-controller-manager",
            f"""{common} --controllers={_CONTROLLERS} --kube-api-qps=200
            --service-account-private-key-file=server.key --root-ca-file=ca.pem""",
        )
        yield plane


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
