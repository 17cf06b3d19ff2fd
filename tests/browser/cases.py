"""Snapshots, plans and results to report on."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ansible_collections.evenkeel.cloud.plugins.action.placement_report import report_files
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.scheduling.durations import with_durations
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.load import Load, ServerUse
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move, Plan, Progress
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.files import read_file
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import MoveResult, Outcome, Result, Status
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import (
    CloudIdentity,
    Host,
    Server,
    Snapshot,
    read_snapshot,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.html.page import render
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.subject import subject_of

from tools.programs import ROOT

START = datetime(2026, 3, 1, 2, 10, tzinfo=UTC)
CLOUD = CloudIdentity(id="example", name="example")


def page_of(snapshot: Snapshot, plan: Plan | None, result: Result | None) -> str:
    return render(subject_of(snapshot, plan, result), report_files())


def example() -> tuple[Snapshot, Plan]:
    snapshot = replace(read_snapshot(read_file(str(ROOT / "examples/snapshot.yml"))), cloud=CLOUD)
    plan = make_plan(snapshot, read_policy(read_file(str(ROOT / "examples/policy.yml"))))
    return snapshot, with_durations(plan, snapshot, Limits())


def run_of(plan: Plan, status: Status = "complete", *last: Outcome) -> Result:
    """Three moves at a time. All complete but the `last`."""
    outcomes: list[Outcome] = ["completed"] * (len(plan.moves) - len(last))
    lanes, moves = [START] * 3, []
    for step, (move, outcome) in enumerate(zip(plan.moves, [*outcomes, *last], strict=True)):
        made = MoveResult(
            server_id=move.server_id,
            server_name=move.server_name,
            source=move.source,
            target=move.target,
            outcome=outcome,
            reason=None if outcome == "completed" else f"what Nova said of {move.server_name}",
        )
        if outcome not in ("skipped", "not_started"):
            start = lanes.pop(lanes.index(min(lanes)))
            lanes.append(start + timedelta(seconds=20 + step * 37 % 60))
            made = replace(made, started_at=start, ended_at=None if outcome == "unknown" else lanes[-1])
        moves.append(made)
    return Result(
        status=status,
        started_at=START,
        ended_at=max(lanes),
        before=plan.before,
        predicted=plan.after,
        after=plan.before if last else plan.after,
        moves=tuple(moves),
    )


def large() -> tuple[Snapshot, Plan]:
    """1,000 hosts, 10,000 measured servers and 3,000 safe moves, with no search."""
    rng = random.Random(1)
    hosts = tuple(Host(name=f"compute-{n:04}", vcpus=96, memory_mb=393_216, zone=f"az{n % 2}") for n in range(1000))
    servers, moves = [], list[Move]()
    for number in range(10_000):
        place, slot = divmod(number, 10)
        vcpus, role = rng.choice([2, 4, 8]), "db" if slot == 9 or (slot == 0 and place < 40) else "web"
        server = Server(
            id=f"{rng.getrandbits(128):032x}",
            name=f"project{place % 50}-{role}-{number}",
            host=hosts[place % 500 if slot in (1, 2, 3) else place].name,
            vcpus=vcpus // 2 if slot < 4 else vcpus,
            memory_mb=vcpus * 2048,
        )
        servers.append(server)
        if slot in (1, 2, 3):
            gain = 1000 * (1 - 0.998 ** (len(moves) + 1))
            moves.append(
                Move(
                    server_id=server.id,
                    server_name=server.name,
                    source=server.host,
                    target=hosts[place if place >= 500 else (place + 2) % 500].name,
                    code="balance",
                    reason=f"evens out allocation: {server.host} has 80% of vCPUs and 62% of memory in use",
                    after=Progress(gain=gain, violations=40, vcpu_deviation=1, memory_deviation_gib=1),
                )
            )
    uses = {each.id: ServerUse(cpu=rng.random() * each.vcpus, disk_bytes_per_second=1e6) for each in servers}
    snapshot = Snapshot(taken_at=START, cloud=CLOUD, hosts=hosts, servers=tuple(servers), load=Load(servers=uses))
    policy = read_policy({"rules": [{"name": "databases apart", "servers": ".*-db-.*", "never_with": ".*-db-.*"}]})
    return snapshot, Plan(created_at=START, cloud=CLOUD, policy=policy, moves=tuple(moves))
