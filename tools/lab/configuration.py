"""The services' configuration files, and clouds.yaml."""

import configparser
import json
from pathlib import Path

from . import guest_configuration, virtualenv
from .settings import CLOUD_NAME, FIRST_CELL, REGION, SERVICE_USER, LabError, Settings, State

Sections = dict[str, dict[str, object]]

# These refuse nothing until an aggregate, a flavor, an image or a hint gives them cause.
FILTERS = (
    "ComputeFilter",
    "ComputeCapabilitiesFilter",
    "ImagePropertiesFilter",
    "ServerGroupAntiAffinityFilter",
    "ServerGroupAffinityFilter",
    "AggregateInstanceExtraSpecsFilter",
    "AggregateMultiTenancyIsolation",
    "AggregateImagePropertiesIsolation",
    "AggregateTypeAffinityFilter",
    "AggregateNumInstancesFilter",
    "SameHostFilter",
    "DifferentHostFilter",
    "SimpleCIDRAffinityFilter",
)
PREFILTERS = (
    "limit_tenants_to_placement_aggregate",
    "enable_isolated_aggregate_filtering",
    "query_placement_for_image_type_support",
    "image_metadata_prefilter",
)
MAX_INSTANCES_PER_HOST = 1000


def check_overrides(settings: Settings) -> None:
    for name in settings.nova_conf:
        if not all(name.partition(".")):
            raise LabError(f"'{name}' is not a nova.conf option; write it as section.option, e.g. api.max_limit.")


def write_files(state: State) -> None:
    files = {"keystone": _keystone(state), "placement": _placement(state), "glance": _glance(state)}
    if state.settings.neutron_and_cinder:
        files |= {"neutron": _neutron(state), "cinder": _cinder(state)}
    if state.settings.guests:
        guest_configuration.write_files(state)
        files |= _nova_with_guests(state)
    else:
        state.image_file.write_bytes(bytes(1024))
        files["nova"] = _nova(state)
    for service, sections in files.items():
        parser = configparser.ConfigParser(interpolation=None)
        # Left alone, oslo.messaging looks for a RabbitMQ.
        parser.read_dict({"DEFAULT": {"transport_url": "fake:/"}, "oslo_messaging_notifications": {"driver": "noop"}})
        parser.read_dict(sections)
        with state.conf_file(service).open("w") as file:
            parser.write(file)
    write_clouds(state, state.folder / "clouds.yaml")


def write_clouds(state: State, path: Path) -> None:
    trust = {"cacert": str(state.certificate)} if state.settings.guests else {}
    clouds = {"clouds": {CLOUD_NAME: {"region_name": REGION, "auth": state.auth(), **trust}}}
    path.write_text(json.dumps(clouds, indent=2))


def _database(state: State, name: str) -> dict[str, object]:
    # On a busy machine a writer can hold the database for longer than SQLite's default wait of 5 seconds.
    return {"connection": f"sqlite:///{state.database(name)}?timeout=120", "sqlite_synchronous": False}


def _login(state: State, **more: str) -> dict[str, object]:
    return {"auth_type": "password", **state.auth(), **more}


def _token_check(state: State) -> dict[str, object]:
    return _login(state, www_authenticate_uri=state.url("keystone"))


def _keystone(state: State) -> Sections:
    return {
        "database": _database(state, "keystone"),
        "cache": {"backend": "dogpile.cache.memory"},
        "identity": {"password_hash_rounds": 4},
        "token": {"expiration": 24 * 3600},
        **{
            section: {"key_repository": state.folder / "keys"}
            for section in ("credential", "fernet_receipts", "fernet_tokens")
        },
    }


def _placement(state: State) -> Sections:
    return {
        "keystone_authtoken": _token_check(state),
        "placement_database": {**_database(state, "placement"), "sync_on_startup": True},
    }


def _glance(state: State) -> Sections:
    return {
        "DEFAULT": {"enabled_backends": "images:file", "enabled_import_methods": "[]"},
        "database": _database(state, "glance"),
        "glance_store": {"default_backend": "images"},
        "image_format": {"require_image_format_match": False},  # every image has the same bytes
        "keystone_authtoken": _token_check(state),
        "paste_deploy": {"flavor": "keystone", "config_file": virtualenv.FOLDER / "etc/glance/glance-api-paste.ini"},
        **{
            store: {"filesystem_store_datadir": state.folder / store}
            for store in ("images", "os_glance_staging_store", "os_glance_tasks_store")
        },
    }


def _neutron(state: State) -> Sections:
    return {
        "DEFAULT": {
            "agent_down_time": 24 * 3600,  # the stand-in agents report once
            "api_paste_config": virtualenv.FOLDER / "etc/neutron/api-paste.ini",
            "core_plugin": "ml2",
            "host": "controller",
            "pagination_max_limit": 5,
            "rpc_workers": 0,
            "send_events_interval": 1,
            "service_plugins": "segments",
            "state_path": state.folder,
        },
        "database": _database(state, "neutron"),
        "keystone_authtoken": _token_check(state),
        "ml2": {"mechanism_drivers": "stand_in", "type_drivers": "flat,vxlan", "project_network_types": "vxlan"},
        "ml2_type_vxlan": {"vni_ranges": "1:100"},
        "nova": _login(state),
        "oslo_concurrency": {"lock_path": state.folder},
        "placement": _login(state),
        "quotas": {"quota_driver": "neutron.db.quota.driver_null.DbQuotaDriverNull"},
    }


