"""The CPU features that the hypervisor can give, and those that each guest has. libvirt spells out both."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from .virsh import Virsh


class Cpus:
    def __init__(self, virsh: Virsh, virt_type: str, named_models: Sequence[str]) -> None:
        """`named_models` are Nova's cpu_models, in whose names it ignores the letter case."""
        self._virsh, self._named = virsh, {name.lower() for name in named_models}
        self._abilities = virsh.xml("domcapabilities", "--virttype", virt_type)
        self._features = _required(
            virsh.xml(
                *("hypervisor-cpu-baseline", "/dev/stdin", "--virttype", virt_type, "--features"),
                given=tostring(self._abilities, encoding="unicode"),
            )
        )
        self._of_model: dict[str, set[str]] = {}

    def of_host(self) -> dict[str, Any]:
        """nova-compute does not start with a named model that its host cannot run."""
        models = (
            (each.text or "", each.get("usable")) for each in self._abilities.iterfind("cpu/mode[@name='custom']/model")
        )
        runs = sorted(name for name, usable in models if usable == "yes" or name.lower() in self._named)
        return {"features": sorted(self._features), "guest_models": runs}

    def of_guest(self, domain: Element) -> dict[str, Any] | None:
        """None for a guest that is stopped, or has the host's CPU passed through."""
        cpu = domain.find("cpu[@mode='custom']")
        if cpu is None or domain.get("id") is None or not (model := cpu.findtext("model")):
            return None
        removed = {each.attrib["name"] for each in cpu.iterfind("feature")} - _required(cpu)
        features = (self._model_features(model) | _required(cpu)) - removed
        if not features <= self._features:  # then no other host's list would show whether it can run the guest
            return None
        return {"model": model, "named": model.lower() in self._named, "features": sorted(features)}

    def _model_features(self, model: str) -> set[str]:
        if model not in self._of_model:
            cpu = Element("cpu")
            SubElement(cpu, "arch").text = self._abilities.findtext("arch")
            SubElement(cpu, "model").text = model
            expanded = self._virsh.xml(
                "cpu-baseline", "/dev/stdin", "--features", given=tostring(cpu, encoding="unicode")
            )
            self._of_model[model] = _required(expanded)
        return self._of_model[model]


def _required(cpu: Element) -> set[str]:
    return {each.attrib["name"] for each in cpu.iterfind("feature") if each.get("policy") not in ("disable", "forbid")}
