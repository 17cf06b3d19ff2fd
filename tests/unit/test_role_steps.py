"""When a drain plans again, and when it fails, with scripted answers in place of the modules."""

from dataclasses import dataclass, field

import pytest
import yaml
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import EvenkeelError
from ansible_collections.evenkeel.cloud.plugins.plugin_utils._steps.draining import drain
from ansible_collections.evenkeel.cloud.plugins.plugin_utils._steps.migrating import NO_RESULT
from ansible_collections.evenkeel.cloud.plugins.plugin_utils._steps.session import Session

from tools.programs import ROOT

DEFAULTS = yaml.safe_load((ROOT / "roles/drain/defaults/main.yml").read_text())


def look(*servers, enabled=False):
    blockers = [{"host": "A", "server_id": each} for each in servers]
    services = [{"host": "A", "enabled": enabled, "ours": not enabled}]
    return {"empty": not servers, "blockers": blockers, "services": services, "confirmation_plan": None, "summary": []}


def run(outcome, code=None):
    status = {"completed": "complete", "skipped": "partial"}.get(outcome, "failed")
    moves = [{"server_id": "web", "outcome": outcome, "code": code}]
    found = {"status": status, "moves": moves, "can_replan": code == "refused", "digest": {"status": status}}
    return NO_RESULT | found | {"stopped_by": None, "problems": [], "msg": "It failed."}


DONE, REFUSED = run("completed"), run("failed", "refused")


@dataclass(frozen=True)
class Scripted(Session):
    answers: dict = field(default_factory=dict)
    calls: list = field(default_factory=list)
    check_mode = False

    def call(self, module, options, **how):
        self.calls.append(module)
        return self.answers[module].pop(0) if module in self.answers else {"summary": ["A plan."]}

    def local_path(self, path):
        return None

    def say(self, *lines):
        pass


def scripted(runs, settled=("web",), end=None, **variables):
    looks = [look("web", enabled=True), look(), look(*settled), end or look()]
    settings = DEFAULTS | {"drain_hosts": "A", **variables}
    return Scripted(None, {"groups": {}}, settings, answers={"drain_check": looks, "live_migrate": list(runs)})


@pytest.mark.parametrize(
    ("runs", "settled", "plans"),
    [
        ([DONE], ["web"], 1),
        ([DONE], ["web", "late"], 2),
        ([run("skipped", "target_disabled"), DONE], ["web"], 2),
        ([run("not_started", "pre_check_failed"), REFUSED, REFUSED, DONE], ["web"], 4),
    ],
    ids=["nothing changed", "a server came", "a target left", "a stale preview uses up no retry"],
)
def test_a_drain_plans_again_only_if_it_must(runs, settled, plans):
    drain(session := scripted(runs, settled))
    published = session.outcome["ansible_stats"]["data"]["evenkeel_result"]
    assert (session.calls.count("migration_plan"), published["status"]) == (plans, "complete")


@pytest.mark.parametrize(
    ("runs", "variables"),
    [
        ([REFUSED] * 3, {}),
        ([REFUSED], {"rebalance_retries": "0"}),
        ([REFUSED], {"migrate_canary": "yes"}),
        ([run("failed", "server_error")], {}),
        ([REFUSED, DONE | {"moves": []}], {}),
    ],
    ids=["bounded", "turned off", "canary", "harm", "given up"],
)
def test_a_server_that_never_moved_fails_the_drain_even_if_the_host_is_empty(runs, variables):
    with pytest.raises(EvenkeelError, match="but the run failed"):
        drain(session := scripted(runs, **variables))
    published = session.outcome["ansible_stats"]["data"]["evenkeel_result"]
    assert (session.calls.count("live_migrate"), published["status"]) == (len(runs), "failed")


@pytest.mark.parametrize(("end", "words"), [(look("late"), "not empty: A"), (look(enabled=True), "A was enabled")])
def test_the_last_look_at_the_host_decides(end, words):
    with pytest.raises(EvenkeelError, match=words):
        drain(scripted([DONE], end=end))


@dataclass(frozen=True)
class Labelling(Scripted):
    """An error among the answers is raised."""

    def call(self, module, options, **how):
        if module == "kubernetes_labels":
            assert [each["name"] for each in options["kubernetes"]] == ["willing"]
        if isinstance(answer := super().call(module, options), EvenkeelError):
            raise answer
        return answer


def labelling(moved, labelled, update="yes"):
    clusters = [{"name": "willing", "update_labels": update}, {"name": "other"}]
    plain = scripted([moved], drain_kubernetes=clusters)
    return Labelling(None, plain.variables, plain.settings, answers=plain.answers | {"kubernetes_labels": [labelled]})


@pytest.mark.parametrize(("update", "calls"), [("yes", 1), ("no", 0)])
def test_a_drain_labels_only_the_clusters_that_ask_for_it(update, calls):
    drain(session := labelling(DONE, {"nodes": []}, update))
    assert session.calls.count("kubernetes_labels") == calls


@pytest.mark.parametrize(
    ("moved", "labelled"),
    [(run("failed"), {"nodes": []}), (EvenkeelError("Lost."), {"nodes": []}), (DONE, EvenkeelError("Stale."))],
)
def test_labels_are_set_after_a_failure_and_their_own_failure_fails_the_run(moved, labelled):
    with pytest.raises(EvenkeelError, match="the run failed"):
        drain(session := labelling(moved, labelled))
    assert session.calls.count("kubernetes_labels") == 1
