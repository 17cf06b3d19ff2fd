"""The one error handler that every module shares."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Callable
from typing import Any

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from ..._model.errors import EvenkeelError

OBJECTS_BETWEEN_COLLECTIONS = 200_000
_PACKAGES = {
    "cloudpickle": "pygad",
    "jinja2": "jinja2",
    "keystoneauth1": "openstacksdk",
    "kubernetes": "kubernetes",
    "numpy": "numpy",
    "openstack": "openstacksdk",
    "pygad": "pygad",
    "requests": "openstacksdk",
    "yaml": "pyyaml",
}


def run(module: AnsibleModule, work: Callable[[AnsibleModule], dict[str, Any]]) -> None:
    """End the module with what `work` returns; `failed` and `msg` in it fail the task.

    `work` imports whatever needs a library itself, so that a missing one is reported here.
    """
    # A snapshot is up to a million objects that stay to the end, and by default Python would scan them again and again.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # nor need it free them one by one at the end
    try:
        result = work(module)
    except ImportError as error:
        package = _PACKAGES.get((error.name or "").partition(".")[0])
        if package is None:
            raise
        result = {"failed": True, "msg": f"Install it with 'pip install {package}'. {missing_required_lib(package)}"}
    except EvenkeelError as error:
        result = {"failed": True, "msg": str(error)}
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)
