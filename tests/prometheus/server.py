"""Starting and stopping Prometheus."""

import contextlib
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from tools.lab.waiting import wait_for

from .certificates import write_certificates
from .history import History
from .programs import PrometheusError, program, run

USERNAME, PASSWORD = "evenkeel", "corrèct-horse"
_PASSWORD_BCRYPT = "$2b$04$xUKQSHAfZ8M.IQd18mWM7OoTqaoyNiDHJqeIE5/81TridE7DGE7OO"


@dataclass(frozen=True)
class Prometheus:
    options: dict[str, str]  # those of `load` that reach it
    folder: Path


@contextlib.contextmanager
def serving(folder: Path, history: History, *, secure: bool = False) -> Iterator[Prometheus]:
    """A Prometheus that scrapes nothing. With `secure` it wants TLS, a client certificate and a password."""
    (folder / "history.txt").write_text(history.openmetrics())
    run(program("promtool"), "tsdb", "create-blocks-from", "openmetrics", "history.txt", "data", cwd=folder)
    (folder / "prometheus.yml").write_text("{}")
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"]
    options = _secure(folder) if secure else {}
    if secure:
        flags.append("--web.config.file=web.yml")
    log = folder / "prometheus.log"
    with (
        log.open("w") as output,
        subprocess.Popen([program("prometheus"), *flags], cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            port = wait_for(lambda: _port_when_ready(process, log), "Prometheus to start")
            yield Prometheus({"url": f"{'https' if secure else 'http'}://127.0.0.1:{port}", **options}, folder)
        finally:
            process.kill()


def _port_when_ready(process: subprocess.Popen[bytes], log: Path) -> int | None:
    if process.poll() is not None:
        raise PrometheusError(f"Prometheus stopped:\n{log.read_text()}")
    if "ready to receive web requests" not in log.read_text():
        return None
    return next((each.laddr.port for each in psutil.Process(process.pid).net_connections("tcp")), None)


def _secure(folder: Path) -> dict[str, str]:
    write_certificates(folder)
    tls = {"cert_file": "server.pem", "key_file": "server.key", "client_ca_file": "ca.pem"}
    settings = {
        "tls_server_config": {**tls, "client_auth_type": "RequireAndVerifyClientCert"},
        "basic_auth_users": {USERNAME: _PASSWORD_BCRYPT},
    }
    (folder / "web.yml").write_text(json.dumps(settings))
    files = {"ca_cert": "ca.pem", "client_cert": "client.pem", "client_key": "client.key"}
    return {"username": USERNAME, "password": PASSWORD, **{key: str(folder / name) for key, name in files.items()}}
