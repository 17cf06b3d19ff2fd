"""The `load` option of placement_facts, and the masking of its secrets."""

from __future__ import annotations

import re
from typing import Any, get_args

from ansible.module_utils.basic import AnsibleModule

from ..._metrics.options import Figure, LoadOptions, Preset, Source, read_options

LOAD_OPTIONS: dict[str, dict[str, Any]] = {
    "load": {
        "type": "dict",
        "options": {
            "source": {"type": "str", "required": True, "choices": list(get_args(Source))},
            "url": {"type": "str"},
            "username": {"type": "str"},
            "password": {"type": "str", "no_log": True},
            "bearer_token": {"type": "str", "no_log": True},
            "validate_certs": {"type": "bool", "default": LoadOptions.validate_certs},
            "ca_cert": {"type": "path"},
            "client_cert": {"type": "path"},
            "client_key": {"type": "path", "no_log": False},
            "timeout_seconds": {"type": "float", "default": LoadOptions.timeout_seconds},
            "preset": {"type": "str", "choices": list(get_args(Preset))},
            "queries": {"type": "dict", "options": {figure: {"type": "str"} for figure in get_args(Figure)}},
            "labels": {"type": "dict"},
            "server_label": {"type": "str"},
            "host_label": {"type": "str"},
            "window_minutes": {"type": "float", "default": LoadOptions.window_minutes},
            "percentile": {"type": "float"},
            "rate_minutes": {"type": "float"},
            "recent_minutes": {"type": "int", "default": LoadOptions.recent_minutes},
            "max_age_minutes": {"type": "float", "default": LoadOptions.max_age_minutes},
            "interval_seconds": {"type": "float", "default": LoadOptions.interval_seconds},
            "file": {"type": "path"},
            "file_max_age_hours": {"type": "float", "default": LoadOptions.file_max_age_hours},
            "traffic_file": {"type": "path"},
            "traffic_query": {"type": "str"},
        },
    }
}


def load_options(module: AnsibleModule) -> LoadOptions | None:
    if (given := module.params["load"]) is None:
        return None
    # Secrets in the wrong place are refused, but Ansible sends the options back with the error.
    module.no_log_values.update(re.findall(r"^(?:\w+://)?(.+)@", given["url"] or ""))
    if "-----BEGIN" in (given["client_key"] or ""):
        module.no_log_values.add(given["client_key"])
    return read_options(given)
