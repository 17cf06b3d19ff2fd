"""Snapshots, policies, plans and results on their way into and out of a module."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.validation import check_type_dict

from ..._model.errors import InputError
from ..._model.reading.files import read_file, read_text

Document = TypeVar("Document")

_FILE_OPTIONS = ("mode", "owner", "group", "seuser", "serole", "setype", "selevel", "attributes")
_CANNOT_REPLACE = (errno.EACCES, errno.EBUSY, errno.EPERM, errno.EROFS, errno.EXDEV)  # as for a file that is mounted

_HEADING = ("format", "taken_at", "cloud", "compute_api_version")


def load_document(module: AnsibleModule, option: str, read: Callable[[object, str], Document]) -> Document:
    """Read what was given as `option`, as data or as JSON or YAML text, or in the file that `option`_file names."""
    if path := module.params.get(f"{option}_file"):
        return read(read_file(path), path)
    inline = module.params.get(option)
    module.params[option] = None  # or Ansible would send a whole cloud back as the invocation
    return read(_from_text(inline, option) if isinstance(inline, str) else inline, option)


def _from_text(text: str, option: str) -> object:
    if re.match(r"\s*\w+=", text):  # Ansible's own shorthand for a mapping
        with contextlib.suppress(TypeError, ValueError):
            return check_type_dict(text)
    data = read_text(text.removeprefix("\ufeff"), option)
    if isinstance(data, str):
        raise InputError(f"{option}: expected a mapping, or JSON or YAML text. Give a file's path as {option}_file.")
    return data


def check_destination(path: str, unsafe_writes: bool = False) -> None:
    """Refuse a path that cannot be written, before any long or lasting work."""
    folder = Path(path).absolute().parent
    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder. Name a file.")
    if Path(path).exists() and not Path(path).is_file():  # root would replace /dev/null itself
        raise InputError(f"{path}: is a device or a pipe, which saving would replace. Name a plain file.")
    if not folder.is_dir():
        raise InputError(f"{path}: the folder {folder} does not exist. Create it first.")
    if not os.access(folder, os.W_OK) and not (unsafe_writes and os.access(path, os.W_OK)):
        raise InputError(f"{path}: the folder {folder} is not writable. Choose another folder.")


def save_document(module: AnsibleModule, path: str, data: Any) -> bool:
    return save_text(module, path, _as_json(data))


def save_text(module: AnsibleModule, path: str, text: str) -> bool:
    """Replace the file in one step, except in check mode. Returns whether its content or its file options differ."""
    unsafe_writes = bool(module.params.get("unsafe_writes"))
    check_destination(path, unsafe_writes)
    content, file = text.encode(errors="replace"), Path(path).resolve()
    try:
        if file.is_file() and file.read_bytes() == content:
            return apply_file_options(module, path)
        if module.check_mode:
            return True
        try:
            _replace(module, file, content)
        except OSError as error:
            if not (unsafe_writes and file.is_file() and error.errno in _CANNOT_REPLACE):
                raise
            apply_file_options(module, path)
            file.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Choose another path.") from None
    apply_file_options(module, path)
    return True


def snapshot_summary(snapshot: dict[str, Any], file: str) -> dict[str, Any]:
    """The fact that stands for a snapshot that was saved in a file."""
    heading = {key: value for key, value in snapshot.items() if key in _HEADING}
    counts = {key: len(snapshot[key]) for key in ("hosts", "servers", "server_groups")}
    return {**heading, "file": str(Path(file).absolute()), "counts": counts}


def apply_file_options(module: AnsibleModule, path: str) -> bool:
    """Give a file the mode, owner and so on that the task asks for, if any. Returns whether it had others."""
    file = Path(path).resolve()
    return file.is_file() and _set_options(module, file, module.params)


def _set_options(module: AnsibleModule, file: Path, params: dict[str, Any]) -> bool:
    if all(params.get(option) is None for option in _FILE_OPTIONS):
        return False
    options = module.load_file_common_arguments(params, path=str(file)) | {"path": str(file)}
    return bool(module.set_fs_attributes_if_different(options, False, expand=False))


def _replace(module: AnsibleModule, file: Path, content: bytes) -> None:
    """The draft gets its permissions in a private folder. atomic_move would show it with the default ones first."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".evenkeel-") as folder:
        draft = Path(folder, file.name)
        draft.touch()
        if file.exists():
            with contextlib.suppress(PermissionError):
                os.chown(draft, -1, file.stat().st_gid)
                os.chown(draft, file.stat().st_uid, -1)
        with draft.open("wb") as stream:
            if file.exists():
                shutil.copystat(file, draft)
            stream.write(content)
        if module.selinux_enabled():
            label = module.selinux_context if file.exists() else module.selinux_default_context
            module.set_context_if_different(str(draft), label(str(file)), False)
        _set_options(module, draft, module.params | {"attributes": None})  # +i would forbid the renaming
        draft.replace(file)


def _as_json(document: dict[str, Any]) -> str:
    """One line for each host, server or move: easy to grep and to diff, and quick to write."""

    def text(value: Any) -> str:
        if not isinstance(value, list) or not value:
            return json.dumps(value)
        return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"

    return "{\n" + ",\n".join(f" {json.dumps(key)}: {text(value)}" for key, value in document.items()) + "\n}\n"
