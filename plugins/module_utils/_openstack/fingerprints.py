"""Ids for things that the cloud gives none."""

from __future__ import annotations

import hashlib
import json


def fingerprint(content: object) -> str:
    """The same for equal content, in any run."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
