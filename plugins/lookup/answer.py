# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# ruff: noqa: E402

from __future__ import annotations

DOCUMENTATION = r"""
name: answer
short_description: Read a variable as it was typed into an AWX survey
version_added: 0.1.0
description:
  - AWX passes answers in a file of extra variables, each tagged C(!unsafe). From 2.19, ansible-core ignores the quotes
    after that tag, so that the text C(010) becomes the number 8 and C(no) becomes false.
  - This lookup takes such a value's text from that file again. Any other variable keeps its value.
author:
  - The Evenkeel maintainers
options:
  _terms:
    description: The names of variables.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Show the zones that were asked for
  ansible.builtin.debug:
    msg: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_zones') }}"
"""

RETURN = r"""
_raw:
  description:
    - For each variable, a list, a mapping or text. The text is empty if the variable is null or not set.
    - A number or a flag becomes text, so that C(0) cannot pass for no answer.
  type: list
  elements: raw
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from ansible import context
from ansible.plugins.loader import lookup_loader
from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        lookup = lookup_loader.get("ansible.builtin.vars", loader=self._loader, templar=self._templar)
        return [as_answered(name, lookup.run([name], variables)[0]) if name in variables else "" for name in terms]


def as_answered(name: str, value: Any) -> Any:
    if not isinstance(value, str):
        value = _as_typed(value, _written(name))
    return "" if value is None else value if isinstance(value, str | list | Mapping) else str(value)


def _written(name: str) -> yaml.Node | None:
    """In the last file of extra variables that has it."""
    files = (Path(each[1:]).expanduser() for each in context.CLIARGS.get("extra_vars", ()) if each.startswith("@"))
    found = None
    for file in filter(Path.is_file, files):
        if b"!unsafe" in (content := file.read_bytes()) and isinstance(top := yaml.compose(content), yaml.MappingNode):
            found = next((node for key, node in top.value if key.value == name), found)
    return found


def _as_typed(value: Any, node: yaml.Node | None) -> Any:
    """A value that does not fit the node came from a later --extra-vars, and is kept."""
    if isinstance(node, yaml.SequenceNode) and isinstance(value, list) and len(value) == len(node.value):
        return list(map(_as_typed, value, node.value))
    if isinstance(node, yaml.MappingNode) and isinstance(value, Mapping) and len(value) == len(node.value):
        pairs = zip(value.items(), node.value, strict=True)
        return {_as_typed(key, written[0]): _as_typed(item, written[1]) for (key, item), written in pairs}
    if isinstance(node, yaml.ScalarNode) and node.tag == "!unsafe" and not isinstance(value, str):
        with suppress(yaml.YAMLError):
            return node.value if yaml.safe_load(node.value) == value else value
    return value
