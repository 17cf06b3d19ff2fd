"""The connection options, which match those of openstack.cloud, and the masking of their secrets."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.validation import check_type_dict

from ..._model.errors import InputError
from ..._openstack.secrets import leaves, secrets_in

CONNECTION_OPTIONS: dict[str, dict[str, Any]] = {
    # Masked whole at first, since Ansible logs and validates the arguments before any code of ours runs.
    "cloud": {"type": "raw", "no_log": True},
    "auth": {"type": "dict", "no_log": True},
    "auth_type": {"type": "str"},
    "region_name": {"type": "str"},
    "interface": {"type": "str", "choices": ["admin", "internal", "public"], "aliases": ["endpoint_type"]},
    "validate_certs": {"type": "bool", "aliases": ["verify"]},
    "ca_cert": {"type": "path", "aliases": ["cacert"]},
    "client_cert": {"type": "path", "aliases": ["cert"]},
    "client_key": {"type": "path", "aliases": ["key"], "no_log": False},
    "api_timeout": {"type": "float"},
    "sdk_log_path": {"type": "path"},
    "sdk_log_level": {"type": "str", "choices": ["INFO", "DEBUG"], "default": "INFO"},
}


def connection_options(module: AnsibleModule, other_secrets: Iterable[str] = ()) -> dict[str, Any]:
    """Take the options out of the module's parameters, and from here on mask only their secrets.

    Ansible masks its no_log values anywhere in a result, so the user `admin` would garble the server `admin-1`.
    `other_secrets` stay masked even if they equal such a name.
    """
    given = {name: module.params.pop(name, None) for name in CONNECTION_OPTIONS}
    options = {name: value for name, value in given.items() if value not in (None, "")}
    if "cloud" in options:
        options["cloud"] = _name_or_settings(options["cloud"])
    if options.get("api_timeout", 1) <= 0:
        raise InputError("api_timeout: expected a number of seconds above 0.")
    module.no_log_values.difference_update(value for _, value in leaves([given["cloud"], given["auth"]]))
    module.no_log_values.update(secrets_in(options), other_secrets)
    return options


def _name_or_settings(cloud: object) -> str | dict[str, Any]:
    if isinstance(cloud, str | int) and not str(cloud).lstrip().startswith("{"):
        return str(cloud)
    try:
        return dict(check_type_dict(cloud))  # a template can turn a mapping into its text
    except (TypeError, ValueError):
        raise InputError("cloud: expected the name of a cloud in clouds.yaml, or a mapping of its settings.") from None
