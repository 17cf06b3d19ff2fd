"""The HTML report in headless Chromium."""

from dataclasses import replace

import pytest

from tests.browser.cases import example, large, page_of, run_of
from tests.browser.devtools import Tab, started
from tests.clouds import cloud, group, host, plan_for, server

HOSTS, MOVES = "#host-rows .name", "#moves td[data-h=Server]"
NAMES = ["{{ 7*7 }}", "<script>", "</script>", "=1+1", "$(id)", "<!--", '"><img src=x>', "&amp;", "__proto__"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with started(tmp_path_factory.mktemp("chromium")) as running:
        yield running


@pytest.fixture(scope="module")
def planned():
    return example()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Afterwards it must have raised no error, and requested nothing but itself."""
    opened = []

    def open_report(snapshot, plan=None, result=None, **options):
        page = tmp_path / f"{len(opened)}.html"
        page.write_text(page_of(snapshot, plan, result), encoding="utf-8")
        opened.append((page, Tab(browser, page, **options)))
        return opened[-1][1]

    yield open_report
    for page, tab in opened:
        assert (tab.errors(), tab.requests()) == ([], [page.as_uri()])
        tab.close()


def choose(tab, menu, value):
    tab.evaluate(f"byId('{menu}').value = '{value}'; byId('{menu}').dispatchEvent(new Event('change'))")


def test_hosts_show_what_breaks_a_rule_and_what_moves(show, planned):
    tab = show(*planned)
    broken = ["db-shop-1", "db-shop-2", "shop-app-1", "shop-cache-1"]
    assert sorted(tab.texts("[data-stage=Before] .broken bdi")) == broken
    assert tab.texts("[data-stage=After] .broken") == []
    assert sorted(tab.texts(".arrives bdi")) == sorted(move.server_name for move in planned[1].moves)
    choose(tab, "show", "brokenBefore")
    assert tab.texts(HOSTS) == ["cmp01", "cmp02"]


def test_search_and_filters_work_from_the_keyboard(show, planned):
    tab = show(*planned)
    tab.press("/")
    tab.type("SHOP-CACHE-1")
    assert (tab.texts(HOSTS), tab.texts(MOVES)) == (["cmp01", "cmp02"], ["shop-cache-1"])
    assert tab.texts("#found") == ["hosts: 2, moves: 1, stuck: 1"]  # the note on storage names it too
    tab.type(" nowhere")
    assert (tab.texts(HOSTS), tab.texts("#found")) == ([], ["No match"])
    tab.press("Escape")
    assert len(tab.texts(HOSTS)) == len(tab.texts(MOVES)) == 4

    tab.focus("#legend button:last-child")
    tab.press("Enter")
    assert tab.texts(HOSTS) == ["cmp01", "cmp02"]
    tab.press("Tab")
    tab.press("Enter")
    assert "s07" in tab.texts(".details td")


def test_the_theme_follows_the_system_until_it_is_switched(show, planned):
    background = "getComputedStyle(document.body).backgroundColor"
    light, tab = show(planned[0]).evaluate(background), show(planned[0], dark=True)
    assert tab.evaluate(background) != light
    tab.focus("#theme")
    tab.press("Enter")
    assert (tab.evaluate(background), tab.texts("#theme")) == (light, ["Dark theme"])


def test_the_verdict_and_every_row_are_there_without_scripts(show, planned):
    snapshot, plan = planned
    plan = replace(plan, warnings=tuple(f"Warning {number}." for number in range(30)))
    tab = show(snapshot, plan, run_of(plan, "failed", "failed"), scripts=False)
    assert tab.texts("h1") == ["Run failed: 3 of 4 moves completed"]
    assert "Warning 29." in tab.texts("#stuck td")
    assert len(tab.texts("#timeline rect")) == 4
    assert tab.texts("#search") == []


def test_the_security_policy_refuses_any_other_script(browser, planned, tmp_path):
    page = tmp_path / "altered.html"
    page.write_text(
        page_of(*planned, None).replace("<main>", "<script>window.ran = 1</script><main>"), encoding="utf-8"
    )
    tab = Tab(browser, page)
    assert tab.evaluate("window.ran") is None
    assert "Content Security Policy" in str(tab.errors())
    tab.close()


def test_names_stay_text(show):
    servers = [server(name, NAMES[0], vcpus=1) for name in (*NAMES, "odd")]
    servers[-1]["name"] = "a\u202eb\nc"
    groups = [{**group("anti-affinity", *NAMES[:2]), "name": "</script>"}]
    snapshot = cloud([host(name) for name in NAMES], servers, groups, cloud={"id": "c", "name": "<script>"})
    rules = [{"name": "</script><b>", "servers": "none", "never_with": "none"}]
    plan = plan_for(snapshot, goal="drain", drain=NAMES[:1], rules=rules)
    tab = show(snapshot, plan, run_of(plan, "failed", *["failed"] * len(servers)))
    assert sorted(tab.texts(HOSTS)) == sorted(NAMES)
    assert sorted(tab.texts(MOVES)) == sorted(tab.texts("[data-stage=After] bdi")) == sorted([*NAMES, "a?b?c"])
    tab.focus(HOSTS)
    tab.press("Enter")
    assert set(NAMES) < set(tab.texts(".details td"))
    assert tab.evaluate("[document.scripts.length, document.images.length]") == [2, 0]


def test_a_large_cloud_is_drawn_a_page_at_a_time(show, tmp_path):
    snapshot, plan = large()
    tab = show(snapshot, plan, run_of(plan, "failed", "failed"))
    assert (tmp_path / "0.html").stat().st_size < 5_000_000
    assert tab.texts("h1") == ["Run failed: 2,999 of 3,000 moves completed"]
    first = tab.texts(HOSTS)
    assert (len(first), first[0], len(tab.texts(MOVES))) == (10, plan.moves[-1].source, 25)
    tab.focus("#hosts .next")
    tab.press("Enter")
    assert tab.texts("#hosts .pager span") == ["11 to 20 of 1,000"]
    assert not set(first) & set(tab.texts(HOSTS))
    choose(tab, "sort", "name")
    assert tab.texts(HOSTS)[0] == "compute-0000"
    tab.press("/")
    tab.type((move := plan.moves[-2]).server_id)
    assert (tab.texts(HOSTS), tab.texts(MOVES)) == ([move.source, move.target], [move.server_name])
