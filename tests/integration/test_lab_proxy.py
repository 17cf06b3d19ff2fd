"""The lab's proxy injects the faults that it is told to, and Evenkeel works behind its version cap."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import ApiError, connect

from tools.lab.exchanges import answer, call, drop, rewrite
from tools.lab.proxy import Proxy


def create_aggregate(compute, name):
    compute.post("/os-aggregates", {"aggregate": {"name": name}})


def aggregate_names(lab):
    return [each["name"] for each in lab.nova.get("/os-aggregates")["aggregates"]]


@pytest.mark.parametrize(
    ("action", "status", "made"),
    [
        (answer(429, retry_after=1), 429, []),
        (answer(504, forwarded=True), 504, ["a"]),
        (drop(), None, []),
        (drop(forwarded=True), None, ["a"]),
    ],
)
def test_a_fault_strikes_the_chosen_request_before_or_after_nova_acts(empty_lab, proxy, action, status, made):
    compute = connect(proxy.options).compute
    proxy.on(action, method="POST", path="/os-aggregates", skip=1)
    create_aggregate(compute, "before")
    with pytest.raises(ApiError):
        create_aggregate(compute, "a")
    create_aggregate(compute, "after")
    assert sorted(aggregate_names(empty_lab)) == [*made, "after", "before"]
    assert [each.status for each in proxy.requests(method="POST")] == [200, status, 200]


def test_hooks_and_rewrites_combine(empty_lab, proxy):
    compute, seen = connect(proxy.options).compute, []
    for forwarded in (False, True):
        proxy.on(call(lambda _: seen.append(aggregate_names(empty_lab)), forwarded=forwarded), body="hooked")
    proxy.on(rewrite(lambda reply: reply["aggregates"][0].update(name="forged")), method="GET")
    create_aggregate(compute, "hooked")
    assert seen == [[], ["hooked"]]
    assert [compute.get("/os-aggregates")["aggregates"][0]["name"] for _ in range(2)] == ["forged", "hooked"]


def test_an_outage_ends_and_an_expired_token_is_replaced(empty_lab, proxy):
    cloud = connect(proxy.options)
    with proxy.outage("nova", 503):
        cloud.placement.get("/resource_providers")
        with pytest.raises(ApiError):
            create_aggregate(cloud.compute, "a")
    proxy.expire_tokens()
    create_aggregate(cloud.compute, "a")
    assert [each.status for each in proxy.requests(method="POST")] == [503, 401, 200]


def test_a_hook_that_fails_fails_the_test(lab):
    with pytest.raises(ZeroDivisionError), Proxy(lab) as proxy:
        proxy.on(call(lambda _: 1 / 0), path="/os-services")
        connect(proxy.options).compute.get("/os-services")


def test_the_cap_is_advertised_and_enforced(proxy):
    proxy.max_version = "2.68"
    compute = connect(proxy.options).compute
    assert compute.newest_version == "2.68"
    with pytest.raises(ApiError) as refusal:
        compute.get("/os-services", version="2.100")
    assert refusal.value.status == 406
