"""What the conductor, the hypervisor and Nova's filters on a host's own attributes require."""

from __future__ import annotations

import ipaddress
from collections.abc import Hashable

from ..._model.scheduling import CpuModel
from ..._model.snapshot import Host, Server
from ..context import Context, moves_cold
from .definition import Filter, from_source, live_only
from .spec_operators import any_satisfies, version_satisfies

_IMAGE_KEYS = ("hw_architecture", "img_hv_type", "hw_vm_mode", "img_hv_requested_version", "hw_maxphysaddr_bits")


def _other_type(context: Context, wanted: str, host: Host) -> str | None:
    if host.hypervisor_type is None:
        return f"has no hypervisor_type, and the source's is {wanted}"
    return None if host.hypervisor_type == wanted else f"runs {host.hypervisor_type}, not {wanted}"


def _version(context: Context, server: Server, at_source: int | None) -> Hashable:
    return None if context.policy.nova.skip_hypervisor_version_check_on_lm else at_source


def _older(context: Context, version: int, host: Host) -> str | None:
    if host.hypervisor_version is None:
        return f"has no hypervisor_version, and the source's is {version}"
    older = host.hypervisor_version < version
    return f"has an older hypervisor ({host.hypervisor_version}) than the source ({version})" if older else None


def is_one_way(context: Context, server: Server, source: Host, target: Host) -> bool:
    """On a richer CPU, a guest takes up the new features at its next hard reboot. A cold move can always go back."""
    if moves_cold(context, server):
        return False
    nova, old, new = context.policy.nova, context.cpu_of[source.name], context.cpu_of[target.name]
    newer = (target.hypervisor_version or 0) > (source.hypervisor_version or 0)
    baseline = source.config and source.config.cpu_baseline
    boots_alike = baseline and target.config and target.config.cpu_baseline == baseline
    richer = bool(old and new and not boots_alike and set(new.features).difference(old.features))
    return (newer and not nova.skip_hypervisor_version_check_on_lm) or (richer and not nova.one_cpu_baseline)


def _architecture(context: Context, host: Host) -> str | None:
    return cpu.arch if (cpu := context.cpu_of[host.name]) else None


def _cold_architecture(context: Context, server: Server, at_source: str | None) -> Hashable:
    """All that a cold move asks of the CPU, since the guest boots anew."""
    return at_source if moves_cold(context, server) else None


def _other_architecture(context: Context, wanted: str, host: Host) -> str | None:
    if (found := _architecture(context, host)) is None:
        return f"does not report a CPU of the architecture {wanted}"
    return None if found == wanted else f"has a CPU of the architecture {found}, not {wanted}"


def _cpus(context: Context, server: Server, source: CpuModel | None) -> Hashable:
    return source and (source, context.cpu_models.get(server.cpu_model))


def _lesser_cpu(context: Context, need: tuple[CpuModel, CpuModel | None], host: Host) -> str | None:
    """Unless libvirt was read on both hosts, the guest is taken to use all that its source has."""
    (source, guest), cpu, offered = need, context.cpu_of[host.name], context.cpu_models.get(host.hypervisor_cpu)
    if cpu is source and not guest:
        return None
    if cpu and cpu.arch != source.arch:
        return f"has a CPU of the architecture {cpu.arch}, not {source.arch}"
    if cpu is None or cpu.vendor != source.vendor:
        return f"does not report a CPU by {source.vendor}"
    if context.policy.nova.one_cpu_baseline or context.policy.nova.skip_cpu_compare_on_dest:
        return None
    if guest and offered:
        if missing := set(guest.features).difference(offered.features):
            return f"lacks the guest's CPU feature {min(missing)}"
        # Otherwise Nova compares the two hosts, whatever the guest uses.
        if guest.model in offered.guest_models or (host.config and host.config.skip_cpu_compare_on_dest):
            return None
    missing = set(source.features).difference(cpu.features)
    return f"lacks the source's CPU feature {min(missing)}" if missing else None


def _capability_need(context: Context, server: Server, source: None) -> Hashable:
    return (context.policy.nova.may_use("ComputeCapabilitiesFilter") and context.request(server).capabilities) or None


def _capability(context: Context, host: Host, key: str) -> object:
    if not key.startswith("cpu_info:"):
        return getattr(host, {"host": "name", "nodename": "hypervisor_hostname"}.get(key, key))
    if (cpu := context.cpu_of[host.name]) is None:
        return None
    shown = {"features": list(cpu.features), "maxphysaddr:bits": cpu.address_bits}
    return shown.get(name := key.removeprefix("cpu_info:"), getattr(cpu, name, None))


def _incapable(context: Context, specs: tuple[tuple[str, str], ...], host: Host) -> str | None:
    for key, requirement in specs:
        value = _capability(context, host, key)
        if value is None or not any_satisfies({str(value)}, requirement):
            return f"does not meet the flavor's extra spec capabilities:{key}={requirement}"
    return None


def _image_need(context: Context, server: Server, source: None) -> Hashable:
    properties = context.request(server).image_properties
    asked = tuple((key, properties[key]) for key in _IMAGE_KEYS if properties.get(key))
    return (context.policy.nova.may_use("ImagePropertiesFilter") and asked) or None


def _unsupported(context: Context, asked: tuple[tuple[str, str], ...], host: Host) -> str | None:
    """The type and mode are left to `hypervisor_type`: a host like the source supports what the source does."""
    wanted, cpu = dict(asked), context.cpu_of[host.name]
    architecture = wanted.get("hw_architecture", "")
    if (
        architecture
        and cpu
        and cpu.arch
        and cpu.arch != architecture
        and (architecture, cpu.arch) != ("i686", "x86_64")
    ):
        return f"is not of the image's architecture, {architecture}"
    predicate = wanted.get("img_hv_requested_version")
    if predicate and host.hypervisor_version and not version_satisfies(host.hypervisor_version, predicate):
        return f"has a hypervisor that does not meet the image's img_hv_requested_version={predicate}"
    bits = wanted.get("hw_maxphysaddr_bits", "")
    if bits.isdecimal() and cpu and cpu.address_bits and cpu.address_bits < int(bits):
        return f"has fewer than the image's {bits} address bits"
    return None


def _network_need(context: Context, server: Server, source: None) -> Hashable:
    near = server.scheduler_hints.get("build_near_host_ip")
    if not near or not context.policy.nova.may_use("SimpleCIDRAffinityFilter"):
        return None
    return near[0] + next(iter(server.scheduler_hints.get("cidr", ())), "/24")


def _far_away(context: Context, network: str, host: Host) -> str | None:
    try:
        inside = ipaddress.ip_address(host.host_ip or "") in ipaddress.ip_network(network, strict=False)
    except ValueError:
        inside = False
    return None if inside else f"is not in {network}, as a scheduler hint asks"


HYPERVISOR_FILTERS = (
    Filter("hypervisor_type", from_source, _other_type, lambda _, source: source.hypervisor_type),
    Filter(
        "hypervisor_version", live_only(_version), _older, lambda _, source: source.hypervisor_version, at_restart=False
    ),
    Filter(
        "cpu_compatibility",
        live_only(_cpus),
        _lesser_cpu,
        lambda context, s: context.cpu_of[s.name],
        at_restart=False,
    ),
    Filter("cpu_architecture", _cold_architecture, _other_architecture, _architecture, at_restart=False),
    Filter("capabilities", _capability_need, _incapable),
    Filter("image_properties", _image_need, _unsupported),
    Filter("cidr_hint", _network_need, _far_away),
)
