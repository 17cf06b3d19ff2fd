"""The small cloud that the cases share, since seeding one takes longer than most cases do."""

from __future__ import annotations

from tools.lab import Aggregate, Lab, Server
from tools.lab.admin import HOST, TASK_STATE
from tools.lab.client import Json

from .judge import POWER_STATE

NAMES = ("ant", "bee", "cat", "dog")
CONTROL = "brake"


def prepare(lab: Lab) -> dict[str, Json]:
    """Each server alone on a host, healthy and with no fault set. Returns them by name."""
    if not _is_fit(lab):
        lab.reset()
        servers = [Server(name, host) for name, host in zip(NAMES, lab.hosts, strict=False)]
        lab.seed(servers, aggregates=[Aggregate(CONTROL, [])])
    for server in _servers(lab):
        if server["metadata"]:
            lab.set_migration(server["name"])
    say(lab, None)
    return {server["name"]: server for server in _servers(lab)}


def say(lab: Lab, word: str | None) -> None:
    """Give a run an order, as its operator would."""
    (aggregate,) = lab.nova.get("/os-aggregates")["aggregates"]
    body = {"set_metadata": {"metadata": {"evenkeel_control": word}}}
    lab.nova.post(f"/os-aggregates/{aggregate['id']}/action", body)


def _servers(lab: Lab) -> list[Json]:
    return lab.nova.list_all("/servers/detail", "servers", all_tenants=1)


def _is_fit(lab: Lab) -> bool:
    servers = _servers(lab)
    return (
        sorted((each["name"], each["status"], each[TASK_STATE], each[POWER_STATE]) for each in servers)
        == [(name, "ACTIVE", None, 1) for name in NAMES]
        and len({each[HOST] for each in servers}) == len(NAMES)
        and all(each["status"] == "enabled" for each in lab.nova.get("/os-services")["services"])
    )
