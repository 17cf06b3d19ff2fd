"""A policy on its way into a module."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..._model.policy import Policy
from ..._policy.reading import read_policy
from .documents import load_document


def load_policy(module: AnsibleModule, read: Callable[[object, str], Policy] = read_policy) -> Policy:
    """A plug-in's path starts from the policy file's folder, wherever the module runs."""
    policy, file = load_document(module, "policy", read), module.params["policy_file"]
    folder = Path(file).absolute().parent if file else Path.cwd()
    plugins = (replace(each, file=str(folder / Path(each.file).expanduser())) for each in policy.plugins)
    return replace(policy, plugins=tuple(plugins))
