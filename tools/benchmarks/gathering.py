"""Gathers a large cloud through the real client stack, from another process that replays its answers on loopback."""

import json
import multiprocessing
import os
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection
from typing import NamedTuple
from urllib.parse import unquote

from .measuring import cpu_seconds, in_own_process, peak_mb
from .replies import replies

HOSTS = 1000


class Gathered(NamedTuple):
    hosts: int
    servers: int
    leaks: int
    warnings: list[str]
    cpu_seconds: float
    peak_mb: float


class Traffic(NamedTuple):
    requests: int
    megabytes: float


def gathering() -> Iterator[str]:
    run, traffic = measure_gathering(HOSTS)
    yield "\n### gathering\n\n| hosts | servers | requests | MB read | CPU s | peak MB |\n" + "| --- " * 6 + "|"
    yield (
        f"| {run.hosts:,} | {run.servers:,} | {traffic.requests:,} | {traffic.megabytes:.0f} "
        f"| {run.cpu_seconds:.1f} | {run.peak_mb:.0f} |"
    )


def measure_gathering(hosts: int) -> tuple[Gathered, Traffic]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    replayer = context.Process(target=_replay, args=(hosts, theirs), daemon=True)
    replayer.start()
    theirs.close()  # so that its death is an error here, and no endless wait
    try:
        run = in_own_process(_gather, ours.recv())
        ours.send("done")
        return run, ours.recv()
    finally:
        replayer.terminate()
        replayer.join()


def _gather(url: str) -> Gathered:
    os.environ["no_proxy"] = "127.0.0.1"
    started = cpu_seconds()
    # Imported here, since every run of the module pays for loading the SDK.
    from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
    from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.catalogue import with_flavors
    from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
    from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.gather import gather
    from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.history import with_history

    auth = {"auth_url": f"{url}/identity/v3", "user_id": "admin", "password": "replayed", "project_id": "admin"}
    warnings: list[str] = []
    cloud = connect({"cloud": {"auth_type": "v3password", "auth": auth}})
    snapshot = with_flavors(cloud, with_history(cloud, gather(cloud, warnings.append), 168))
    json.dumps(to_data(snapshot))
    leaks = sum(host.unlisted_vcpus > 0 for host in snapshot.hosts)
    return Gathered(len(snapshot.hosts), len(snapshot.servers), leaks, warnings, cpu_seconds() - started, peak_mb())


def _replay(hosts: int, pipe: Connection) -> None:
    bodies: dict[str, bytes] = {}
    sizes: list[int] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = bodies.get(re.sub(r"(?<=changes-since=).*", "", unquote(self.path)).rstrip("/"), b"")
            sizes.append(len(body))
            self.send_response_only(200 if body else 404)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Subject-Token", "replayed")
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        bodies.update((path, json.dumps(body).encode()) for path, body in replies(hosts, url))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        pipe.send(url)
        pipe.recv()
        pipe.send(Traffic(len(sizes), sum(sizes) / 2**20))
