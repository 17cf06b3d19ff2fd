"""The HTML report in headless Chromium."""

from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move, Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import WHAT_IF

from tests.browser.cases import example, large, page_of, run_of
from tests.browser.devtools import Tab, started
from tests.clouds import cloud, crowd, group, host, plan_for, server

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


def search(tab, text):
    tab.press("Escape")
    tab.focus("#search")
    tab.type(text)


def plan_of(*moves):
    return Plan(moves=tuple(Move(server_id=each, source=old, target=new, reason="helps") for each, old, new in moves))


@pytest.fixture(scope="module")
def tenants():
    servers = [
        server("web-1", "A", project_id="1f0e"),
        server("web-10", "B", project_id="77ab"),
        server("vault", "C", project_id="77ab", locked=True),
    ]
    snapshot = cloud("ABCDE", servers, project_names={"1f0e": "shop", "77ab": "research"})
    return snapshot, plan_of(("web-1", "A", "D"), ("web-10", "B", "E"))


def test_projects_are_shown_searched_and_filtered(show, tenants):
    tab = show(*tenants)
    assert tab.texts("#moves td[data-h=Project]") == ["shop", "research"]
    assert tab.texts("#moves td[data-h=Size]") == ["2 vCPUs, 4 GiB"] * 2
    for words in ("research", "77AB"):
        search(tab, words)
        assert (sorted(tab.texts(HOSTS)), tab.texts(MOVES)) == (["B", "C", "E"], ["web-10"])
    tab.press("Escape")
    choose(tab, "project", tab.evaluate("[...byId('project').options].find(o => o.text === 'shop (1f0e)').value"))
    assert (tab.texts(HOSTS), tab.texts(MOVES)) == (["A", "D"], ["web-1"])


def test_a_search_for_one_server_is_answered_whatever_filter_is_on(show, tenants):
    tab = show(*tenants, width=390)
    choose(tab, "show", "brokenAfter")
    choose(tab, "project", "0")
    search(tab, "web-1")
    assert tab.texts("#answer p")[0].startswith("web-1 moves to D from A (move 1), because it helps.")
    assert tab.texts(HOSTS) == ["A", "D"]
    box = "byId('answer').getBoundingClientRect()"
    assert tab.evaluate(f"{box}.top >= document.querySelector('header').offsetHeight && {box}.bottom < 300")
    search(tab, "vau")
    assert (tab.texts("#answer p")[0][:17], tab.texts(HOSTS)) == ("vault stays on C.", ["C"])
    tab.press("Escape")
    assert tab.texts("#answer") == tab.texts(HOSTS) == []


def test_back_keeps_the_menus_and_the_list_in_step(show, tenants):
    tab = show(*tenants)
    choose(tab, "show", "changed")
    tab.leave_and_come_back()
    assert (tab.evaluate("byId('show').value"), len(tab.texts(HOSTS))) in [("all", 5), ("changed", 4)]


def test_the_fullest_of_1200_hosts_comes_first_though_the_plan_relieves_it(show):
    names = [f"cmp{number:04}" for number in range(1200)]
    servers = [server(name, name, gib=8 + place % 7) for place, name in enumerate(names)]
    servers += [server("big", "cmp0718", gib=40), server("sick", "cmp1100", gib=1, status="ERROR")]
    tab = show(cloud(names, servers), plan_of(("cmp0000", "cmp0000", "cmp0001"), ("big", "cmp0718", "cmp0002")))
    assert tab.texts(HOSTS)[:3] == ["cmp0718", "cmp1100", "cmp0006"]


def test_printing_keeps_every_host(show):
    tab = show(cloud([f"cmp{number}" for number in range(25)], []))
    tab.evaluate(f"addEventListener('beforeprint', () => window.printed = document.querySelectorAll('{HOSTS}').length)")
    tab.print()
    assert (tab.evaluate("printed"), len(tab.texts(HOSTS))) == (25, 10)


@pytest.mark.parametrize("width", [390, 1000, 1280])
def test_long_names_push_nothing_off_screen_and_keep_their_ends(show, width):
    name, source, target = (f"{'very_long_' * 12}{end}" for end in ("node-07", "from", "to"))
    snapshot = cloud([source, target], [server(name, source, project_id="p" * 64)])
    plan = plan_of((name, source, target))
    tab = show(snapshot, plan, run_of(plan, "failed", "failed"), width=width)
    assert tab.off_screen("td, .chip, .chip span, header *, .banner *") == []
    assert tab.texts("#moves .badge") == ["failed"]
    is_cut = "[...document.querySelector('.split').children].map(part => part.scrollWidth > part.clientWidth)"
    assert (tab.evaluate(is_cut), tab.texts(".split :last-child")[0]) == ([True, False], name[-10:])


