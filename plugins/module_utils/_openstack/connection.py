"""Logging in to a cloud and finding its APIs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from keystoneauth1.adapter import Adapter
from keystoneauth1.exceptions import EndpointNotFound
from openstack.config.cloud_region import CloudRegion

from .._model.errors import CloudError, InputError, suggest
from .._model.snapshot import CloudIdentity
from .api import Api
from .failures import ApiError, NotOffered
from .login import Login
from .secrets import mask, secrets_in
from .settings import resolve
from .transport import Transport, log_to_file

__all__ = ["Api", "ApiError", "Cloud", "NotOffered", "connect"]

# Both date from the Stein release or before.
COMPUTE_VERSION = "2.68"
PLACEMENT_VERSION = "1.30"

# Seconds to connect and to answer, without api_timeout. Logging in is light work; listing a big cloud is not.
LOGIN_TIMEOUT = (5, 15)
REQUEST_TIMEOUT = (10, 120)


@dataclass(frozen=True)
class Cloud:
    compute: Api
    placement: Api
    _identity: CloudIdentity
    _login: Login
    # Looked for only when needed, as a cloud can be used without them. Each may raise CloudError.
    find_glance: Callable[[], Api]
    find_keystone: Callable[[], Api]
    find_neutron: Callable[[], Api]
    find_cinder: Callable[[], Api]

    def identity(self) -> CloudIdentity:
        return self._identity

    def renew_token(self) -> float | None:
        """The seconds for which the token is then valid, or None if that is not known. May raise CloudError.

        Credentials that work only once keep the token that they have, and a token that was passed in keeps its end.
        """
        return self._login.renew()


def connect(options: Mapping[str, Any]) -> Cloud:
    settings = resolve(options)
    secrets = secrets_in([options, settings.config])
    if options.get("sdk_log_path"):
        log_to_file(options["sdk_log_path"], options.get("sdk_log_level") or "INFO", secrets)
    session: Any = settings.get_session()  # typed for one timeout, but hands requests' pair on
    chosen_timeout = session.timeout
    transport = Transport(session, secrets)

    session.timeout = chosen_timeout or LOGIN_TIMEOUT
    login = Login(transport, settings.config["auth"].get("auth_url", "the cloud"))
    login.renew()  # even with a token from the SDK's cache, which would tell an old time
    identity = _identify(settings, transport)
    compute = _discover(settings, transport, "compute", COMPUTE_VERSION, identity.region)
    placement = _discover(settings, transport, "placement", PLACEMENT_VERSION, identity.region)
    session.timeout = chosen_timeout or REQUEST_TIMEOUT
    return Cloud(
        compute,
        placement,
        identity,
        login,
        find_glance=lambda: _discover_optional(settings, transport, "image", "2", identity.region),
        find_keystone=lambda: _discover_optional(settings, transport, "identity", "3", identity.region),
        find_neutron=lambda: _discover_optional(settings, transport, "network", "2.0", identity.region),
        find_cinder=lambda: _discover_optional(settings, transport, "block-storage", "3", identity.region),
    )


def _identify(settings: CloudRegion, transport: Transport) -> CloudIdentity:
    """Keystone's id for the compute service, with the region: unlike a URL, the same for every user and interface."""
    name = None if settings.name in ("", "defaults", "envvars") else settings.name
    service_ids = _compute_service_by_region(settings, transport)
    region = settings.get_region_name("compute") or None
    if region is None and len(service_ids) > 1:
        raise InputError(f"The cloud has several regions. Set region_name to one of: {', '.join(sorted(service_ids))}.")
    region = region or next(iter(service_ids), None)
    if region in service_ids:
        return CloudIdentity(id=f"{service_ids[region]}/{region}", name=name, region=region or None)
    if override := settings.get_endpoint("compute"):
        return CloudIdentity(id=mask(override, ()), name=name, region=region)
    if service_ids:
        raise InputError(f"region_name: there is no compute API in {region!r}. {suggest(str(region), service_ids)}")
    raise CloudError("The catalog lists no compute API. Check that the credentials name a project.")


def _compute_service_by_region(settings: CloudRegion, transport: Transport) -> dict[str, str]:
    plugin: Any = transport.session.auth
    if not hasattr(plugin, "get_access"):  # a plug-in that does without Keystone
        return {}
    catalog = transport.read("read the catalog", lambda: plugin.get_access(transport.session)).service_catalog
    found = catalog.get_endpoints_data(
        service_type=settings.get_service_type("compute"), service_name=settings.get_service_name("compute")
    )
    return {endpoint.region_name or "": endpoint.service_id for endpoints in found.values() for endpoint in endpoints}


def _adapter(settings: CloudRegion, transport: Transport, service: str, major: str, region: str | None) -> Adapter:
    return Adapter(
        transport.session,
        service_type=settings.get_service_type(service),
        service_name=settings.get_service_name(service),
        interface=settings.get_interface(service),
        region_name=settings.get_region_name(service) or region or None,
        endpoint_override=settings.get_endpoint(service),
        min_version=major,
        max_version=f"{major}.latest",
    )


def _discover_optional(
    settings: CloudRegion, transport: Transport, service: str, version: str, region: str | None
) -> Api:
    major = version.partition(".")[0]

    def look_up() -> Any:
        with suppress(EndpointNotFound):
            return _adapter(settings, transport, service, major, region).get_endpoint_data()
        return None

    if (endpoint := transport.read(f"reach the {service} API", look_up)) is None:
        raise NotOffered(
            f"The catalog lists no {service} API. If the cloud has one, check interface and region_name, or set "
            f"{service.replace('-', '_')}_endpoint_override in the cloud's settings."
        )
    # A failed discovery falls back on the bare URL, where every image would seem deleted. Cinder's may name a project.
    url = endpoint.url.rstrip("/")
    is_versioned = re.search(rf"/v{major}[.\d]*(/|$)", urlsplit(url).path)
    return Api(transport, service, url if is_versioned else f"{url}/v{version}", "", version)


def _discover(settings: CloudRegion, transport: Transport, service: str, version: str, region: str | None) -> Api:
    major = version.partition(".")[0]
    adapter = _adapter(settings, transport, service, major, region)
    operation = f"reach the {service} API"
    endpoint: Any = transport.read(operation, adapter.get_endpoint_data)
    if endpoint is None:
        raise InputError(f"This auth_type has no catalog. Set {service}_endpoint_override in the cloud's settings.")
    if not endpoint.max_microversion:
        # Discovery hides failures, so ask directly before calling the service too old.
        transport.read(operation, lambda: transport.send("GET", endpoint.url))
        endpoint = transport.read(operation, adapter.get_endpoint_data)
    newest = ".".join(map(str, endpoint.max_microversion or (major, 0)))
    api = Api(transport, service, endpoint.url.rstrip("/"), version, newest)
    if not api.supports(version):
        raise CloudError(
            f"The {service} API at {mask(api.url, ())} offers microversions up to {newest}, and {version} is needed. "
            "Use OpenStack Stein or later."
        )
    return api
