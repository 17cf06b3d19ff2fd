# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from ..module_utils._model.errors import EvenkeelError
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._steps import draining, labelling, migrating, output, planning, rounds
from ..plugin_utils._steps.session import Session


def _plan_round(session: Session, number: int | str) -> None:
    if not int(number):
        planning.Round(session).begin()
    rounds.plan_or_report(session, int(number), session.variables["__rebalance_earlier_moves"])


def _batch(session: Session, only_steps: list[int] | None = None) -> None:
    session.outcome.update(migrating.batch(session, session.variables["migrate_result"], only_steps))


def _conclude(session: Session) -> None:
    session.outcome["must_fail"] = False
    earlier = session.variables.get("__rebalance_earlier_moves", ()) if session["migrate_earlier_rounds"] else ()
    migrating.conclude(session, labelling.with_labels(session, session.variables["migrate_result"]), earlier)


def _settle(session: Session, hosts: list[str]) -> None:
    session.outcome["empty"] = draining.Drain(session, hosts).settle()["empty"]


def _verify(session: Session, hosts: list[str], moves_failed: bool) -> None:
    folder = f"/hosts/{hosts[0]}" if session.flag("drain_rolling") else ""
    draining.Drain(session, hosts, folder=folder).verify(moves_failed)


# Each of these does a role's work, and its result is registered as migrate_result.
_RUNS: dict[str, Callable[..., None]] = {
    "migrate": migrating.migrate,
    "rebalance": rounds.rebalance,
    "drain": draining.drain,
    "drain_in_turn": draining.drain_in_turn,
}
_PARTS: dict[str, Callable[..., None]] = {
    "begin": output.begin,
    "begin_apply": output.begin_apply,
    "begin_campaign": output.begin_campaign,
    "report_campaign": output.report_campaign,
    "plan": planning.plan,
    "plan_round": _plan_round,
    "batch": _batch,
    "conclude": _conclude,
    "settle": _settle,
    "verify": _verify,
}


class ActionModule(ModuleAction):
    _supports_async = False

    def work(self, variables: dict[str, Any]) -> dict[str, Any]:
        session, options = Session(self, variables), dict(self._task.args)
        name, outcome = options.pop("step"), session.outcome
        if name in _RUNS:
            outcome.update(deepcopy(migrating.NO_RESULT), must_fail=False)
        try:
            (_RUNS | _PARTS)[name](session, **options)
        except EvenkeelError as error:
            output.explain(session, "Run failed", str(error))
            # The next task fails for a run. Here, Ansible would print every move and drop the published result.
            outcome.update({"msg": str(error), "must_fail" if "must_fail" in outcome else "failed": True})
        return outcome