def test_a_name_with_an_unusual_space_is_shown_and_found(show):
    names = ["本番\u3000サーバ", "web\u00a0one", "mi\u200cravam"]
    tab = show(cloud("ABC", [server(name, on) for name, on in zip(names, "ABC", strict=True)]))
    assert tab.texts("#host-rows bdi") == [*names[:2], "mi?ravam"]
    for words, on in zip([*names, "本番 サーバ", "web one"], "ABCAB", strict=True):
        search(tab, words)
        assert tab.texts(HOSTS) == [on]


def test_a_failed_move_has_its_migration_and_next_step_and_error_is_marked(show, tenants):
    result = run_of(tenants[1], "failed", "failed")
    lost = replace(result.moves[1], migration_id="mig-42", server_status="ERROR", host="B")
    tab = show(*tenants, replace(result, moves=(result.moves[0], lost)))
    why, step = tab.texts("#run td.prose")
    assert ("migration mig-42" in why, step[:20]) == (True, "Do not reboot it yet")
    assert (tab.texts(HOSTS)[0], tab.texts("[data-stage=After] em")) == ("B", ["ERROR", "(failed)"])
    assert tab.texts("[data-stage=Before] em") == []
    assert "In ERROR: web-10." in tab.texts("#verdict li span")


def test_a_plan_leads_with_the_fullest_host_and_its_duration(show):
    snapshot = cloud("AB", [*crowd(3, vcpus=4), server("vault", "A", vcpus=4, locked=True)])
    tab = show(snapshot, replace(plan_for(snapshot), expected_seconds=720))
    lead = "Fullest host 100% to 50% for vCPUs, 25% to 12% for memory. Expected duration: about 12 min."
    assert tab.texts("h1 + p")[0].startswith(lead)
    assert tab.texts(".tiles dt")[:3] == ["Fullest host, vCPUs", "Fullest host, memory", "Expected duration"]
    assert any("cannot move: vault." in each for each in tab.texts("#verdict li"))


def test_a_stuck_drain_names_the_host_and_the_remedy_before_and_after_its_run(show):
    snapshot = cloud(["A", host("B", gib=32)], [server("big", "A", gib=24), server("small", "A")])
    plan = plan_for(snapshot, goal="drain", drain=["A"], headroom_mb=10_240)
    (stuck,) = plan.unresolved
    for result, title in (
        (None, "Drain cannot finish: A will not be empty"),
        (run_of(plan, "failed"), "Drain unfinished: A is not empty"),
        (run_of(plan, "failed", "failed"), "Run failed: 0 of 1 move completed, and A is not empty"),
    ):
        tab = show(snapshot, plan, result)
        assert tab.texts("#verdict.bad h1") == [title]
        assert any(each.endswith(stuck.remedy) for each in tab.texts("#verdict li"))
        assert tab.texts("td[data-h='Nearest host']:not(:empty)") == ["B"]
        assert any("lower headroom_mb" in each for each in tab.texts("td[data-h=Remedy]"))


@pytest.mark.parametrize(("locked", "title"), [(False, "What-if: 1 move"), (True, "What-if: A would not be empty")])
def test_a_what_if_is_never_safe_to_apply(show, locked, title):
    snapshot = cloud("AB", crowd(1, locked=locked), cloud={"id": WHAT_IF})
    tab = show(snapshot, plan_for(snapshot, drain=["A"]))
    assert tab.texts("#verdict:not(.good) h1")[0].startswith(title)
    assert ("Empty afterwards: A." in tab.texts("h1 + p")[0]) is not locked


def test_a_sick_cloud_does_not_read_as_well(show):
    servers = [server("a", "A", locked=True), server("b", "A", locked=True), server("c", "A", status="ERROR")]
    snapshot = cloud(["A", host("B", up=False)], servers, [group("soft-anti-affinity", "a", "b")])
    alone, planned = show(snapshot), show(snapshot, plan_for(snapshot, goal="repair"))
    assert alone.texts("h1") == ["Snapshot: 1 host down, 1 server in ERROR, soft anti-affinity not met"]
    for tab in (alone, planned):
        (verdict,) = tab.texts("#verdict.warn")
        assert all(each in verdict for each in ("Down: B.", "In ERROR: c.", "soft anti-aff", "evenkeel.cloud.audit"))
