"""Lists that are too slow for a proxy, or that Keystone cuts short."""

from threading import Event

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack import projects
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.failures import ApiError

from tests.replayed_api import page, replayed_api

ITEMS = [{"id": f"i{number}", "name": f"name-{number}"} for number in range(120)]


def limit_of(query):
    return int(query.get("limit", [1000])[0])


@pytest.mark.parametrize("status", [502, 504])
@pytest.mark.parametrize("key", ["servers", "hypervisors", "server_groups"])
def test_a_page_that_outlasts_the_proxy_is_asked_for_in_parts(key, status):
    asked = []

    def answer(path, query):
        asked.append(limit_of(query))
        return status if limit_of(query) > 60 else page(key, ITEMS, query)

    with replayed_api(answer) as api:
        assert list(api.pages("/list", key)) == ITEMS
    assert (asked[:2], set(asked[2:])) == ([1000, 250], {50})


def test_a_page_that_outlasts_our_own_patience_is_too():
    ended = Event()

    def answer(path, query):
        return page("servers", ITEMS, query) if "limit" in query else ended.wait() and 500

    with replayed_api(answer, timeout=1) as api:
        try:
            assert list(api.pages("/list", "servers")) == ITEMS
        finally:
            ended.set()


@pytest.mark.parametrize(("status", "limits"), [(504, [1000, 250, 50, 10]), (503, [1000] * 4)])
def test_a_list_that_never_comes_is_an_error(status, limits):
    asked = []
    with replayed_api(lambda path, query: asked.append(limit_of(query)) or status) as api:
        with pytest.raises(ApiError, match=f"HTTP {status}"):
            list(api.pages("/list", "servers"))
        assert asked == limits


def test_pages_grow_again_after_a_restart():
    items, asked = [{"id": str(number)} for number in range(600)], []

    def answer(path, query):
        asked.append(limit_of(query))
        return 502 if len(asked) <= 3 else page("servers", items, query)

    with replayed_api(answer) as api:
        assert list(api.pages("/list", "servers")) == items
    assert asked[-4:] == [10, 50, 50, 50]


def keystone(asked, *, links, single=None):
    """With list_limit = 50. Older releases give no link to the rest."""

    def answer(path, query):
        asked.append(path)
        if path != "/projects":
            return single or next(({"project": each} for each in ITEMS if path == f"/projects/{each['id']}"), 404)
        found = page("projects", ITEMS, query, most=50)
        following = [each["href"] for each in found["projects_links"] if links]
        return {"projects": found["projects"], "truncated": True, "links": {"next": next(iter(following), None)}}

    return replayed_api(answer)


@pytest.mark.parametrize(("links", "looked_up"), [(True, {"gone"}), (False, {"gone", "i110"})])
def test_projects_past_list_limit_are_named(links, looked_up):
    asked = []
    with keystone(asked, links=links) as api:
        assert projects.read_names(api, {"i1", "i110", "gone"}) == {"i1": "name-1", "i110": "name-110"}
    assert {path.removeprefix("/projects/") for path in asked if path != "/projects"} == looked_up


def test_some_names_do_not_pass_for_all():
    with keystone([], links=False, single=403) as api, pytest.raises(ApiError, match="HTTP 403"):
        projects.read_names(api, {"i1", "i110"})
