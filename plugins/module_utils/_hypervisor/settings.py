"""The options that may leave the host, with Nova's defaults."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import Any

from .config_files import Config, flag, word, words
from .errors import Unreadable

_DEFAULT_FILTERS = [
    "ComputeFilter",
    "ComputeCapabilitiesFilter",
    "ImagePropertiesFilter",
    "ServerGroupAntiAffinityFilter",
    "ServerGroupAffinityFilter",
]
_IMAGE_TYPES = {"raw": "flat", **{name: name for name in ("default", "flat", "qcow2", "lvm", "rbd", "ploop")}}
_SCHEDULER: dict[str, Any] = {
    "filter_scheduler.enabled_filters": (words, _DEFAULT_FILTERS),
    "filter_scheduler.max_instances_per_host": (int, 50),
    "scheduler.limit_tenants_to_placement_aggregate": (flag, False),
    "scheduler.placement_aggregate_required_for_tenants": (flag, False),
    "scheduler.enable_isolated_aggregate_filtering": (flag, False),
    "scheduler.query_placement_for_image_type_support": (flag, False),
    "scheduler.image_metadata_prefilter": (flag, False),
}
_COMPUTE: dict[str, Any] = {
    "libvirt.cpu_mode": (word, None),
    "workarounds.skip_cpu_compare_on_dest": (flag, False),
    "default.max_concurrent_live_migrations": (int, 1),
    "libvirt.live_migration_bandwidth": (int, 0),
    "libvirt.live_migration_completion_timeout": (int, 800),
    "libvirt.live_migration_timeout_action": (word, "abort"),
    "libvirt.live_migration_downtime_delay": (int, 75),
    "libvirt.live_migration_permit_post_copy": (flag, False),
    "libvirt.live_migration_permit_auto_converge": (flag, False),
}


def scheduler_settings(config: Config) -> dict[str, Any]:
    return _listed(config, _SCHEDULER)


def compute_settings(config: Config) -> dict[str, Any]:
    models = config.get("libvirt.cpu_models", words, list[str](), "libvirt.cpu_model")
    return {**_listed(config, _COMPUTE), "cpu_models": models}


def _listed(config: Config, options: dict[str, Any]) -> dict[str, Any]:
    return {name.partition(".")[2]: config.get(name, *reading) for name, reading in options.items()}


def storage(config: Config, ceph_file: Path) -> str:
    """A name that is equal on hosts that keep disks in the same way."""
    kind = config.get("libvirt.images_type", _IMAGE_TYPES.__getitem__, "default")
    if kind == "default":
        kind = "qcow2" if config.get("default.use_cow_images", flag, True) else "flat"
    if kind != "rbd":
        return kind
    return f"rbd:{_cluster(ceph_file)}/{config.get('libvirt.images_rbd_pool', word, 'rbd')}"


def _cluster(file: Path) -> str:
    """Ceph's files are not oslo.config's: they indent their keys, and a space in a key is an underscore."""
    try:
        text = file.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise Unreadable(f"Cannot read {file}: {error.strerror}. Set ceph_config.") from None
    if fsid := re.search(r"(?m)^\s*fsid\s*=\s*\"?([0-9a-fA-F-]{36})", text):
        return fsid[1].lower()
    if monitors := re.search(r"(?m)^\s*mon[ _]host\s*=([^#;\n]+)", text):
        addresses = " ".join(sorted(re.findall(r"[\w.:-]+", monitors[1])))
        return "monitors-" + hashlib.sha256(addresses.encode()).hexdigest()[:12]
    raise Unreadable(f"{file} has no fsid and no mon_host, so the Ceph cluster is not known. Add the fsid.")
