"""An endpoint beside Nova's API that swaps the hosts' hardware, and has Nova take note at once."""

from collections.abc import Mapping
from typing import Any

from nova.compute.resource_tracker import ResourceTracker
from nova.context import get_admin_context
from werkzeug.wrappers import Request, Response

from ..hardware import PATH, Hardware


def serve_beside(api: Any, managers: Mapping[str, Any]) -> Any:
    _let_each_host_report_its_address()

    def answer(request: Request) -> Any:
        if request.path != f"/v2.1{PATH}":
            return api
        for host, manager in managers.items():
            _refit(manager, Hardware(**request.json.get(host, {})))
        return Response(status=204)

    return Request.application(answer)


def _refit(manager: Any, hardware: Hardware) -> None:
    if hardware != manager.driver.hardware:
        manager.driver.hardware = hardware
        manager.reportclient.clear_provider_cache()
        # The periodic task would only log a failure.
        manager.rt.update_available_resource(get_admin_context(), manager.driver.get_available_nodes()[0])


def _let_each_host_report_its_address() -> None:
    """Nova reports the option my_ip, which all the hosts of one process share."""
    update = ResourceTracker._update_available_resource

    def with_own_address(tracker: Any, context: Any, resources: dict[str, Any], **options: Any) -> None:
        update(tracker, context, {**resources, "host_ip": tracker.driver.get_host_ip_addr()}, **options)

    ResourceTracker._update_available_resource = with_own_address
