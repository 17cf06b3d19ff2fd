"""Documents that are small as text and huge in memory."""

import json
import tracemalloc

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model import packed
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import MAX_MOVES, read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading import files
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.json_size import JsonSize
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import MAX_HOSTS, MAX_SERVERS

from tests.unit.model.test_packed import large_plan, pack


@pytest.mark.parametrize(
    ("entry", "count", "limit"),
    [(b"{},", 5_000_000, "2,000,000 mappings and lists"), (b"0,", 21_000_000, "20,000,000 keys and values")],
)
def test_a_packed_plan_is_refused_before_it_is_parsed(entry, count, limit, monkeypatch):
    monkeypatch.setattr(packed, "MAX_RATIO", 10**6)
    word = pack(b'{"moves":[' + entry * count + b"0]}")
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"packed_plan: is past the limit of {limit}"):
            packed.unpack_plan(word)
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("text", ['{"moves": [{}, {}, {}]}', "moves: [a: , b: , c: ]"], ids=["json", "yaml"])
def test_so_is_a_file(text, monkeypatch):
    monkeypatch.setattr(files, "MAX_CONTAINERS", 5)
    assert len(files.read_text(text, "plan.json")["moves"]) == 3
    monkeypatch.setattr(files, "MAX_CONTAINERS", 4)
    with pytest.raises(InputError, match=r"plan\.json: .*past the limit of 4"):
        files.read_text(text, "plan.json")


def test_the_largest_plan_is_within_the_limits():
    """A thousandth of it is within a thousandth of them."""
    load = {"servers": 1, "vcpus": 1, "memory_mb": 1}
    host = {"name": "h", "vcpu_capacity": 1, "memory_capacity_mb": 1, "before": load, "after": load}
    plan = large_plan(MAX_MOVES // 1000) | {
        "left_in_place": [dict.fromkeys(("server_id", "server_name", "code", "reason"), "x")] * (MAX_SERVERS // 1000),
        "hosts": [host] * (MAX_HOSTS // 1000),
    }
    text = json.dumps(to_data(read_plan(plan)))
    JsonSize("plan", packed.MAX_VALUES // 1000, packed.MAX_CONTAINERS // 1000).add(text)
    with pytest.raises(InputError):
        JsonSize("plan", packed.MAX_VALUES // 2000, packed.MAX_CONTAINERS // 1000).add(text)


@pytest.mark.parametrize("length", [1, 2, 3, 1000])
def test_what_is_in_a_name_does_not_count_wherever_the_text_is_cut(length):
    text, size = json.dumps(['{[,:\\"{{', "\\", '\\\\",[', "\n{"]), JsonSize("plan", 4, 1)
    for start in range(0, len(text), length):
        size.add(text[start : start + length])
    with pytest.raises(InputError, match="keys and values"):
        size.add(",")


def test_a_plan_that_was_packed_as_utf_8_keeps_its_names():
    plan = {"moves": [{"server_id": "s", "server_name": "café \U0001f600", "source": "A", "target": "B"}]}
    assert packed.unpack_plan(pack(json.dumps(plan, ensure_ascii=False).encode())) == read_plan(plan)
