"""Gathering facts and planning, as the rebalance_* variables ask."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...lookup.inventory_hosts import LookupModule as InventoryHosts
from ...module_utils._report.formatting import ONE_WAY
from . import output
from .session import Data, Session

_PASSED_ON = (
    *("policy", "policy_file", "seed", "time_limit", "effort", "workers", "drain_hosts", "later_hosts", "move_to"),
    *("only_drain", "drain_locked", "drain_stopped", "drain_excluded", "drain_nothing_else"),
)
_THROTTLES = ("max_parallel", "max_per_source", "max_per_target", "start_interval")
_MOST_MOVES_BY_DEFAULT = 50


class Round:
    """The files of one plan and its run. A large snapshot is much quicker as a file, but --check writes none."""

    def __init__(self, session: Session, number: int = 0) -> None:
        self.session, self.number, self.writes = session, number, not session["ansible_check_mode"]
        self.folder, suffix = str(session["rebalance_output_dir"]), f"-replan-{number}" if number else ""
        self.snapshot_file = f"{self.folder}/snapshot{suffix}.json"
        self.plan_file = (not number and session["rebalance_plan_file"]) or f"{self.folder}/plan{suffix}.json"
        self.result_file = f"{self.folder}/result{suffix}.json"
        name = session["rebalance_report_name"]
        self.report_file = f"{self.folder}/{name}.html" if name and self.writes else None  # of all rounds

    def create_folder(self) -> None:
        if self.writes and not ((local := self.session.local_path(self.folder)) and local.is_dir()):
            self._write("ansible.builtin.file", {"path": self.folder, "state": "directory"})

    def begin(self, snapshot_file: str | None = None) -> None:
        """A what-if has files of its own, and a drain has begun its run before it plans."""
        session = self.session
        if not (self.is_what_if or "__drain_group" in session.variables):
            output.begin(session, self.folder, [snapshot_file, session["rebalance_policy_file"]])
        if self.report_file:
            output.unfinished(session, self.report_file, "Not finished")

    @property
    def is_what_if(self) -> bool:
        return Path(self.plan_file).name.startswith("what-if-")

    @property
    def documents(self) -> Data:
        return {"plan_file": self.plan_file, "result_file": self.result_file}

    def copy_from(self, other: Round) -> None:
        self.create_folder()
        for source, dest in (other.snapshot_file, self.snapshot_file), (other.plan_file, self.plan_file):
            self._write("ansible.legacy.copy", {"src": source, "dest": dest, "remote_src": True})

    def gather(self, wait: int | None = None) -> None:
        session = self.session
        options = {name: session[f"rebalance_{name}"] or None for name in ("cloud", "load", "kubernetes")}
        options |= {"dest": self.snapshot_file if self.writes else None, "wait_for_migrations": wait or None}
        self._write("placement_facts", options | {"hypervisors": _hypervisors(session)})

    def plan(self, snapshot_file: str | None = None, **options: object) -> list[str]:
        """Sets the fact evenkeel_plan, and gives its summary."""
        session, inline = self.session, not (self.writes or snapshot_file)
        given = {name: session[f"rebalance_{name}"] for name in _PASSED_ON}
        given |= {name: given[name] or None for name in ("policy", "drain_hosts")}
        given |= {
            "snapshot": session.fact("evenkeel_snapshot") if inline else None,
            "snapshot_file": None if inline else snapshot_file or self.snapshot_file,
            "max_moves": session.answer("rebalance_max_moves").strip() or None,
            "limits": {name: str(session.answer(f"migrate_{name}")).strip() for name in _THROTTLES},
            "zones": session.answer("rebalance_zones") or None,
            "dest": self.plan_file if self.writes else None,
        }
        # Empty text is passed on and refused, or it would become a plan for the whole cloud.
        if session.given("rebalance_move_servers") not in (None, False):
            given["move_servers"] = session.answer("rebalance_move_servers")
        return list(session.call("migration_plan", given | options)["summary"])

    def report(self, snapshot_file: str | None = None) -> None:
        if self.report_file:
            files = {"snapshot_file": snapshot_file or self.snapshot_file, "plan_file": self.plan_file}
            self._write("placement_report", files | {"dest": self.report_file})

    def notify(self, snapshot_file: str | None, start: str) -> None:
        options = {"snapshot_file": snapshot_file or self.snapshot_file, "plan_file": self.plan_file}
        options |= {"format": "notices", "starts_at": start, "dest": f"{self.folder}/notices"}
        self.session.say(*self._write("placement_report", options)["summary"])

    def show(self, summary: Sequence[str]) -> None:
        saved = " and ".join(filter(None, [self.plan_file, self.report_file]))
        self.session.say(*summary, *(["", f"Saved as {saved}"] if self.writes else []))

    def _write(self, module: str, options: Data) -> Data:
        """Output files are no change, and are written even if a play sets the keyword check_mode."""
        return self.session.call(module, options, changes=False, check_mode=not self.writes)


def in_short(summary: Sequence[str]) -> list[str]:
    return [summary[0], *(line for line in summary if line.endswith(ONE_WAY))]


def plan(session: Session) -> None:
    """For a snapshot file, the facts that were gathered last, or the cloud as it is now."""
    files, given = Round(session), session["rebalance_snapshot_file"]
    reuses = session.flag("rebalance_reuse_facts")
    files.begin(given or (files.snapshot_file if reuses else None))
    files.create_folder()
    if not (given or reuses):
        files.gather()
    summary = files.plan(given)
    if given and files.writes and not files.is_what_if:
        output.keep_snapshot(session, given, files.snapshot_file)
    files.report(given)
    files.show(summary)
    if files.writes and (start := session["rebalance_notice_time"]):
        files.notify(given, str(start))


def plan_round(session: Session, number: int, earlier_moves: Sequence[Data], brief: bool = False) -> None:
    files = Round(session, number)
    files.create_folder()
    files.gather(0 if session.check_mode else int(session["rebalance_wait_for_migrations"] or 0))
    options = {"earlier_moves": list(earlier_moves) or None, "retries": session["rebalance_retries"]}
    summary = files.plan(None, default_max_moves=_MOST_MOVES_BY_DEFAULT, **options)
    if number and files.report_file:
        text = f"This round is part of one run, which {Path(files.report_file).name} tells whole."
        page = f"{files.report_file.removesuffix('.html')}-replan-{number}.html"
        output.note(session, page, "A later round", [text])
    if brief:
        session.say(*in_short(summary))
    else:
        if not number and session.has_task_files:  # they may wait for someone to read it
            files.report()
        files.show(summary)


def _hypervisors(session: Session) -> Data | None:
    """What the role has just read on the inventory's hosts, or else what an earlier play has."""
    hosts = InventoryHosts().run([session["rebalance_inventory_groups"]], session.variables)
    if not hosts:
        return None
    earlier = (session.variables["hostvars"][host].get("evenkeel_hypervisor_result", {}) for host in hosts)
    return dict(zip(hosts, session.variables.get("__rebalance_read", {}).get("results") or earlier, strict=True))
