"""Presets and queries, on a real Prometheus. The label `case` keeps the tests' series apart."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError, InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.load import ServerUse, Traffic
from pytest import approx

from tests.clouds import cloud, host, server
from tests.prometheus import History, serving
from tests.prometheus.measuring import NOW, measured, uuid

ONE, TWO, THREE = map(uuid, (1, 2, 3))
CLOUD = cloud(
    [host("A", hypervisor_hostname="a.example.org"), "B", "C"],
    [server(ONE, "A", 4), server(TWO, "A", 4), server(THREE, "B", 4), server("off", "B", status="SHUTOFF")],
)


def history():
    past = History(NOW)
    for family in ("inovex", "tinkoff"):
        # Domains of two cells can share a name.
        past.libvirt(ONE, 3, family=family, case=family)
        past.libvirt(THREE, 0.5, family=family, case=family, instance="B:9177")
        past.node("a.example.org:9100", 3.5, case=family)
    past.ceilometer(ONE, 3, case="ceilometer")
    past.during(until=-30).ceilometer(TWO, 1, case="ceilometer")
    past.gauge("ceilometer_cpu", 5e9, resource=THREE, case="ceilometer")

    past.during(until=-19).libvirt(ONE, 3, case="moved", instance="B:9177")
    past.during(since=-20).libvirt(ONE, 3, case="moved")
    past.during(since=-3).libvirt(TWO, 2, case="moved", domain="new")
    for job in ("first", "second"):
        past.libvirt(THREE, 1, case="moved", instance="C:9177", job=job)
    past.ceilometer(ONE, 3, case="renamed", resource_name="old")
    past.during(since=-30).ceilometer(ONE, 3, case="renamed", resource_name="new")

    past.gauge("libvirt_domain_openstack_info", 1, instance_id=ONE, domain="d", case="reboot")
    past.gauge("libvirt_domain_info_cpu_time_seconds_total", lambda at: (at + 80) % 50 * 120, domain="d", case="reboot")

    for instance in ("a:9100", "controller:9100"):
        past.node(instance, 1, case="nodes")
    past.during(until=-20).node("b.example.org:9100", 2, case="nodes")
    past.during(since=-10).node("C", 3, case="nodes")

    past.node("A", 1, case="pressure")
    for resource, share in (("cpu", 0.25), ("memory", 0), ("io", 1.01)):
        past.counter(f"node_pressure_{resource}_waiting_seconds_total", share, instance="A", case="pressure")
    past.counter("node_pressure_io_waiting_seconds_total", 0.5, instance="B:9100", case="pressure")

    past.gauge("spiky", lambda at: 4 if at > -6 else 1, uuid=ONE)
    past.gauge("gappy", 1, uuid=ONE)
    past.gauge("gappy", lambda at: "NaN" if -3 < at < -1 else 2, uuid=TWO)
    for name, value in (("negative", -2), ("nan", "NaN"), ("infinite", "+Inf"), ("percent", 85), ("idle", 0)):
        past.gauge("odd", value, uuid=ONE, case=name)
        past.gauge("odd", 1, uuid=TWO, case=name)
    past.gauge("named", 1, vm=ONE.upper())
    past.gauge("named", 1, vm="stranger")
    past.gauge("named", 0, vm="off")
    past.during(until=-30).gauge("named", 1, vm="deleted")
    past.gauge("by_host", 1, fqdn="a.example.org", instance="B:9100", machine="C")
    past.gauge("by_host", 2, instance="B:9100")
    for source, target, rate, seen_by in ((ONE, TWO, 100, "A"), (ONE, TWO, 100, "B"), (TWO, ONE, 50, "A")):
        past.gauge("flows", rate, source=source, target=target, instance=seen_by)
    for source, target, rate in ((ONE, ONE, 9), (ONE, "outside", 9), (ONE, THREE, -9)):
        past.gauge("flows", rate, source=source, target=target)
    return past


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("prometheus"), history()) as prometheus:

        def ask(case=None, **options):
            labels = {"case": case} if case else {}
            return measured(CLOUD, **{"source": "prometheus", "labels": labels, **prometheus.options, **options})

        yield ask


@pytest.mark.parametrize("family", ["inovex", "tinkoff"])
def test_libvirt_presets(ask, family):
    found = ask(family, preset=f"libvirt_{family}")
    devices = {"cpu_steal": 0.2, "disk_bytes_per_second": 600, "network_bytes_per_second": 60}
    assert found.load.servers == {ONE: ServerUse(cpu=3, **devices), THREE: ServerUse(cpu=0.5, **devices)}
    assert {name: use.recent_cpu for name, use in found.load.hosts.items()} == {"A": (3.5,) * 30, "B": (0.5,) * 30}
    assert (found.load.measured_at, found.load.window_seconds, found.load.step_seconds) == (NOW, 3600, 60)
    assert found.coverage["servers"] == {"running": 3, "cpu": 2, **dict.fromkeys(devices, 2)}
    assert "cpu for 1 of 3 running servers" in found.warnings


def test_ceilometer_preset_leaves_out_what_ended_or_froze(ask):
    found = ask("ceilometer", preset="ceilometer")
    assert list(found.load.servers) == [ONE]
    use = found.load.servers[ONE]
    assert (use.cpu, use.disk_bytes_per_second, use.network_bytes_per_second) == approx((3, 600, 60), rel=0.03)
    assert found.load.hosts == {}
    assert f"stale, of 1 server(s), host(s) or pair(s): {TWO}" in found.warnings


def test_pressure_is_the_share_of_time_in_which_a_task_waited(ask):
    found = ask("pressure", preset="node_exporter")
    pressures = {name: (u.cpu_pressure, u.memory_pressure, u.io_pressure) for name, u in found.load.hosts.items()}
    assert pressures == {"A": (25, 0, 100), "B": (None, None, 50)}
    assert (found.coverage["hosts"]["io_pressure"], "cpu for 1 of 3 hosts (B)" in found.warnings) == (2, True)
    assert "pressure" not in found.warnings
    assert "io_pressure is known for only 1 of 3 hosts" in ask(queries={"io_pressure": "by_host"}).warnings


def test_node_exporter_preset(ask):
    found = ask("nodes", preset="node_exporter")
    assert {name: use.cpu for name, use in found.load.hosts.items()} == {"A": 1, "C": 3}
    assert found.load.hosts["C"].recent_cpu == (-1,) * 20 + (3,) * 10
    assert (found.coverage["unmatched_hosts"], found.coverage["left_out"]["stale"]) == (["controller:9100"], 1)
    assert "'controller:9100'" in found.warnings
    assert "cpu for 1 of 3 hosts (B)" in found.warnings


@pytest.mark.parametrize("percentile", [0, 100])
def test_moved_new_and_twice_scraped_servers_are_neither_doubled_nor_diluted(ask, percentile):
    found = ask("moved", preset="libvirt_inovex", percentile=percentile)
    assert found.cpu == {ONE: 3, TWO: 2, THREE: 1}
    assert {use.disk_bytes_per_second for use in found.load.servers.values()} == {600}
    assert found.load.hosts["A"].recent_cpu == (-1,) * 27 + (5,) * 3


def test_a_renamed_server_counts_once_in_ceilometer(ask):
    use = ask("renamed", preset="ceilometer").load.servers[ONE]
    assert (use.cpu, use.disk_bytes_per_second) == approx((3, 600), rel=0.1)


def test_a_reboot_is_a_gap(ask):
    found = ask("reboot", preset="libvirt_inovex", percentile=0)
    assert (found.cpu, found.coverage["left_out"]["invalid"]) == ({ONE: 2}, 0)


@pytest.mark.parametrize(
    ("options", "cpu"),
    [({}, 1.3), ({"percentile": 50}, 1), ({"percentile": 95}, 4), ({"window_minutes": 12}, 2.5)],
)
def test_window_and_percentile(ask, options, cpu):
    assert ask(queries={"cpu": "spiky"}, **options).cpu == {ONE: cpu}


def test_a_month_is_read_in_few_steps(ask):
    assert ask("inovex", preset="libvirt_inovex", window_minutes=31 * 24 * 60).cpu == {ONE: 3, THREE: 0.5}


@pytest.mark.parametrize(
    ("case", "code"), [("negative", "invalid"), ("nan", "invalid"), ("infinite", "invalid"), ("percent", "implausible")]
)
def test_a_flawed_series_is_not_idle_and_nor_is_its_host(ask, case, code):
    found = ask(queries={"cpu": f'odd{{case="{case}"}}'})
    assert (found.cpu, found.load.hosts, found.coverage["left_out"][code]) == ({TWO: 1}, {}, 1)
    assert ONE in found.warnings


def test_a_measured_zero_is_kept(ask):
    assert ask(queries={"cpu": 'odd{case="idle"}'}).cpu == {ONE: 0, TWO: 1}


def test_one_servers_gap_is_its_hosts_gap(ask):
    found = ask(queries={"cpu": "gappy"}, recent_minutes=45)
    assert found.cpu == {ONE: 1, TWO: 2}
    assert found.load.hosts["A"].recent_cpu == (3,) * 42 + (-1, 3, 3)


def test_queries_override_the_preset_or_turn_it_off(ask):
    queries = {"cpu": "named", "cpu_steal": "", "host_cpu": ""}
    found = ask("inovex", preset="libvirt_inovex", queries=queries, server_label="vm")
    assert found.load.servers[ONE] == ServerUse(cpu=1, disk_bytes_per_second=600, network_bytes_per_second=60)
    assert (found.load.hosts, found.coverage["unmatched_servers"]) == ({}, ["stranger"])
    assert "off" not in found.load.servers


def test_host_labels_must_agree_unless_one_is_named(ask):
    assert list(ask(queries={"host_cpu": "by_host"}).load.hosts) == ["B"]
    assert list(ask(queries={"host_cpu": "by_host"}, host_label="machine").load.hosts) == ["C"]


def test_traffic_adds_directions_and_not_observers(ask):
    found = ask(source="none", traffic_query="flows")
    assert found.load.traffic == (Traffic(source=ONE, target=TWO, bytes_per_second=150),)
    assert (found.coverage["unmatched_servers"], found.coverage["left_out"]["invalid"]) == (["outside"], 1)


def test_no_traffic_is_an_error_only_if_it_is_all_that_was_asked(ask):
    assert "No traffic" in ask(queries={"cpu": "spiky"}, traffic_query="absent").warnings
    with pytest.raises(CloudError, match="no usable figure"):
        ask(source="none", traffic_query="absent")


def test_the_wrong_preset_is_an_error_though_hosts_answer(ask):
    with pytest.raises(CloudError, match=r"no usable figure.*load\.preset"):
        ask("inovex", preset="libvirt_tinkoff")


def test_series_without_an_id_are_explained(ask):
    with pytest.raises(CloudError, match="no label server_id"):
        ask(queries={"cpu": "named"})


def test_a_labels_value_is_only_text(ask):
    with pytest.raises(CloudError, match="no usable figure"):
        ask('é"} \\ \n', preset="libvirt_inovex")


@pytest.mark.parametrize("query", ["rate(spiky", "spiky[5m]", "spiky * on () flows"])
def test_a_bad_query_is_named(ask, query):
    with pytest.raises(InputError, match=r"^load\.queries\.cpu: Prometheus at .* refused the query: \w"):
        ask(queries={"cpu": query})
