"""Options that several modules read alike."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._model.errors import InputError
from ..._model.policy import Policy

INVENTORY_OPTIONS = {"_inventory_groups": {"type": "str"}}
# Only the action plugin sets this, so it is not documented. no_log keeps 30 kB out of every log.
REPORT_OPTIONS = {"_report_files": {"type": "str", "no_log": True}}


def names_in(given: Iterable[str] | None) -> list[str]:
    """Ansible cuts text at its commas, but leaves the spaces, and the brackets and quotes of a list typed as text."""
    return [name for each in given or () for part in re.split(r"[,\r\n]", each) if (name := part.strip(" \t[]'\""))]


def hosts_in(given: Iterable[str] | None) -> list[str]:
    """Unlike a zone's name, a host's holds no space. A pattern keeps its brackets, and the commas in its braces."""
    text = ",".join(given or ()).strip()
    if re.fullmatch(r"""\[(\s*['"].*|[^][]*)\]""", text, re.DOTALL):
        text = text[1:-1]
    return re.findall(r"""(?:\{[\d,]*\}|[^\s,'"])+""", text)


def inventory_groups(params: dict[str, Any]) -> dict[str, list[str]]:
    """As the action plugin sent them. They are taken out, or Ansible would send them back."""
    return dict(json.loads(params.pop("_inventory_groups", None) or "{}"))


def report_files(params: Mapping[str, Any], module: str) -> dict[str, str]:
    """The text of the templates, styles and scripts, as the action plugin sent it."""
    if not params["_report_files"]:
        raise InputError(
            "This format needs files that the module's action plugin sends, and they did not arrive. "
            f"Run the module as a task named evenkeel.cloud.{module}."
        )
    return dict(json.loads(params["_report_files"]))


def with_zones(policy: Policy, given: list[str] | None) -> Policy:
    if zones := names_in(given):
        return replace(policy, scope=replace(policy.scope, zones=tuple(zones)))
    if (typed := ",".join(given or ()).strip()) not in ("", "[]"):
        raise InputError(f"zones: {typed!r} names no zone. Name one, or leave it empty for the policy's scope.")
    return policy


def seconds_in(params: Mapping[str, Any], option: str) -> float:
    if not 0 <= (seconds := params[option]) < math.inf:
        raise InputError(f"{option}: expected a number of seconds from 0 up, found {seconds}.")
    return float(seconds)


def refuse_overwriting(params: Mapping[str, Any], dest: str, *others: str) -> None:
    """`dest` and `others` are options that name files."""
    for other in others:
        if params[dest] and params[other] and Path(params[dest]).resolve() == Path(params[other]).resolve():
            raise InputError(f"{params[dest]}: {dest} would overwrite {other}. Name another file.")
