"""The cloud's time and the token's renewal, on a cloud that sends no Date header, as behind uWSGI."""

import json
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack import connection
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.clock import CloudClock

THEN = datetime(2090, 3, 1, 2, tzinfo=UTC)  # far from this machine's time


def token(url, issued):
    endpoint = {"id": "e", "interface": "public", "region_id": "one", "region": "one"}
    catalog = [
        {"id": kind, "type": kind, "endpoints": [{**endpoint, "url": f"{url}/{kind}"}]}
        for kind in ("compute", "placement")
    ]
    stamps = {"issued_at": issued.isoformat(), "expires_at": (issued + timedelta(hours=1)).isoformat()}
    return {"token": {"methods": ["password"], "catalog": catalog, **stamps}}


@pytest.fixture
def site(monkeypatch):
    state = SimpleNamespace(time=THEN, login_status=201, logins=0, headers={}, tokens_seen=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            state.logins += 1
            self.answer(state.login_status, token(state.url, state.time), {"X-Subject-Token": f"token-{state.logins}"})

        def do_GET(self):
            state.tokens_seen.append(self.headers["X-Auth-Token"])
            major, newest = ("2.1", "2.100") if "compute" in self.path else ("1.0", "1.39")
            links = [{"rel": "self", "href": state.url + self.path}]
            version = {"id": f"v{major}", "status": "CURRENT", "min_version": major, "max_version": newest}
            self.answer(200, {"versions": [{**version, "links": links}]}, state.headers)

        def answer(self, status, body, headers):
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        auth = {"auth_url": f"{state.url}/v3", "user_id": "admin", "password": "hunter2", "project_id": "admin"}
        state.options = {"cloud": {"auth_type": "v3password", "auth": auth}}
        yield state
        server.shutdown()


def shows(cloud, moment):
    return timedelta(0) <= cloud.compute.now() - moment < timedelta(minutes=10)


def token_in_use(site, cloud):
    cloud.compute.get("/")
    return site.tokens_seen[-1]


def test_the_time_comes_from_the_token_and_costs_no_request(site):
    cloud = connection.connect(site.options)
    requests = len(site.tokens_seen)
    assert shows(cloud, THEN)
    assert (site.logins, len(site.tokens_seen)) == (1, requests)


def test_the_time_goes_on_between_tokens():
    clock = CloudClock(monotonic=iter([50.0, 140.0]).__next__)
    clock.set(THEN)
    assert clock.now() == THEN + timedelta(seconds=90)


def test_a_cached_token_does_not_tell_the_time(site, monkeypatch):
    settings = connection.resolve(site.options)
    cached = {"auth_token": "cached", "body": token(site.url, THEN - timedelta(minutes=40))}
    settings.get_auth().set_auth_state(json.dumps(cached))
    monkeypatch.setattr(connection, "resolve", lambda options: settings)
    assert shows(connection.connect(site.options), THEN)


def test_a_renewed_token_is_used_and_sets_the_clock(site):
    cloud = connection.connect(site.options)
    site.time += timedelta(minutes=58)
    assert 3000 < cloud.renew_token() <= 3600
    assert shows(cloud, site.time)
    assert token_in_use(site, cloud) == "token-2"


def test_a_passcode_that_works_once_keeps_its_token_and_is_not_tried_again(site):
    cloud = connection.connect(site.options)
    site.login_status = 401
    assert [3000 < cloud.renew_token() <= 3600 for _ in range(3)] == [True] * 3
    assert (token_in_use(site, cloud), site.logins) == ("token-1", 2)


def test_a_failed_renewal_is_an_error_and_loses_nothing(site):
    cloud = connection.connect(site.options)
    site.login_status = 501
    with pytest.raises(CloudError, match="Could not log in"):
        cloud.renew_token()
    assert token_in_use(site, cloud) == "token-1"


@pytest.mark.parametrize("headers", [{}, {"Date": "soon"}, {"Date": "Wed, 01 Mar 2090 02:00:00 GMT"}])
def test_without_keystone_the_time_is_the_date_header_or_our_own(site, headers):
    site.headers, started = headers, datetime.now(UTC)
    overrides = {f"{kind}_endpoint_override": f"{site.url}/{kind}" for kind in ("compute", "placement")}
    cloud = connection.connect({"cloud": {"auth_type": "none", **overrides}})
    cloud.compute.get("/")
    assert shows(cloud, THEN if "2090" in str(headers) else started)
    assert cloud.renew_token() is None
