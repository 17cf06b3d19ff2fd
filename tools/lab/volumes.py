"""Giving described servers their volumes, through the real Cinder."""

from .admin import Admin
from .client import Client, Json
from .description import Server, Volume
from .settings import LabError
from .waiting import wait_for

ENCRYPTED_TYPE = "luks"
_ENCRYPTION = {"provider": "luks", "cipher": "aes-xts-plain64", "key_size": 256, "control_location": "front-end"}


def for_boot(admin: Admin, server: Server, image_id: str) -> Json:
    """The server's image and volumes, as part of the request that boots it."""
    if not server.volumes:
        return {"imageRef": image_id}
    disks = [
        {"uuid": _create(admin, server, volume, image_id), "source_type": "volume", "destination_type": "volume"}
        | ({"boot_index": 0} if volume.boot else {})
        for volume in server.volumes
    ]
    if any(volume.boot for volume in server.volumes):
        return {"block_device_mapping_v2": disks}
    root = {"uuid": image_id, "source_type": "image", "destination_type": "local", "boot_index": 0}
    return {"imageRef": image_id, "block_device_mapping_v2": [root, *disks]}


def delete_all(admin: Admin) -> None:
    def are_gone() -> bool:
        found = admin.cinder.get("/volumes/detail", all_tenants=1)["volumes"]
        for volume in found:
            if volume["status"] != "deleting":
                admin.cinder.post(f"/volumes/{volume['id']}/action", {"os-force_delete": {}})
        return not found

    wait_for(are_gone, "volumes to be deleted")


def _create(admin: Admin, server: Server, volume: Volume, image_id: str) -> str:
    cinder = admin.client_in("cinder", server.project)
    fields: Json = {"name": server.name, "size": volume.size_gb}
    if volume.encrypted:
        fields["volume_type"] = _encrypted_type(admin.cinder)
    elif volume.boot:
        fields["imageRef"] = image_id
    volume_id = str(cinder.post("/volumes", {"volume": fields})["volume"]["id"])
    _await_available(cinder, server, volume_id)
    if volume.encrypted and volume.boot:  # Cinder needs qemu-img to make this one from an image
        cinder.post(f"/volumes/{volume_id}/action", {"os-set_bootable": {"bootable": True}})
        cinder.post(f"/volumes/{volume_id}/action", {"os-set_image_metadata": {"metadata": dict(server.image)}})
    return volume_id


def _encrypted_type(cinder: Client) -> str:
    if ENCRYPTED_TYPE not in [each["name"] for each in cinder.get("/types")["volume_types"]]:
        type_id = cinder.post("/types", {"volume_type": {"name": ENCRYPTED_TYPE}})["volume_type"]["id"]
        cinder.post(f"/types/{type_id}/encryption", {"encryption": _ENCRYPTION})
    return ENCRYPTED_TYPE


def _await_available(cinder: Client, server: Server, volume_id: str) -> None:
    def is_available() -> bool:
        status = cinder.get(f"/volumes/{volume_id}")["volume"]["status"]
        if status == "error":
            raise LabError(f"Cinder could not create a volume of {server.name}; see cinder.log.")
        return bool(status == "available")

    wait_for(is_available, f"a volume of {server.name}")
