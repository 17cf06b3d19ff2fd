"""Emptying hosts, as the drain_* variables ask."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...module_utils._ansible.shared.options import hosts_in
from ...module_utils._model.errors import EvenkeelError, InputError
from . import output
from .history import files_of
from .migrating import report_rounds
from .planning import Round, in_short
from .rounds import rounds
from .session import Data, Session

_PASSED_ON = ("cloud", "policy", "policy_file", "load", "kubernetes", "inventory_groups", "effort", "workers")
_OPT_INS = ("drain_locked", "drain_stopped", "drain_excluded", "drain_nothing_else")


class _Preview(NamedTuple):
    files: Round
    blockers: list[Data]  # what was on the hosts before the plan was made


class Drain:
    def __init__(self, session: Session, hosts: Sequence[str], later: Sequence[str] = (), folder: str = "") -> None:
        """`later` are the hosts that a rolling drain takes afterwards."""
        self.hosts, self._folder = list(hosts), session["drain_output_dir"]
        self.session = session.setting(
            **{f"rebalance_{name}": session[f"drain_{name}"] for name in _PASSED_ON},
            **{f"rebalance_{name}": session[name] for name in _OPT_INS if session[name] is not None},
            rebalance_drain_hosts=self.hosts,
            rebalance_later_hosts=list(later) or None,
            rebalance_only_drain=True,
            rebalance_move_servers=None,
            rebalance_move_to=None,
            rebalance_output_dir=self._folder + folder,
            rebalance_plan_file=None,
            rebalance_wait_for_migrations=0,  # those on these hosts are waited for, and a busy cloud always has others
        )

    def look(self, **options: object) -> Data:
        return self._call("drain_check", hosts=self.hosts, **options)

    def settled(self) -> Data:
        return self.look(wait=0 if self.session.check_mode else self.session["drain_settle_timeout"])

    def preview(self, found: Data, gathers: bool = True) -> _Preview:
        """Raises if the drain is impossible. `found` is a look at the hosts."""
        session = self.session.setting(rebalance_output_dir=f"{self._folder}/preview", rebalance_report_name=None)
        files = Round(session)
        if gathers:
            files.create_folder()
            files.gather()
        summary = files.plan()
        left = self.look(plan=session.fact("evenkeel_plan"), preview=True)
        session.say(*(summary if session.check_mode else in_short(summary)), *left["summary"])
        session.outcome["blockers"] = left["blockers"]
        if not (left["empty"] or session.flag("drain_allow_partial")):
            raise EvenkeelError(
                f"The drain of {', '.join(self.hosts)} is impossible, for the reasons above, and was not begun. "
                "Apply the remedies, or set drain_allow_partial to move what can move."
            )
        return _Preview(files, found["blockers"])

    def disable(self) -> None:
        note = self.session.answer("drain_note") or None
        self._call("compute_service", hosts=self.hosts, state="disabled", note=note)

    def settle(self) -> Data:
        """Waits for what was on its way, and confirms the cold migrations that a killed drain left."""
        found, plan = self.settled(), self.session.fact("evenkeel_plan")
        if found["confirmation_plan"] and plan and plan["policy"].get("drain_stopped"):
            confirmed = self._call("live_migrate", plan=found["confirmation_plan"], only_steps=[])
            if confirmed["status"] not in ("complete", "partial"):
                raise EvenkeelError(confirmed["msg"])
            self.session.outcome["changed"] = True
        return found

    def empty(self, preview: _Preview | None) -> None:
        """The preview's plan is taken if the hosts still hold the same. It is checked on fresh facts like any other."""
        found, failure = None, None
        try:
            if not (found := self.settle())["empty"]:
                same = preview and preview.blockers == found["blockers"] and not found["confirmation_plan"]
                rounds(self.session, preview.files if preview and same else None, brief=True)
        except EvenkeelError as error:
            self.session.say(failure := str(error))
        self.verify(failure is not None, found if found and found["empty"] else None)

    def verify(self, moves_failed: bool, found: Data | None = None) -> None:
        """The last look at the hosts decides, on the page too."""
        if page := Round(self.session).report_file:
            self.session.pages.append(page)
        try:
            self._verify(moves_failed, found)
        except EvenkeelError as error:
            if page and not moves_failed:
                self._retract(page, str(error))
            raise
        output.explain(self.session, "Drain complete")

    def _retract(self, page: str, reason: str) -> None:
        output.moving(self.session, page)
        if folder := self.session.local_path(Round(self.session).folder):
            made = sum(file.parent == folder and "result" in file.name for file in files_of("run", folder))
            if made:
                report_rounds(self.session, page, made, {"status": "failed", "reason": reason})

    def _verify(self, moves_failed: bool, found: Data | None) -> None:
        left = found or self.look(plan=self.session.fact("evenkeel_plan"))
        self.session.outcome["blockers"] = left["blockers"]
        advice = "The hosts stay disabled. Run the drain again, or give it up with evenkeel.cloud.undrain."
        if not left["empty"]:
            self.session.say(*left["summary"])
            held = ", ".join(dict.fromkeys(each["host"] for each in left["blockers"]))
            raise EvenkeelError(
                f"The drain is unfinished, and these hosts are not empty: {held}. Do not take them down. {advice}"
            )
        if moves_failed:
            raise EvenkeelError(f"The hosts are empty, but the run failed, as shown above. {advice}")
        if reopened := ", ".join(each["host"] for each in left["services"] if each["enabled"]):
            raise EvenkeelError(
                f"{reopened} was enabled during the drain, and can take servers again. Do not take it down."
            )
        self.session.say(f"Empty and disabled: {', '.join(self.hosts)}.")

    def _call(self, module: str, **options: object) -> Data:
        return self.session.call(module, {"cloud": self.session["drain_cloud"] or None, **options})


