"""A plan as one word: JSON, gzipped, in base64. It is small, and no template engine finds anything in it."""

from __future__ import annotations

import base64
import gzip
import io
import json
import zlib

from .errors import InputError
from .files import MAX_FILE_MB
from .plan import Plan, read_plan
from .records import to_data


def pack_plan(plan: Plan) -> str:
    text = json.dumps(to_data(plan), separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


def unpack_plan(packed: str, origin: str = "packed_plan") -> Plan:
    try:
        compressed = base64.b64decode("".join(packed.split()), validate=True)  # a pasted copy may be wrapped
        with gzip.GzipFile(fileobj=io.BytesIO(compressed)) as file:
            content = file.read((MAX_FILE_MB << 20) + 1)
        if len(content) > MAX_FILE_MB << 20:
            raise InputError(f"{origin}: unpacks past the limit of {MAX_FILE_MB} MB. Split the work by region or zone.")
        data = json.loads(content)
    except (EOFError, OSError, RecursionError, ValueError, zlib.error):
        raise InputError(
            f"{origin}: is damaged, or is not a packed plan. Pass the whole artifact, or plan again."
        ) from None
    return read_plan(data, origin)
