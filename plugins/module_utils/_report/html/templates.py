"""Fills a template, as a page that loads nothing and runs only its own scripts."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..formatting import printable


def filled_in(template: str, files: Mapping[str, str], scripts: Sequence[str], **values: object) -> str:
    import jinja2

    style, script = _joined(files["style.css"]), _joined(*(files[each] for each in scripts))
    environment = jinja2.Environment(
        loader=jinja2.DictLoader(files),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = visible
    security = (
        f"default-src 'none'; style-src {_hashed(style)}; script-src {_hashed(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    return environment.get_template(template).render(security=security, style=style, script=script, **values)


def _joined(*sources: str) -> str:
    """Without the comment that opens each file, which is for whoever edits it."""
    return "".join(re.sub(r"(?s)\A/\*.*?\*/", "", each) for each in sources)


def _hashed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def visible(value: Any) -> Any:
    """No name may reverse the text around it, or hold what UTF-8 cannot encode."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {key: visible(each) for key, each in value.items()}
    return [visible(each) for each in value] if isinstance(value, list) else value
