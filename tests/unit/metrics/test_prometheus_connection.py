"""TLS and passwords on a real Prometheus, and a stand-in for what a gateway before it can do."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError

from tests.clouds import cloud, crowd, server
from tests.prometheus import PASSWORD, History, serving
from tests.prometheus.measuring import NOW, StillClock, measured

CLOUD = cloud(["A"], [server("s1", "A")])
SERIES = {"metric": {"uuid": "s1"}, "values": [[NOW.timestamp(), "1"]]}
GOOD = {"status": "success", "data": {"resultType": "matrix", "result": [SERIES]}}


def ask(**options):
    return measured(CLOUD, source="prometheus", queries={"cpu_steal": "busy"}, **options)


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    past = History(NOW)
    past.gauge("busy", 1, uuid="s1")
    with serving(tmp_path_factory.mktemp("prometheus"), past, secure=True) as prometheus:
        yield prometheus.options


class Gateway(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        status, body = self.server.replies.pop(0) if len(self.server.replies) > 1 else self.server.replies[0]
        if status == "hang":
            self.server.ended.wait()
        elif status != "drop":
            self.send_response(status)
            self.send_header("Location", "/login?token=abc")
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())


@pytest.fixture
def gateway():
    """Gives its `replies` in turn, and repeats the last."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as listener:
        listener.seen, listener.replies, listener.ended = [], [(200, GOOD)], threading.Event()
        listener.url = f"http://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield listener
        listener.ended.set()
        listener.shutdown()


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.parametrize("change", [{}, {"ca_cert": "", "validate_certs": False}])
def test_tls_with_a_client_certificate_and_a_password(secure, change):
    assert ask(**secure | change).load.servers["s1"].cpu_steal == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ca_cert": ""}, r"TLS with .* failed: .*certificate verify failed.*load\.ca_cert"),
        ({"ca_cert": __file__}, r"TLS with .* failed"),
        ({"client_cert": "", "client_key": ""}, r"load\.client_cert"),
        ({"client_key": __file__}, r"TLS with .* failed"),
        ({"password": "wrong-horse"}, r"refused the credentials \(HTTP 401\)"),
        ({"username": "", "password": ""}, r"needs credentials \(HTTP 401\)"),
    ],
)
def test_a_refused_connection_is_explained(secure, change, message):
    with pytest.raises(CloudError, match=message) as caught:
        ask(**secure | change)
    assert PASSWORD not in str(caught.value)
    assert "wrong-horse" not in str(caught.value)


def test_a_wrong_scheme_or_path_is_explained(secure):
    for url in (secure["url"].replace("https", "http"), secure["url"] + "/api/v1"):
        with pytest.raises(CloudError, match=r"load\.url"):
            ask(**secure | {"url": url})


def test_a_closed_port_is_tried_four_times():
    clock = StillClock()
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(CloudError, match="is unreachable: Connection refused"):
            ask(url=f"http://127.0.0.1:{unheard.getsockname()[1]}", clock=clock)
    assert clock.slept == [0.5, 1, 2]


def test_a_bearer_token_is_sent_under_the_urls_path(gateway):
    ask(url=f"{gateway.url}/prometheus/", bearer_token="t0ken\n")
    ((path, authorization),) = gateway.seen
    assert (path.partition("?")[0], authorization) == ("/prometheus/api/v1/query_range", "Bearer t0ken")


def test_passing_failures_are_survived_and_warnings_passed_on(gateway):
    gateway.replies = [(503, ""), ("drop", ""), (429, ""), (200, {**GOOD, "warnings": ["partial response"]})]
    assert "partial response" in ask(url=gateway.url).warnings


@pytest.mark.parametrize(
    ("status", "body", "message", "requests"),
    [
        (403, "", r"refused the credentials \(HTTP 403\)", 1),
        (302, "", "redirects to /login, which is not followed", 1),
        (200, "<html>Sign in</html>", "does not answer as Prometheus does", 1),
        (200, [], "does not answer as Prometheus does", 1),
        (200, {"status": "success", "data": {"result": [1]}}, "does not answer as Prometheus does", 1),
        (503, {"status": "error", "errorType": "timeout", "error": "query timed out"}, "timeout_seconds", 1),
        (502, {"error": "no route for t0ken"}, r"HTTP 502: no route for \*+\.", 4),
    ],
)
def test_other_answers_are_explained(gateway, status, body, message, requests):
    gateway.replies = [(status, body)]
    with pytest.raises(CloudError, match=message):
        ask(url=gateway.url, bearer_token="t0ken")
    assert len(gateway.seen) == requests


def test_silence_ends_at_the_timeout(gateway):
    gateway.replies, clock = [("hang", "")], StillClock()
    with pytest.raises(CloudError, match=r"did not answer in 0\.2 s"):
        ask(url=gateway.url, timeout_seconds=0.2, clock=clock)
    assert clock.slept == []


def test_the_queries_do_not_depend_on_the_cloud(gateway):
    large = cloud(["A", "B"], [server("s1", "A"), *crowd(300, "B")])
    for snapshot in (CLOUD, large):
        measured(snapshot, source="prometheus", url=gateway.url, preset="libvirt_inovex", traffic_query="flows")
    assert gateway.seen[:11] == gateway.seen[11:]
