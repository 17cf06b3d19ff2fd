"""The stand-in storage: a Cinder driver that agrees to everything, and keeps no data."""

from typing import Any

from cinder.volume.driver import BaseVD


class StandInStorage(BaseVD):
    def _do_nothing(self, *args: Any, **kwargs: Any) -> None:
        pass

    check_for_setup_error = create_volume = delete_volume = _do_nothing
    create_export = ensure_export = remove_export = terminate_connection = _do_nothing

    def clone_image(self, *args: Any, **kwargs: Any) -> tuple[None, bool]:
        """Or Cinder would download the image and run qemu-img on it."""
        return None, True

    def initialize_connection(self, volume: Any, connector: Any, **kwargs: Any) -> dict[str, Any]:
        return {"driver_volume_type": "fake", "data": {}}

    def _update_volume_stats(self) -> None:
        self._stats = {
            "volume_backend_name": "stand_in",
            "vendor_name": "none",
            "driver_version": "0",
            "storage_protocol": "fake",
            "total_capacity_gb": 1_000_000,
            "free_capacity_gb": 1_000_000,
            "reserved_percentage": 0,
            "multiattach": True,
        }
