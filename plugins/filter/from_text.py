# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: from_text
short_description: Read a policy that was given as text
version_added: 0.1.0
description:
  - Reads YAML or JSON as Evenkeel reads a file. Unlike P(ansible.builtin.from_yaml#filter), it refuses a repeated key,
    and a host named V(010) or V(no) keeps its name.
  - Anything but text is returned as it is.
author:
  - The Evenkeel maintainers
positional: name
options:
  _input:
    description: The text, such as the answer to an AWX survey.
    type: raw
    required: true
  name:
    description: What an error calls the text.
    type: str
    default: text
"""

EXAMPLES = r"""
- name: Plan under the policy of a survey
  evenkeel.cloud.migration_plan:
    snapshot_file: snapshot.json
    policy: "{{ answer | evenkeel.cloud.from_text('answer') }}"
"""

RETURN = r"""
_value:
  description: The data, with YAML's numbers left as text. An empty mapping for blank text.
  type: raw
"""

import tempfile
from collections.abc import Callable

from ..module_utils._model.errors import InputError
from ..module_utils._model.files import read_file


def from_text(given: object, name: str = "text") -> object:
    if not isinstance(given, str):
        return given
    with tempfile.NamedTemporaryFile() as file:
        file.write(given.encode(errors="replace"))
        file.flush()
        try:
            data = read_file(file.name) or {}
        except InputError as error:
            raise InputError(str(error).replace(file.name, name)) from None
    if not isinstance(data, dict):
        raise InputError(f"{name}: expected keys with values, such as 'max_moves: 10'.")
    return data


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"from_text": from_text}
