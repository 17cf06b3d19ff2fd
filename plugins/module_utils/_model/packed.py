"""A plan as one word: JSON, gzipped, in base64. It is small, and no template engine finds anything in it."""

from __future__ import annotations

import base64
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator

from .errors import InputError
from .plan import Plan, read_plan
from .reading.files import MAX_FILE_MB
from .reading.json_size import PIECE_LENGTH, SPLIT_THE_WORK, JsonSize
from .reading.records import to_data

# Lower than a file's, since a small word can hold all this. A plan of MAX_MOVES has 16 million and 1 million.
MAX_VALUES = 20_000_000
MAX_CONTAINERS = 2_000_000
# A plan's ids are random, so it packs some 10 times. What packs far better is made to exhaust the memory.
MAX_RATIO = 50
ANY_RATIO_MB = 16

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def pack_plan(plan: Plan) -> str:
    text = json.dumps(to_data(plan), separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


def unpack_plan(packed: str, origin: str = "packed_plan") -> Plan:
    try:
        compressed = base64.b64decode("".join(packed.split()), validate=True)  # a pasted copy may be wrapped
        data = json.loads("".join(_pieces(compressed, origin)))
    except (EOFError, OSError, RecursionError, ValueError, zlib.error):
        raise InputError(
            f"{origin}: is damaged, or is not a packed plan. Pass the whole artifact, or plan again."
        ) from None
    return read_plan(data, origin)


def _pieces(compressed: bytes, origin: str) -> Iterator[str]:
    size, length = JsonSize(origin, MAX_VALUES, MAX_CONTAINERS), 0
    with gzip.open(io.BytesIO(compressed), "rt", encoding="utf-8-sig") as file:
        while piece := file.read(PIECE_LENGTH):
            if not piece.isascii():  # with one emoji in it, Python keeps a whole text at four bytes a character
                piece = _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], piece)
            if (length := length + len(piece)) > MAX_FILE_MB << 20:
                raise InputError(f"{origin}: unpacks past the limit of {MAX_FILE_MB} MB. {SPLIT_THE_WORK}")
            if length > max(ANY_RATIO_MB << 20, MAX_RATIO * len(compressed)):
                raise InputError(f"{origin}: unpacks to over {MAX_RATIO} times its size, as no plan does. Plan again.")
            size.add(piece)
            yield piece
