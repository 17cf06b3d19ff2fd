"""The fault matrix: an API that turns requests away, loses replies or is gone for a while."""

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration import heartbeat
from requests.adapters import HTTPAdapter

from tests.faults.case import REQUEST, case_fixture  # noqa: F401
from tools.lab.exchanges import answer, call, drop
from tools.lab.waiting import wait_for


def test_tokens_expire_at_the_request_and_while_polling_and_every_call_has_a_timeout(case, monkeypatch):
    timeouts, send = set(), HTTPAdapter.send

    def noting_send(adapter, request, **options):
        timeouts.add(options["timeout"])
        return send(adapter, request, **options)

    monkeypatch.setattr(HTTPAdapter, "send", noting_send)
    proxy = case.proxy
    case.move("ant")
    case.hold("ant")
    proxy.on(answer(401), body=REQUEST)
    run = case.start()
    case.lab.wait_for_copy("ant")
    proxy.expire_tokens()
    run.until(lambda: any(each.status == 401 for each in proxy.requests(method="GET")), "a refused read")
    case.lab.finish_migration("ant")

    assert case.verdict(run.result()) == ["completed"]
    assert case.request_statuses() == [401, 202]
    assert len(proxy.requests(service="keystone", method="POST")) == 4  # at first, before the move, and after each 401
    assert timeouts and None not in timeouts


def test_429_and_503_on_reads_and_429_on_the_request(case):
    proxy = case.proxy
    case.move("ant", "bee")
    rules = [
        proxy.on(answer(429, retry_after=1), body=REQUEST),
        proxy.on(answer(503), path="/os-hypervisors"),
        proxy.on(answer(429, retry_after=1), path=f"/servers/{case.ids['ant']}$", skip=2),
        proxy.on(answer(503), path="/os-migrations.*instance_uuid", skip=4, times=4),  # more than a read's retries
        proxy.on(drop(), service="placement", path="^/allocations/"),
    ]

    assert case.verdict(case.start().result()) == ["completed", "completed"]
    assert case.request_statuses() == [429, 202, 202]
    assert [rule.hits for rule in rules] == [rule.times for rule in rules]


def test_accepted_requests_whose_replies_are_lost_or_503(case):
    case.move("ant", "bee")
    case.proxy.on(drop(forwarded=True), path=case.ids["ant"], body=REQUEST)
    case.proxy.on(answer(503, forwarded=True), path=case.ids["bee"], body=REQUEST)

    assert case.verdict(case.start().result()) == ["completed", "completed"]
    assert case.request_statuses() == [None, 503]


def test_a_503_that_nova_never_saw_is_unknown_and_not_sent_again(case):
    case.move("ant", "bee")
    case.proxy.on(answer(503), body=REQUEST)
    run = case.start()
    run.until(lambda: case.request_statuses() == [503], "the request")
    polls = len(case.proxy.requests(path="/os-migrations"))
    run.until(lambda: len(case.proxy.requests(path="/os-migrations")) > polls + 1, "a search for the record")
    run.clock.skipped += 300

    assert case.verdict(run.result()) == ["no_record", "run_stopped"]
    assert (run.result().status, case.request_statuses()) == ("failed", [503])


def test_a_move_ends_during_an_outage_and_the_run_goes_on_after_it(case):
    case.move("ant", "bee", max_parallel=1)
    case.hold("ant")
    run = case.start()
    case.lab.wait_for_copy("ant")

    with case.proxy.outage() as outage:
        case.lab.finish_migration("ant")
        case.lab.wait_for_migration("ant", "completed")
        run.until(lambda: outage.hits > 4, "a read to run out of retries")
        run.clock.skipped += 30
        run.until_it_says("in flight: ant")
        assert len(case.request_statuses()) == 1

    assert case.verdict(run.result()) == ["completed", "completed"]


def test_a_read_that_hangs_does_not_silence_progress(case, monkeypatch):
    monkeypatch.setattr(heartbeat, "LONGEST_GAP_SECONDS", 0.2)
    case.move("ant")

    def hang(request):
        lines = len(run.lines)
        wait_for(lambda: heartbeat.STILL_RUNNING in run.lines[lines:], "a line of progress", timeout=60)

    hung = case.proxy.on(call(hang), path="/os-migrations.*instance_uuid", skip=1)
    run = case.start()

    assert (case.verdict(run.result()), hung.hits) == (["completed"], 1)