def _cinder(state: State) -> Sections:
    return {
        "DEFAULT": {
            "api_paste_config": virtualenv.FOLDER / "etc/cinder/api-paste.ini",
            "enabled_backends": "stand_in",
            "glance_api_servers": state.url("glance"),
            "host": "controller",
            "osapi_max_limit": 5,
            "quota_gigabytes": -1,
            "quota_volumes": -1,
            "resource_query_filters_file": virtualenv.FOLDER / "etc/cinder/resource_filters.json",
            "service_down_time": 24 * 3600,
            "state_path": state.folder,
        },
        "database": _database(state, "cinder"),
        # Left alone, Cinder looks for Barbican.
        "key_manager": {"backend": "cinder.keymgr.conf_key_mgr.ConfKeyManager", "fixed_key": state.password},
        "keystone_authtoken": _token_check(state),
        "nova": _login(state),
        "oslo_concurrency": {"lock_path": state.folder},
        "stand_in": {"volume_driver": "tools.lab.services.storage.StandInStorage"},
    }


def _nova(state: State, *changes: Sections) -> Sections:
    sections: Sections = {
        "DEFAULT": {
            "compute_driver": "fake.StandInHypervisor",
            "host": "controller",
            "my_ip": "127.0.0.1",
            "state_path": state.folder,
            # A busy machine must not make a host look down, nor spend its time on audits.
            "report_interval": 60,
            "service_down_time": 24 * 3600,
            "update_resources_interval": 3600,
        },
        # Tiny pages, so that any code which forgets to page fails on a small cloud.
        "api": {"max_limit": 5, "response_validation": "ignore"},
        "api_database": _database(state, "nova_api"),
        "database": _database(state, FIRST_CELL),
        "filter_scheduler": {
            "enabled_filters": ",".join(FILTERS),
            "max_instances_per_host": MAX_INSTANCES_PER_HOST,
            # Or a group member whose migration failed would still count on the target, until that host next reports.
            "track_instance_changes": False,
        },
        "glance": {"endpoint_override": state.url("glance")},
        "keystone_authtoken": _token_check(state),
        "neutron": _login(state, endpoint_override=state.url("neutron")),
        "oslo_concurrency": {"lock_path": state.folder},
        "placement": _login(state, endpoint_override=state.url("placement")),
        "quota": {"driver": "nova.quota.NoopQuotaDriver"},
        "scheduler": dict.fromkeys(PREFILTERS, True),
        "vnc": {"enabled": False},
        # The fallback offers shared CPUs to a pinned guest, and relies on NUMATopologyFilter to refuse them.
        "workarounds": {"disable_fallback_pcpu_query": True},
    }
    if state.settings.neutron_and_cinder:
        sections["compute"] = {"live_migration_wait_for_vif_plug": False}  # no agent plugs a port
        sections["scheduler"]["query_placement_for_routed_network_aggregates"] = True
        # Neutron binds a port on a second host, and Cinder detaches a volume, only for the role `service`.
        sections["neutron"]["username"] = SERVICE_USER
        sections["service_user"] = _login(state, username=SERVICE_USER, send_service_user_token="true")
    for change in changes:
        for section, options in change.items():
            sections.setdefault(section, {}).update(options)
    for name, value in state.settings.nova_conf.items():
        section, _, option = name.partition(".")
        sections.setdefault(section, {})[option] = value
    return sections


def _nova_with_guests(state: State) -> dict[str, Sections]:
    """A file for each process. The controller's conductor is also that of the first cell."""
    controller: Sections = {
        # The guest ignores its power button, so each stop lasts until this time-out.
        "DEFAULT": {"transport_url": state.transport_url(), "report_interval": 10, "shutdown_timeout": 1},
        "oslo_middleware": {"enable_proxy_headers_parsing": True},
        "scheduler": {"discover_hosts_in_cells_interval": 3},
    }
    files = {"nova": _nova(state, controller)}
    for cell, hosts in state.settings.cells.items():
        in_cell: Sections = {
            "DEFAULT": {"transport_url": state.transport_url(cell), "host": cell},
            "database": _database(state, cell),
        }
        files[cell] = _nova(state, controller, in_cell)
        files |= {host: _nova(state, controller, in_cell, _libvirt_host(state, host)) for host in hosts}
    return files


def _libvirt_host(state: State, host: str) -> Sections:
    pins = host in state.settings.cells.get("cell2", ())
    return {
        "compute": {"cpu_shared_set": "0", "cpu_dedicated_set": "1"} if pins else {},
        "DEFAULT": {
            "compute_driver": "libvirt.LibvirtDriver",
            "host": host,
            "instances_path": state.folder / "instances",
            "my_ip": state.address(host),
            "state_path": state.folder / host,
        },
        "libvirt": {
            "connection_uri": state.libvirt_uri(host),
            "cpu_mode": "custom",
            "cpu_models": "qemu64",
            "live_migration_inbound_addr": host,
            "live_migration_uri": state.libvirt_uri("%s"),
            "virt_type": "qemu",
        },
        "oslo_concurrency": {"lock_path": state.folder / host},
    }
