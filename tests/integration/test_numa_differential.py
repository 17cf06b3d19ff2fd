"""The checker and the searches each predict what Nova's own NUMA code does."""

import json
import random
import subprocess
from collections import Counter

from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.numa.guests import guest_of
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.numa.nodes import Fitter
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import cloud
from tests.numa_clouds import numa_flavor, numa_host, numa_server
from tools.lab import virtualenv
from tools.lab.settings import Settings
from tools.programs import ROOT


def case_of(seed):
    rng = random.Random(seed)
    flavors = [numa_flavor(rng) for _ in range(rng.randint(1, 8) + 4)]
    hosts = {"source": numa_host(rng, "source", roomy=True), "target": numa_host(rng, "target")}
    return hosts | {"residents": flavors[4:], "movers": flavors[:4]}


def pairs(case, answer):
    """For each mover in turn: the nodes and page sizes by us and by Nova."""
    residents = [
        (f"r{n}", "target", *each) for n, each in enumerate(zip(case["residents"], answer["residents"], strict=True))
    ]
    movers = [
        (f"m{n}", "source", f, nodes[0])
        for n, (f, nodes) in enumerate(zip(case["movers"], answer["movers"], strict=True))
    ]
    booted = [each for each in (*residents, *movers) if each[3]]
    flavors = [{"id": name, **flavor} for name, _, flavor, _ in booted]
    snapshot = cloud([case["source"], case["target"]], [numa_server(*each) for each in booted], flavors=flavors)
    replay = Replay(context := Context(snapshot, read_policy({})))
    nodes = Fitter().nodes_of(context.hosts["target"], dict(replay.numa_shares["target"]))
    for (name, *_), (before, after) in zip(movers, answer["movers"], strict=True):
        if before:
            server, checked = context.servers[name], ()
            if not replay.lacks_nodes(server, "target"):
                replay.apply(Move(server_id=name, source="source", target="target"))
                checked = replay.numa_shares["target"][name]
            nodes = nodes.with_guest(name, guest_of(context, server)) or nodes
            assert nodes.shares.get(name, ()) == checked
            ours = [(each.node, each.page_size_kb) for each in checked]
            yield ours, (novas := [(each["host_node"], each["page_size_kb"] or 4) for each in after or ()])
            if ours != novas:
                return


def test_nova_picks_the_nodes_that_we_predict():
    cases = [case_of(seed) for seed in range(600)]
    virtualenv.ensure_installed(Settings())
    oracle = [virtualenv.PYTHON, "-m", "tools.lab.services.numa_oracle"]
    answers = json.loads(
        subprocess.run(oracle, input=json.dumps(cases), cwd=ROOT, capture_output=True, text=True, check=True).stdout
    )
    found = [(seed, *pair) for seed, each in enumerate(zip(cases, answers, strict=True)) for pair in pairs(*each)]
    verdicts = Counter((bool(ours), bool(novas)) for _, ours, novas in found)
    assert [each for each in found if each[1] and each[1] != each[2]] == []
    assert min(verdicts[True, True], verdicts[False, False]) > 500
    assert verdicts[False, True] <= 0.05 * verdicts[True, True]
