import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._metrics import measure
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import EvenkeelError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.load import HostUse, ServerUse

from tests.clouds import cloud, server
from tests.prometheus.measuring import measured

CLOUD = cloud(["A", "B"], [server("s1", "A"), server("s2", "A"), {**server("010", "B"), "name": "web"}])


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "load").write_text(text, encoding)
        return measured(CLOUD, source="file", file=str(tmp_path / "load"), **options)

    return read


def test_a_file_as_people_write_it(read):
    text = "servers:\r\n  010: {CPU: '1.5'}\r\n  S1: {cpu: 0}\r\n  web: {cpu: 1}\r\nhosts: {a.lan: {cpu: 2}, Z: {}}"
    found = read(text, "utf-16")
    assert (found.cpu, found.load.hosts) == ({"010": 1.5, "s1": 0}, {"A": HostUse(cpu=2)})
    assert (found.coverage["unmatched_servers"], found.coverage["unmatched_hosts"]) == (["web"], ["Z"])
    assert all(words in found.warnings for words in ("'web'", "'Z'", "cpu for 1 of 3 running servers"))


def test_pressure_is_in_per_cent(read):
    found = read("hosts: {A: {cpu_pressure: 60, io_pressure: 101}, B: {memory_pressure: .nan}}")
    assert found.load.hosts == {"A": HostUse(cpu_pressure=60)}
    assert (found.coverage["left_out"]["implausible"], found.coverage["left_out"]["invalid"]) == (1, 1)


@pytest.mark.parametrize("bad", ["NaN", ".nan", "-Infinity", "-3", "90"])
def test_a_flawed_sample_spoils_only_itself(read, bad):
    found = read(
        f'{{"servers": {{"s1": {{"cpu": {bad}, "cpu_steal": 1}}}},'
        f' "hosts": {{"A": {{"cpu": {bad}, "recent_cpu": [1, {bad}, null, -1]}}, "B": {{"recent_cpu": [{bad}]}}}}}}'
    )
    assert found.load.servers == {"s1": ServerUse(cpu_steal=1)}
    assert found.load.hosts == {"A": HostUse(recent_cpu=(1, -1, -1, -1))}
    assert sum(found.coverage["left_out"].values()) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("{}", "no usable figure"),
        ("servers: {web: {cpu: 1}}\nhosts: {A: {cpu: 1}}", "no usable figure.*'web'.*by their ids"),
        ("servers: {s1: {cpu: 50%}}", r"servers\.s1\.cpu: expected a number"),
        ("servers: {s1: {cpus: 1}}", "Did you mean 'cpu'"),
        ("hosts: {A: {cpu: 1}, a: {cpu: 2}}", "the same host"),
        ("measured_at: 2026-02-27\nservers: {s1: {cpu: 1}}", "is stale.*file_max_age_hours"),
    ],
)
def test_a_useless_file_is_an_error(read, text, message):
    with pytest.raises(EvenkeelError, match=message):
        read(text)


def test_an_old_file_can_be_allowed(read):
    assert read("measured_at: 2026-02-27\nservers: {s1: {cpu: 1}}", file_max_age_hours=72).cpu == {"s1": 1}


def test_traffic_adds_up_and_the_heaviest_pairs_are_kept(read, tmp_path, monkeypatch):
    monkeypatch.setattr(measure, "MAX_TRAFFIC_PAIRS", 1)
    (tmp_path / "pairs").write_text(
        "- {source: s2, target: s1, bytes_per_second: 4}\n"
        "- {source: s2, target: 010, bytes_per_second: 5}\n"
        "- {source: s1, target: 010, bytes_per_second: .nan}\n"
    )
    found = read("traffic: [{source: s1, target: s2, bytes_per_second: 3}]", traffic_file=str(tmp_path / "pairs"))
    assert [(each.source, each.target, each.bytes_per_second) for each in found.load.traffic] == [("s1", "s2", 7)]
    assert "heaviest 1 of 2" in found.warnings
    assert found.coverage["left_out"]["invalid"] == 1
