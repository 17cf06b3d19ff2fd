"""From a module's connection options, clouds.yaml and OS_* variables to one cloud's settings."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import yaml
from keystoneauth1 import exceptions as keystone_errors
from openstack.config import OpenStackConfig
from openstack.config.cloud_region import CloudRegion
from openstack.exceptions import SDKException

from .._model.errors import InputError, suggest
from .secrets import mask, secrets_in

_SDK_NAMES = {
    "api_timeout": "api_timeout",
    "auth_type": "auth_type",
    "ca_cert": "cacert",
    "client_cert": "cert",
    "client_key": "key",
    "interface": "interface",
    "region_name": "region_name",
    "validate_certs": "verify",
}
_WHERE = "Check the options 'cloud' and 'auth', clouds.yaml and the OS_* variables."


def resolve(options: Mapping[str, Any]) -> CloudRegion:
    try:
        return _resolve(options)
    except (SDKException, keystone_errors.ClientException) as error:
        problem = mask(str(error), secrets_in(options)).rstrip(".")
        raise InputError(f"The connection settings cannot be used: {problem}. {_WHERE}") from None
    # The texts of the remaining errors can quote a password, so they are not passed on.
    except yaml.YAMLError as error:
        place = getattr(error, "problem_mark", None)
        where = f"{place.name}, line {place.line + 1}," if place else "clouds.yaml"
        raise InputError(f"{where} is not valid YAML. Put values with special characters in quotes.") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        if unknown := re.search(r"unexpected keyword argument ('\w+')", str(error)):
            raise InputError(f"auth: the key {unknown[1]} does not suit the auth_type. Correct one of them.") from None
        raise InputError(f"The connection settings have the wrong shape ({type(error).__name__}). {_WHERE}") from None


def _resolve(options: Mapping[str, Any]) -> CloudRegion:
    cloud = options.get("cloud")
    if isinstance(cloud, Mapping):
        # Complete in itself: nothing of another cloud may leak in.
        loader = OpenStackConfig(load_yaml_config=False, load_envvars=False)
        name, settings = None, dict(cloud)
    else:
        loader = OpenStackConfig()
        name, settings = cloud or loader.default_cloud, {}
        _check_name(name, loader)
    settings.update({sdk: options[ours] for ours, sdk in _SDK_NAMES.items() if options.get(ours) is not None})
    if options.get("validate_certs") is not None:
        settings["insecure"] = not options["validate_certs"]  # or that of clouds.yaml would win
    if options.get("auth"):
        settings["auth"] = {**settings.get("auth", {}), **options["auth"]}
    try:
        return loader.get_one(cloud=name, **settings)
    except keystone_errors.MissingRequiredOptions as error:
        missing = ", ".join(option.dest for option in error.options)
        named = f" clouds.yaml has: {', '.join(_cloud_names(loader))}." if _cloud_names(loader) else ""
        raise InputError(
            f"The credentials lack {missing}. Name a cloud of clouds.yaml (option 'cloud', or OS_CLOUD), "
            f"give 'auth', or source an openrc file.{named}"
        ) from None


def _cloud_names(loader: OpenStackConfig) -> list[str]:
    return sorted(set(loader.get_cloud_names()) - {"defaults", "envvars"})  # those two are the SDK's inventions


def _check_name(name: str | None, loader: OpenStackConfig) -> None:
    if not name or name in loader.get_cloud_names():
        return
    if loader.config_filename and _cloud_names(loader):
        raise InputError(f"cloud: {name!r} is not in {loader.config_filename}. {suggest(name, _cloud_names(loader))}")
    raise InputError(
        f"cloud: {name!r} is unknown, as no valid clouds.yaml with a cloud in it was found. "
        "Put one in ~/.config/openstack, or set OS_CLIENT_CONFIG_FILE to its path."
    )
