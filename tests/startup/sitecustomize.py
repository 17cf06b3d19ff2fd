"""Lets the tests' modules share compiled code. Each would compile its whole zip file again, for a third of its time."""

import _imp
import hashlib
import marshal
import os
import sys
import zipimport
from pathlib import Path

_compile = getattr(zipimport, "_compile_source", None)


def _compile_once(path, source):
    cached = Path(
        os.environ["EVENKEEL_TEST_CACHE"], f"{sys.implementation.cache_tag}-{hashlib.sha256(source).hexdigest()}"
    )
    if not cached.exists():
        draft = cached.with_suffix(f".{os.getpid()}")
        draft.write_bytes(marshal.dumps(_compile(path, source)))
        draft.replace(cached)
    code = marshal.loads(cached.read_bytes())
    _imp._fix_co_filename(code, path)
    return code


if _compile and os.access(os.environ.get("EVENKEEL_TEST_CACHE", ""), os.W_OK):
    zipimport._compile_source = _compile_once
