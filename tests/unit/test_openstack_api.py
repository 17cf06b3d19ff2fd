"""Retries, versions and paging, on answers that a healthy cloud does not give."""

import json
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack import paging
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import Api, ApiError, connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.transport import Transport
from keystoneauth1.noauth import NoAuth
from keystoneauth1.session import Session

DROP = None


@pytest.fixture
def script():
    """The (status, body) or (status, body, headers) answers still to be given."""
    return []


@pytest.fixture
def api(script, monkeypatch):
    class Scripted(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (reply := script.pop(0)) is not DROP:
                self.send_response_only(reply[0])
                for name, value in (reply[2] if len(reply) > 2 else {}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(reply[1]).encode())

        do_GET = do_POST = answer

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        transport = Transport(Session(NoAuth()), frozenset({"hunter2"}), sleep=lambda seconds: None)
        yield Api(transport, "compute", f"http://127.0.0.1:{server.server_port}", "2.68", "2.100")
        server.shutdown()


def test_a_read_outlasts_passing_failures(api, script):
    script += [(503, ""), DROP, (429, ""), (200, {"servers": []})]
    assert api.get("/servers") == {"servers": []}


def test_a_reply_that_is_cut_short_is_read_again(api, script):
    script += [(200, {}, {"Content-Length": "99"}), (200, {"servers": []})]
    assert api.get("/servers") == {"servers": []}


def test_retry_after_is_heeded_in_both_its_forms(api, script):
    dated = {"Date": "Sun, 01 Mar 2020 02:00:00 GMT", "Retry-After": "Sun, 01 Mar 2020 02:00:09 GMT"}
    script += [(429, "", {"Retry-After": "7"}), (503, "", dated), (429, "", {"Retry-After": "soon"}), (200, {})]
    pauses = []
    replace(api, transport=replace(api.transport, sleep=pauses.append)).get("/servers")
    assert pauses == [7, 9, 2]


def test_a_long_retry_after_is_an_error(api, script):
    script += [(429, "", {"Retry-After": "3600"})]
    with pytest.raises(ApiError, match="asks to wait 3600 s"):
        api.get("/servers")


def test_a_read_gives_up(api, script):
    script += [(503, "")] * 5
    with pytest.raises(ApiError, match="read /servers from the compute API: HTTP 503"):
        api.get("/servers")
    assert len(script) == 1


@pytest.mark.parametrize(("reply", "status"), [((503, ""), 503), (DROP, None)])
def test_a_post_is_never_repeated(api, script, reply, status):
    script += [reply, (202, "")]
    with pytest.raises(ApiError) as caught:
        api.post("/servers/1/action", {})
    assert (caught.value.status, len(script)) == (status, 1)


@pytest.mark.parametrize("body", [{"forbidden": {"message": "No hunter2."}}, {"errors": [{"detail": "No\n hunter2"}]}])
def test_a_refusal_is_final_and_quoted_without_secrets(api, script, body):
    script += [(403, body), (200, {})]
    with pytest.raises(ApiError, match=r"HTTP 403: No \*{8}\. Use credentials that have the admin role"):
        api.get("/os-services")


def test_a_page_that_is_no_json_object_is_an_error(api, script):
    script += [(200, "<html>")]
    with pytest.raises(ApiError, match="not JSON"):
        api.get("/servers")


def test_versions_compare_as_numbers(api):
    assert [api.supports(version) for version in ("2.9", "2.68", "2.100", "2.101")] == [True, True, True, False]


def test_an_old_compute_api_is_refused(api, script):
    links = [{"rel": "self", "href": api.url}]
    version = {"id": "v2.1", "status": "CURRENT", "min_version": "2.1", "version": "2.9", "links": links}
    script += [(200, {"versions": [version]})]
    with pytest.raises(CloudError, match=r"up to 2\.9, and 2\.68 is needed"):
        connect({"cloud": {"auth_type": "none", "compute_endpoint_override": api.url}})


def ids(items):
    return [item["id"] for item in items]


@pytest.mark.parametrize("limit", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, 4, 5, 6, 9, 10])
def test_groups_are_paged_by_offset(count, limit):
    groups = [{"id": number} for number in range(count)]
    found = paging.items(lambda place: {"server_groups": groups[place.get("offset", 0) :][:limit]}, "server_groups")
    assert ids(found) == list(range(count))


def test_a_group_deleted_between_pages_hides_no_other():
    groups = [{"id": number} for number in range(8)]

    def fetch(place):
        if place and len(groups) == 8:
            del groups[0]
        return {"server_groups": groups[place.get("offset", 0) :][:5]}

    assert ids(paging.items(fetch, "server_groups")) == list(range(1, 8))


def test_hypervisors_are_read_past_a_short_page_with_no_link():
    pages = {None: ["a", "b"], "b": ["c"], "c": []}
    found = paging.items(lambda place: {"hypervisors": [{"id": i} for i in pages[place.get("marker")]]}, "hypervisors")
    assert ids(found) == ["a", "b", "c"]


@pytest.mark.parametrize("key", ["hypervisors", "server_groups"])
def test_a_list_that_never_advances_is_an_error(key):
    with pytest.raises(CloudError, match=key):
        list(paging.items(lambda place: {key: [{"id": "a"}]}, key))
