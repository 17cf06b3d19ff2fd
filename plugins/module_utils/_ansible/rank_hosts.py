"""The work of rank_hosts."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._model.errors import InputError
from .._model.ranking import HostRequests
from .._model.reading.records import read_record, to_data
from .._model.snapshot import read_snapshot
from .._report.text.ranking_text import ranking_summary


def rank(module: AnsibleModule) -> dict[str, Any]:
    from .._planning.ranking.ranker import rank_hosts
    from .shared.documents import load_document
    from .shared.policy import load_policy

    if (shown := module.params["max_hosts"]) < 1:
        raise InputError(f"max_hosts: expected a number from 1 up, found {shown}.")
    requests = read_record(HostRequests, {"servers": module.params["servers"]}, "").servers
    policy = load_policy(module)
    rankings = rank_hosts(load_document(module, "snapshot", read_snapshot), policy, requests, shown)
    if homeless := sum(each.host is None for each in rankings):
        module.warn(f"No host passes every filter for {homeless} of the servers. Their 'refused' lists say why.")
    return {"changed": False, "rankings": to_data(rankings), "summary": ranking_summary(rankings)}
