"""Snapshots, policies, plans and results on their way into and out of a module."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ansible.module_utils.basic import AnsibleModule

from .._model.errors import InputError
from .._model.files import read_file

Document = TypeVar("Document")


def load_document(module: AnsibleModule, option: str, read: Callable[[object, str], Document]) -> Document:
    """Read what was given inline as `option`, or in the file that `option`_file names."""
    if (path := module.params.get(f"{option}_file")) is not None:
        return read(read_file(path), path)
    inline = module.params.get(option)
    module.params[option] = None  # or Ansible would send a whole cloud back as the invocation
    return read(inline, option)


def check_destination(path: str) -> None:
    """Refuse a path that cannot be written, before any long or lasting work."""
    folder = Path(path).absolute().parent
    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder. Name a file.")
    if Path(path).exists() and not Path(path).is_file():  # root would replace /dev/null itself
        raise InputError(f"{path}: is a device or a pipe, which saving would replace. Name a plain file.")
    if not folder.is_dir():
        raise InputError(f"{path}: the folder {folder} does not exist. Create it first.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{path}: the folder {folder} is not writable. Choose another.")


def save_document(module: AnsibleModule, path: str, data: Any) -> bool:
    return save_text(module, path, _as_json(data))


def save_text(module: AnsibleModule, path: str, text: str) -> bool:
    """Replace the file in one step, except in check mode. Returns whether its content differs."""
    check_destination(path)
    content, file = text.encode(errors="replace"), Path(path).resolve()
    try:
        if file.is_file() and file.read_bytes() == content:
            return False
        if not module.check_mode:
            with tempfile.TemporaryDirectory(dir=file.parent, prefix=".evenkeel-") as folder:
                draft = Path(folder, file.name)
                draft.write_bytes(content)
                module.atomic_move(str(draft), str(file))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Choose another path.") from None
    return True


def _as_json(document: dict[str, Any]) -> str:
    """One line for each host, server or move: easy to grep and to diff, and quick to write."""

    def text(value: Any) -> str:
        if not isinstance(value, list) or not value:
            return json.dumps(value)
        return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"

    return "{\n" + ",\n".join(f" {json.dumps(key)}: {text(value)}" for key, value in document.items()) + "\n}\n"
