"""What passes between AWX's jobs, and what a survey gives."""

import base64
import gzip
import json
import random
import re
import uuid

import pytest
from ansible_collections.evenkeel.cloud.plugins.filter.plan_artifacts import plan_artifacts
from ansible_collections.evenkeel.cloud.plugins.module_utils._model import packed
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan


def large_plan(count):
    chance = random.Random(1)
    return {
        "moves": [
            {
                "server_id": str(uuid.UUID(int=chance.getrandbits(128))),
                "server_name": "{{ 7*7 }}-" + str(chance.randrange(10**5)),
                "source": f"cmp{chance.randrange(1000):04}",
                "target": f"new{chance.randrange(1000):04}",
                "memory_mb": 1024 * chance.choice([2, 4, 8, 16]),
                "code": "balance",
                "reason": "it evens out allocation",
                "after": {
                    "violations": 0,
                    **{
                        key: round(chance.random() * 50, 3)
                        for key in ("vcpu_deviation", "memory_deviation_gib", "gain")
                    },
                },
            }
            for _ in range(count)
        ]
    }


def test_a_large_plan_is_small_and_inert_and_comes_back_whole():
    plan = large_plan(3000)
    artifacts = plan_artifacts(plan, "_north")
    word, digest = artifacts["evenkeel_packed_plan_north"], artifacts["evenkeel_plan_digest_north"]
    assert re.fullmatch(r"[A-Za-z0-9+/=]{1,250000}", word)
    assert (digest["moves"], len(json.dumps(digest)) < 1000, "7*7" in json.dumps(digest)) == (3000, True, False)
    assert packed.unpack_plan(f"{word[:76]}\n{word[76:]}\n") == read_plan(plan)


def pack(content):
    return base64.b64encode(gzip.compress(content, mtime=0)).decode()


@pytest.mark.parametrize(
    "word",
    [
        "",
        "$hidden due to Ansible no_log flag$",
        "é",
        "bm8=",
        pack(b'{"moves": []}')[:-8],
        pack(b"["),
        pack(b"[" * 9999),
    ],
    ids=["empty", "hidden", "not ascii", "not gzip", "cut short", "not json", "deep"],
)
def test_a_damaged_plan_is_refused(word):
    with pytest.raises(InputError, match="is damaged"):
        packed.unpack_plan(word)


def test_the_unpacked_size_is_bounded(monkeypatch):
    monkeypatch.setattr(packed, "MAX_FILE_MB", 1)
    with pytest.raises(InputError, match="past the limit of 1 MB"):
        packed.unpack_plan(pack(b" " * (2 << 20)))


def test_a_word_that_unpacks_far_more_than_a_plan_does_is_refused():
    with pytest.raises(InputError, match="over 50 times its size"):
        packed.unpack_plan(pack(b'{"moves": [], "warnings": [' + b'"the same text",' * 1_100_000 + b'""]}'))