def drain(session: Session, task_files: Sequence[str] = ()) -> None:
    """Sets the fact evenkeel_drain_order. A drain that is not rolling, and has no task files, is done here whole."""
    given, rolling = session["drain_hosts"] or [], session.flag("drain_rolling")
    if not (named := hosts_in(map(str, given if isinstance(given, list) else [given]))):
        raise InputError("No host to drain is named. Set evenkeel_drain_hosts, or drain_hosts for the role.")
    if task_files and not rolling:
        raise InputError("Only a rolling drain runs the drain_tasks_* files. Set drain_rolling.")
    if missing := ", ".join(file for file in task_files if not Path(file).is_file()):
        raise InputError(f"There is no task file {missing}. Check the drain_tasks_* variables.")
    output.begin(session, session["drain_output_dir"], [session["drain_policy_file"]])
    found = Drain(session, named).settled()
    # Those that an earlier run left disabled go first, so that no further one is out.
    order = [each["host"] for each in sorted(found["services"], key=lambda each: not each["ours"])]
    session.outcome["ansible_facts"]["evenkeel_drain_order"] = order
    whole, preview = Drain(session, order), None
    if rolling:
        # While a host of ours is still out, a preview of the next ones would miss its room.
        for place, host in enumerate(order[:1] if any(each["ours"] for each in found["services"]) else order):
            Drain(session, [host], order[place + 1 :]).preview(found, gathers=not place)
    elif not found["empty"] or any(each["enabled"] for each in found["services"]):
        preview = whole.preview(found)
    if rolling:
        hosts = f"This run drains {', '.join(order)}, one after another. Its log says how far it has come."
        output.explain(session, "Rolling drain", hosts, "Each host that it has reached has a report in hosts/.")
    if session.check_mode or not rolling:
        whole.disable()
    if not (session.check_mode or rolling or session.has_task_files):
        whole.empty(preview)


def drain_in_turn(session: Session, host: str) -> None:
    """One host of a rolling drain. Any but the first is previewed again, since the cloud has changed."""
    order = list(session.fact("evenkeel_drain_order"))
    one = Drain(session, [host], order[order.index(host) + 1 :], f"/hosts/{host}")
    (files := Round(one.session)).create_folder()
    files.begin()
    preview = None if host == order[0] else one.preview(one.settled())
    one.disable()
    if not (session.has_task_files or session["drain_tasks_when_disabled"]):
        one.empty(preview)
