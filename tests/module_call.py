"""Calls a module in this process, with Ansible's real option handling and none of a playbook's start-up."""

import contextlib
import importlib
import io
import json
from unittest import mock

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.testing import patch_module_args


def call(name, *, check_mode=False, **options):
    module = importlib.import_module(f"ansible_collections.evenkeel.cloud.plugins.modules.{name}")
    arguments = json.loads(json.dumps(options, default=str))  # paths become text
    with (
        patch_module_args({**arguments, "_ansible_check_mode": check_mode}),
        mock.patch.object(AnsibleModule, "log"),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.suppress(SystemExit),
    ):
        module.main()
    return json.loads(printed.getvalue())
