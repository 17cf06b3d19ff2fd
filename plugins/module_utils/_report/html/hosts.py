"""Hosts and servers as data, from which the page's script draws a few at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..._model.load import HostUse, Load
from ..._model.numa import SMALL_PAGE_KB
from ..._model.plan import Marks
from ..._model.snapshot import Host, Server, Snapshot
from ..formatting import number
from ..host_map import MeasuredUse, known_sample, server_use
from ..review import Review, Stage
from .answers import answers
from .legend import Key
from .moves import size

_MOST_REASONS = 2  # for one server


def projects(snapshot: Snapshot) -> list[tuple[str, str]]:
    """The name and id of each that has a server, in order. The id stands in for a name that is not known."""
    ids = {server.project_id for server in snapshot.servers if server.project_id}
    return sorted((snapshot.project_names.get(each, each), each) for each in ids)


class HostData:
    """A pair holds a value before and after. Keys whose value is empty are left out."""

    def __init__(self, review: Review, keys: Sequence[Key]) -> None:
        self._review, self._context, self._keys = review, review.context, keys
        self._stages = review.before, review.after
        self._load = review.snapshot.load or Load()
        self._place_of = {host.name: place for place, host in enumerate(review.snapshot.hosts)}
        self._reasons: dict[str, int] = {}  # many servers can share one
        self._breaches = [self._breaches_in(stage) for stage in self._stages]
        self._rules_of: dict[str, list[int]] = defaultdict(list)
        for place, key in sorted(enumerate(keys), key=lambda each: len(each[1].servers)):  # the narrowest colours it
            for server_id in key.servers:
                self._rules_of[server_id].append(place)
        self._projects, self._answers = projects(review.snapshot), answers(review)
        self._project_places = {project_id: place for place, (_, project_id) in enumerate(self._projects)}
        plan, result = review.plan, review.result
        self._pinned = {each.server_id: each.reason for each in plan.left_in_place} if plan else {}
        self._outcomes: dict[str, str] = {}
        for move in result.moves if result else ():
            if move.outcome != "completed":
                self._outcomes.setdefault(move.server_id, move.outcome)
            elif self._outcomes.get(move.server_id) == "failed":  # it moved in a later round
                del self._outcomes[move.server_id]
        marks = (plan and plan.balancer) or Marks()
        emptied = result.emptied_hosts if result else plan.emptied_hosts if plan else ()
        self._marked = {
            "to drain": self._context.drained,
            "over-used": frozenset(marks.over_used),
            "under-used": frozenset(marks.under_used),
            "emptied": frozenset(each for each in emptied if not review.after.cloud.servers_on.get(each)),
            "spare": frozenset(plan.spare_hosts if plan else ()),
        }

    def data(self) -> dict[str, Any]:
        return {
            "compare": self._review.after is not self._review.before,
            "ran": self._review.result is not None,
            "projects": self._projects,
            "rules": [{"letter": key.letter, "hue": key.hue, "label": key.label} for key in self._keys],
            "hosts": [self._host(host) for host in self._review.snapshot.hosts],
            "servers": [self._server(server) for server in self._review.snapshot.servers],
            "reasons": list(self._reasons),
        }

    def _breaches_in(self, stage: Stage) -> dict[tuple[str, str], list[int]]:
        found: dict[tuple[str, str], list[int]] = defaultdict(list)
        for each in stage.violations:
            of_host = each.kind in ("capacity", "failover") and bool(each.host)
            for key in [("host", each.host)] if of_host else [("server", one) for one in each.server_ids]:
                if of_host or len(found[key]) < _MOST_REASONS:
                    found[key].append(self._reasons.setdefault(each.reason, len(self._reasons)))
        return found

    def _broken(self, kind: str, name: str) -> list[list[int]] | None:
        pair = [breaches.get((kind, name), []) for breaches in self._breaches]
        return pair if any(pair) else None

    def _host(self, host: Host) -> dict[str, Any]:
        states = {
            "down": not host.up,
            "disabled": not host.enabled,
            "out of scope": host.name not in self._context.in_scope,
        }
        states |= {state: host.name in names for state, names in self._marked.items()}
        return _sparse(
            name=host.name,
            zone=host.zone,
            states=[state for state, holds in states.items() if holds],
            bars=list(self._bars(host)),
            broken=self._broken("host", host.name),
        )

    def _bars(self, host: Host) -> Iterator[dict[str, Any]]:
        loads = [stage.cloud.load(host.name) for stage in self._stages]
        yield {"label": "vCPUs", "used": [each.vcpus for each in loads], "of": host.vcpu_capacity, "unit": "vCPUs"}
        memory = [round(each.memory_mb / 1024, 2) for each in loads]
        yield {"label": "Memory", "used": memory, "of": round(host.memory_capacity_mb / 1024, 2), "unit": "GiB"}
        if self._context.use.cpu_is_measured:
            yield self._measured_bar(host)
        if host.name in self._review.before.cloud.numa_shares:
            yield from self._node_bars(host)

    def _node_bars(self, host: Host) -> Iterator[dict[str, Any]]:
        """Ordinary guests are bound to no node, so a host that is only for them has no such bars."""
        held = [[s for own in each.cloud.numa_shares[host.name].values() for s in own] for each in self._stages]
        if not (any(held) or any(node.pcpus or node.huge_mb for node in host.numa_nodes)):
            return
        for place, node in enumerate(host.numa_nodes):
            shares, where = [[s for s in each if s.node == place] for each in held], f"on NUMA node {node.id}"
            if node.pcpus:
                pinned = [sum(sum(s.threads) for s in each) for each in shares]
                yield {"label": f"N{node.id} pins", "used": pinned, "of": node.pcpus, "unit": f"pinned CPUs {where}"}
            for name, is_huge, size_mb in (("RAM", False, node.memory_mb - node.huge_mb), ("huge", True, node.huge_mb)):
                used = [
                    sum(s.memory_mb for s in each if (s.page_size_kb > SMALL_PAGE_KB) == is_huge) for each in shares
                ]
                if size_mb:
                    yield {
                        "label": f"N{node.id} {name}",
                        "used": [round(each / 1024, 2) for each in used],
                        "of": round(size_mb / 1024, 2),
                        "unit": f"GiB {'in huge pages' if is_huge else 'bound'} {where}",
                    }

    def _measured_bar(self, host: Host) -> dict[str, Any]:
        """A server with no figure counts at its allocation, as in planning, and the bar says that it is a guess."""
        use, residents = self._context.use, [list(each.cloud.servers_on[host.name].values()) for each in self._stages]
        whole = known_sample(self._load.hosts.get(host.name, HostUse()).cpu) is not None
        known = [server_use(self._load, each).cpu is not None for on in residents for each in on if use.cpu(each)]
        if not (whole or any(known)):
            return {"label": "CPU load"}
        cores = [max(0, use.cpu_base(host) + sum(map(use.cpu, servers))) / 1000 for servers in residents]
        guessed = not (whole or all(known))
        capacity = use.cpu_capacity(host) / 1000
        return {"label": "CPU load", "used": cores, "of": capacity, "unit": "cores busy", "guessed": guessed}

    def _server(self, server: Server) -> dict[str, Any]:
        status = self._review.status(server)
        notes = [status] * (status != "ACTIVE") + ["locked"] * server.locked
        notes += [f"cannot move: {self._pinned[server.id]}"] if server.id in self._pinned else []
        notes += [f"group {group.name}" for group in self._context.groups_of.get(server.id, ())]
        return _sparse(
            id=server.id,
            name=server.name or server.id,
            on=[self._place_of.get(stage.cloud.host_of.get(server.id, "")) for stage in self._stages],
            project=self._project_places.get(server.project_id or ""),
            size=size(server),
            error=[server.status == "ERROR", status == "ERROR"] if "ERROR" in (server.status, status) else None,
            answer=self._answers.get(server.id),
            load=", ".join(_measured(server_use(self._load, server))),
            rules=self._rules_of.get(server.id),
            broken=self._broken("server", server.id),
            outcome=self._outcomes.get(server.id, "").replace("_", " "),
            notes=", ".join(notes),
        )


def _measured(use: MeasuredUse) -> Iterator[str]:
    for sample, scale, unit in zip(use, (1, 1e6, 1e6), ("cores", "MB/s disk", "MB/s network"), strict=True):
        if sample is not None:
            yield f"{number(sample / scale)} {unit}"


def _sparse(**values: object) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value or value == 0 or key in ("id", "name")}
