"""The image properties that scheduling can consult, from Nova's copy and from Glance."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from urllib.parse import quote

from .._model.errors import CloudError
from .._model.scheduling import Image
from .connection import Api, ApiError
from .fingerprints import fingerprint
from .paging import Json
from .parallel import read_each

_PRESENT_NAMES = {
    "architecture": "hw_architecture",
    "auto_disk_config": "hw_auto_disk_config",
    "bittorrent": "img_bittorrent",
    "cache_in_nova": "img_cache_in_nova",
    "hypervisor_type": "img_hv_type",
    "hypervisor_version_requires": "img_hv_requested_version",
    "ipxe_boot": "hw_ipxe_boot",
    "owner_id": "img_owner_id",
    "vm_mode": "hw_vm_mode",
    "vmware_disktype": "hw_disk_type",
    "vmware_image_version": "img_version",
    "vmware_linked_clone": "img_linked_clone",
    "vmware_ostype": "os_distro",
    "xenapi_device_id": "hw_device_id",
    "xenapi_image_compression_level": "img_compression_level",
    "xenapi_skip_agent_inject_files_at_boot": "os_skip_agent_inject_files_at_boot",
    "xenapi_skip_agent_inject_ssh": "os_skip_agent_inject_ssh",
    "xenapi_use_agent": "img_use_agent",
}
# An aggregate can isolate by any of Nova's standard properties. Those that hold keys, signatures, kernel command
# lines or device mappings are left out all the same, and so are Glance's own os_hash_*, os_hidden and os_glance_*.
_CONSULTED = re.compile(
    r"hw_(?!.*secret)[\w.]+"
    r"|img_(bittorrent|cache_in_nova|compression_level|config_drive|hide_hypervisor_id|hv_requested_version|hv_type"
    r"|linked_clone|owner_id|use_agent|version)"
    r"|os_(admin_user|distro|require_quiesce|secure_boot|skip_agent_inject_(files_at_boot|ssh)|type)"
    r"|disk_format"
)
_MAX_VALUE_LENGTH = 255  # Nova keeps no more


def consulted(properties: Mapping[str, object]) -> dict[str, str]:
    given = {key: str(value)[:_MAX_VALUE_LENGTH] for key, value in properties.items() if value is not None}
    named = {_PRESENT_NAMES[key]: value for key, value in given.items() if key in _PRESENT_NAMES}
    if adapter := given.get("vmware_adaptertype"):
        named |= {"hw_disk_bus": "ide"} if adapter == "ide" else {"hw_disk_bus": "scsi", "hw_scsi_model": adapter}
    return {
        key: value
        for key, value in sorted((named | given).items())
        if _CONSULTED.fullmatch(key) or (key.startswith("trait:") and value == "required")
    }


def image_with(properties: Mapping[str, str], *, partial: bool = False) -> Image:
    return Image(id=fingerprint([properties, partial]), properties=properties, partial=partial)


class Images:
    """Asks Glance at most once for each image, and no more once it has failed."""

    def __init__(self, find_glance: Callable[[], Api]) -> None:
        self._find_glance = find_glance
        self._glance: Api | None = None
        self._in_glance: dict[str, dict[str, str] | None] = {}
        self.failure: str | None = None

    def fetch(self, image_ids: Iterable[str]) -> None:
        wanted = sorted(set(image_ids) - self._in_glance.keys())
        if wanted and not self.failure:
            try:
                self._glance = self._glance or self._find_glance()
            except CloudError as error:
                self.failure = str(error)
        self._in_glance |= read_each(self._read, wanted)

    def describe(self, image_id: str, in_nova: Mapping[str, str] | None) -> Image | None:
        """Nova's copy dates from the build, which is what counts, but it shows neither traits nor the disk format."""
        in_glance = self._in_glance[image_id]
        if in_nova is None:
            properties = in_glance
        else:
            hidden = {key: value for key, value in (in_glance or {}).items() if key.startswith(("trait:", "disk_"))}
            properties = dict(sorted({**hidden, **in_nova}.items()))
        return None if properties is None else image_with(properties, partial=in_glance is None)

    def _read(self, image_id: str) -> dict[str, str] | None:
        if self._glance is None or self.failure:
            return None
        try:
            record: Json = self._glance.get(f"/images/{quote(image_id, safe='')}")
        except ApiError as error:
            if error.status not in (403, 404):
                self.failure = str(error)
            return None
        if "disk_format" not in record:  # such as a list of versions, which must not pass for a plain image
            self.failure = f"{self._glance.url} did not answer with an image. Check the image API's endpoint."
            return None
        return consulted(record)
