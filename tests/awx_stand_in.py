"""Stands in for the plugins of awx.awx: records each call, and refuses what version 24.6.1 refuses."""

import json
import os
import re
from pathlib import Path

from ansible.plugins.action import ActionBase
from ansible.plugins.lookup import LookupBase

LINKS = ("success_nodes", "always_nodes", "failure_nodes")
NODE = "workflow_job_template_node"


def read_calls(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def nodes_after(calls):
    """By workflow, then identifier. A call changes only the options that it gives."""
    workflows = {}
    for module, given in calls:
        if given.get("destroy_current_nodes"):
            workflows[given["name"]] = {}
        if module == NODE:
            nodes = workflows.setdefault(given["workflow_job_template"], {})
            nodes[given["identifier"]] = nodes.get(given["identifier"], {}) | given
            if given.get("state") == "absent":
                del nodes[given["identifier"]]
    return workflows


def refusal_of_node(given, earlier):
    if "approval_node" in given and given.keys() & {"unified_job_template", *LINKS}:
        return "approval_node goes with neither a template nor links"
    if given.get("state") != "absent" and not given.keys() & {"approval_node", "unified_job_template", *LINKS}:
        return "a node needs a template, an approval or links"
    known = nodes_after(earlier).get(given["workflow_job_template"], {})
    missing = [name for link in LINKS for name in given.get(link, ()) if name not in known]
    return f"there is no node {missing[0]}" if missing else None


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        module, given, log = self._task.action.rpartition(".")[2], self._task.args, Path(os.environ["AWX_CALLS"])
        if module == NODE and (refusal := refusal_of_node(given, read_calls(log))):
            return {"failed": True, "msg": refusal}
        with log.open("a") as file:
            print(json.dumps([module, given]), file=file)
        return {}


class LookupModule(LookupBase):
    """controller_api, for the nodes of the estate's workflows."""

    def run(self, terms, variables=None, **options):
        return [
            {"identifier": identifier, "summary_fields": {"workflow_job_template": {"name": workflow}}}
            for workflow, nodes in nodes_after(read_calls(os.environ["AWX_CALLS"])).items()
            for identifier in nodes
            if re.search(options["query_params"]["workflow_job_template__name__regex"], workflow)
        ]
