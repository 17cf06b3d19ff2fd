"""The demo cloud: 60 servers crowded onto the first of 8 hosts, with some rules broken."""

from dataclasses import replace

from .description import Group, Server
from .lab import Lab
from .settings import LabError

# The second word of a name gives the size; the first gives the project. Databases are `db-PROJECT-N`.
VCPUS_AND_GIB = {
    "api": (2, 4),
    "app": (4, 8),
    "cache": (2, 8),
    "db": (8, 32),
    "dns": (1, 2),
    "etl": (8, 16),
    "queue": (2, 4),
    "runner": (4, 8),
    "web": (2, 4),
    "worker": (4, 8),
}
# db-shop-1 and -2 share a host, as do db-billing-1 and -2; shop-app-2 and billing-app-1 are apart from their caches.
NAMES_BY_HOST = {
    "cmp01": "db-shop-1 db-shop-2 shop-web-1 shop-app-1 shop-cache-1 shop-app-2 shop-api-1 shop-api-2 shop-worker-1 "
    "shop-worker-2 data-etl-1 data-etl-2 ci-runner-1 ci-runner-2 ci-runner-3 infra-dns-1",
    "cmp02": "db-billing-1 db-billing-2 shop-web-2 shop-cache-2 billing-app-1 billing-api-1 billing-api-2 "
    "billing-worker-1 billing-worker-2 billing-queue-1 data-etl-3 ci-runner-4 ci-runner-5 wiki-web-1",
    "cmp03": "db-wiki-1 shop-web-3 shop-app-3 shop-cache-3 billing-cache-1 shop-api-3 shop-queue-1 data-etl-4 "
    "data-worker-1 data-worker-2 ci-runner-6 ci-runner-7",
    "cmp04": "billing-app-2 billing-cache-2 billing-web-1 shop-worker-3 shop-queue-2 data-worker-3 ci-runner-8 "
    "infra-dns-2",
    "cmp05": "wiki-app-1 wiki-cache-1 wiki-web-2 billing-web-2 data-api-1",
    "cmp06": "data-api-2 data-queue-1 ci-web-1",
    "cmp07": "infra-api-1 infra-web-1",
}
WEB_GROUP = Group("shop-web", "anti-affinity", project="shop")
LOCKED = "billing-queue-1"
STOPPED = "ci-runner-3"


def seed_demo(lab: Lab) -> int:
    """Replace whatever the lab holds with the demo cloud, and return the number of servers."""
    if lab.state.settings.guests:
        lab.reset()
        return len(lab.seed([Server(f"vm{number}", "cmp01", memory_mb=64, disk_gb=1) for number in (1, 2, 3)]))
    if len(lab.hosts) < 8:
        raise LabError(f"The demo needs 8 hosts and this lab has {len(lab.hosts)}. Start one with --hosts 8.")
    servers = [_describe(name, host) for host, names in NAMES_BY_HOST.items() for name in names.split()]
    lab.reset()
    return len(lab.seed(servers, groups=[WEB_GROUP]))


def _describe(name: str, host: str) -> Server:
    first, second, _ = name.split("-")
    project, kind = (second, first) if first == "db" else (first, second)
    vcpus, gib = VCPUS_AND_GIB[kind]
    server = Server(name, host, vcpus, gib * 1024, project, locked=name == LOCKED)
    if name.startswith(WEB_GROUP.name):
        return replace(server, group=WEB_GROUP.name)
    return replace(server, status="SHUTOFF") if name == STOPPED else server
