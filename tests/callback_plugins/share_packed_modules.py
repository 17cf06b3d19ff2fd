"""An Ansible callback that lets the tests' runs share their packed modules, which take a second each to pack."""

import hashlib
import os
import sys
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "share_packed_modules"

    def v2_playbook_on_start(self, playbook: Any) -> None:
        sources = f"{sys.executable} {constants.COLLECTIONS_PATHS if 'ANSIBLE_COLLECTIONS_PATH' in os.environ else ''}"
        shared = Path(os.environ["EVENKEEL_TEST_CACHE"], hashlib.sha256(sources.encode()).hexdigest())
        shared.mkdir(exist_ok=True)
        if not (own := Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")).exists():
            own.symlink_to(shared)
