"""The stand-in switch: an ML2 mechanism driver that binds ports of every kind, and wires nothing."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from neutron.plugins.ml2.drivers.mech_agent import SimpleAgentMechanismDriverBase
from neutron_lib.api.definitions import portbindings
from neutron_lib.context import get_admin_context
from neutron_lib.plugins import directory

AGENT_TYPE = "Stand-in agent"


class StandInSwitch(SimpleAgentMechanismDriverBase):
    """Neutron's own code decides from the hosts' agents which segment a port may use."""

    def __init__(self) -> None:
        super().__init__(AGENT_TYPE, portbindings.VIF_TYPE_OVS, {}, portbindings.VNIC_TYPES)

    @property
    def connectivity(self) -> Any:
        return portbindings.CONNECTIVITY_L2

    def get_allowed_network_types(self, agent: Any = None) -> list[str]:
        return ["flat", "vxlan"]

    def get_mappings(self, agent: Any) -> Any:
        return agent["host"]

    def physnet_in_mappings(self, physnet: str, mappings: str) -> bool:
        """A physical network's name lists the hosts that it reaches, so that a test can wire any of them."""
        return mappings in physnet.split()

    def try_to_bind_segment_for_agent(self, context: Any, segment: Any, agent: Any) -> bool:
        reaches = bool(self.check_segment_for_agent(segment, agent))
        if reaches:
            context.set_binding(segment["id"], self.vif_type, self.vif_details, status="ACTIVE")
        return reaches


def install(folder: Path) -> None:
    """Neutron loads drivers only from entry points."""
    package = folder / "neutron-drivers" / "stand_in-0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: stand-in\nVersion: 0\n")
    (package / "entry_points.txt").write_text(f"[neutron.ml2.mechanism_drivers]\nstand_in = {__name__}:StandInSwitch\n")
    sys.path.append(str(package.parent))


def report_agents(hosts: Sequence[str]) -> None:
    for host in hosts:
        report = {"agent_type": AGENT_TYPE, "binary": "stand-in", "host": host, "topic": "N/A", "configurations": {}}
        directory.get_plugin().create_or_update_agent(get_admin_context(), report)
