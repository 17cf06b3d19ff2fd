"""Calls a module in this process, with Ansible's real option handling and none of a playbook's start-up."""

import contextlib
import importlib
import io
import json
from unittest import mock

from ansible.module_utils import basic


def call(name, *, check_mode=False, **options):
    module = importlib.import_module(f"ansible_collections.evenkeel.cloud.plugins.modules.{name}")
    arguments = json.dumps({"ANSIBLE_MODULE_ARGS": {**options, "_ansible_check_mode": check_mode}}, default=str)
    with (
        mock.patch.multiple(basic, _ANSIBLE_ARGS=arguments.encode(), _ANSIBLE_PROFILE="legacy", create=True),
        mock.patch.object(basic.AnsibleModule, "log"),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.suppress(SystemExit),
    ):
        module.main()
    return json.loads(printed.getvalue())
