"""Correcting the labels of Kubernetes nodes after a run, for the clusters that ask for it."""

from __future__ import annotations

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._model.errors import EvenkeelError, counted
from .session import Data, Session


def with_labels(session: Session, result: Data) -> Data:
    """The run's result, which has failed if the labels could not be set."""
    given = session["migrate_kubernetes"] or ()
    if not (clusters := [each for each in given if boolean(each.get("update_labels") or False, strict=False)]):
        return result
    try:
        done = session.call("kubernetes_labels", {"cloud": session["migrate_cloud"] or None, "kubernetes": clusters})
    except EvenkeelError as error:
        message = f"{result.get('msg') or ''} {error} Fix that, and run the module kubernetes_labels."
        return result | {"status": "failed", "can_replan": False, "msg": message.strip()}
    if done["nodes"]:
        verb = "Would set" if session.check_mode else "Set"
        session.say(f"{verb} the host-id label of {counted(len(done['nodes']), 'Kubernetes node')}.")
    return result
