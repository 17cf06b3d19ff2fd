"""Small clouds for tests: written out, or random from a seed."""

import random
from dataclasses import replace
from functools import partial

from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.solver import solve

GENETIC_ONLY = partial(solve, exhaustive=False)  # the clouds of tests are tiny, and would never reach it
RULES = {
    r"pair-a-(\d+)": {"always_with": r"pair-b-(\d+)"},
    "db-.*": {"never_with": "db-.*"},
    "loud-.*": {"never_with": "quiet-.*"},
}


def host(name, vcpus=16, gib=64, **more):
    return {"name": name, "vcpus": vcpus, "memory_mb": gib * 1024, **more}


def server(name, on, vcpus=2, gib=4, **more):
    return {"id": name, "name": name, "host": on, "vcpus": vcpus, "memory_mb": gib * 1024, **more}


def group(policy, *members, **more):
    return {"id": f"{policy}-{members[0]}", "name": "g", "policy": policy, "members": list(members), **more}


def cloud(hosts, servers, groups=(), **more):
    hosts = [host(each) if isinstance(each, str) else each for each in hosts]
    return read_snapshot({"hosts": hosts, "servers": servers, "server_groups": list(groups), **more})


def after(snapshot, plan):
    """The cloud once the plan has run."""
    where = {move.server_id: move.target for move in plan.moves}
    return replace(snapshot, servers=tuple(replace(s, host=where.get(s.id, s.host)) for s in snapshot.servers))


def plan_for(snapshot, seed=1, solver=solve, **policy):
    plan = make_plan(snapshot, read_policy(policy), seed, solver=solver)
    assert not check_plan(snapshot, plan).problems
    return plan


def hosts_after(snapshot, plan):
    return {each.id: each.host for each in after(snapshot, plan).servers}


def crowd(count, on="A", **more):
    return [server(f"web-{on}{number}", on, **more) for number in range(count)]


def random_cloud(seed, hosts, servers, fill=None, **policy):
    """A snapshot and a policy. Some are uneven, full or hopeless, and most break rules."""
    rng = random.Random(seed)
    fill = fill or rng.choice([0.4, 0.7, 0.9, 1.0])
    kinds = rng.choices(["web", "db", "loud", "quiet", "pair"], [6, 1, 1, 1, 1], k=servers)
    pairs = iter(range(servers))
    names = [
        f"pair-{'ab'[(n := next(pairs)) % 2]}-{n // 2}" if kind == "pair" else f"{kind}-{number}"
        for number, kind in enumerate(kinds)
    ]
    sizes = [(vcpus := rng.choice([1, 2, 2, 4, 8]), vcpus * rng.choice([1, 2, 4])) for _ in names]
    shares = [rng.choice([1, 1, 2]) if seed % 2 else 1 for _ in range(hosts)]
    vcpus, gib = (sum(each) / fill / sum(shares) for each in zip(*sizes, strict=True))
    machines = [
        host(
            f"h{number:03}",
            int(vcpus * share / (ratio := 1 + (seed % 3 == 0))) + 1,
            int(gib * share) + 1,
            cpu_allocation_ratio=ratio,
            zone=f"az{number % 2}" if seed % 5 == 0 else None,
            enabled=rng.random() > 0.05,
            up=rng.random() > 0.03,
        )
        for number, share in enumerate(shares)
    ]
    free = {each["name"]: each["memory_mb"] // 1024 for each in machines}
    appeal = {name: rng.random() ** 2 + 0.01 for name in free}
    guests = []
    for name, size in zip(names, sizes, strict=True):
        roomy = [each for each in free if free[each] >= size[1]] or list(free)
        on = rng.choices(roomy, [appeal[each] for each in roomy])[0]
        free[on] -= size[1]
        status = rng.choices(["ACTIVE", "PAUSED", "SHUTOFF"], [18, 1, 1])[0]
        guests.append(server(name, on, *size, status=status, locked=rng.random() < 0.04))
    groups = [
        {**group(kind, *rng.sample(names, min(servers, rng.randint(2, 4))), max_server_per_host=limit), "id": str(n)}
        for n in range(rng.randint(0, 1 + servers // 15))
        for kind, limit in [rng.choice([("anti-affinity", 1), ("anti-affinity", 2), ("affinity", 1)])]
    ]
    drain = [machines[0]["name"]] if seed % 7 == 0 else []
    defaults = {"affinity": RULES, "drain": drain, "headroom_mb": 1024 * (seed % 4 == 0)}
    return cloud(machines, guests, groups), read_policy({**defaults, **policy})


def with_nova_rules(snapshot, seed):
    """The same cloud with disks, unlike hypervisors, traits, aggregates, hints and soft groups."""
    rng, data = random.Random(seed), to_data(snapshot)
    names, ids = [each["name"] for each in data["hosts"]], [each["id"] for each in data["servers"]]
    pooled = names[: len(names) // 3 * (seed % 2)]
    for each in data["hosts"]:
        each["hypervisor_version"] = rng.choice([7, 7, 7, 8, 9])
        each["traits"] = ["CUSTOM_SSD"] * (rng.random() < 0.7)
        each["resources"] = {} if each["name"] in pooled else {"DISK_GB": {"total": 25 * len(ids) // len(names) + 20}}
    for each in data["servers"]:
        each["resources"] = {"DISK_GB": rng.choice([0, 10, 20])}
        each["flavor"] = rng.choice(["plain"] * 4 + ["ssd", "gold"])
        each["unpinned"] = rng.random() < 0.5
        if rng.random() < 0.1:
            each["scheduler_hints"] = {rng.choice(["different_host"] * 3 + ["same_host"]): rng.choices(ids, k=2)}
    data["flavors"] = [
        {"id": "plain"},
        {"id": "ssd", "extra_specs": {"trait:CUSTOM_SSD": "required"}},
        {"id": "gold", "extra_specs": {"tier": "gold"}},
    ]
    data["aggregates"] = [
        {"name": "gold", "hosts": names[::2], "metadata": {"tier": "gold"}},
        {"name": "few", "hosts": names[::3], "metadata": {"max_instances_per_host": len(ids) // len(names)}},
    ]
    data["shared_pools"] = [{"name": "ceph", "hosts": pooled, "inventory": {"total": 20 * len(ids)}}]
    for policy in ("soft-affinity", "soft-anti-affinity"):
        data["server_groups"].append(group(policy, *rng.sample(ids, min(len(ids), 4))))
    return read_snapshot(data)


def racks(*members):
    return [
        {"name": f"rack-{number}", "hosts": list(hosts), "metadata": {"rack": f"r{number}"}}
        for number, hosts in enumerate(members, 1)
    ]


def with_operators_rules(snapshot, policy, seed):
    """The same cloud with projects, tags, racks and load, under a policy with some rules of every kind."""
    rng, data = random.Random(seed), to_data(snapshot)
    names, ids = [each["name"] for each in data["hosts"]], [each["id"] for each in data["servers"]]
    for each in data["servers"]:
        each["project_id"] = rng.choice("pqr")
        each["tags"] = [tag for tag in ("a", "b", "c", "d", "e") if rng.random() < 0.15]
    data["aggregates"] += racks(names[0::3], names[1::3], names[2:-1:3])
    measured = [each for each in data["servers"] if rng.random() < 0.9]
    data["load"] = {
        "servers": {
            each["id"]: {"cpu": rng.random() * each["vcpus"], "disk_bytes_per_second": rng.random() ** 4 * 1e8}
            for each in measured
        },
        "traffic": [{"source": each, "target": rng.choice(ids), "bytes_per_second": 1e7} for each in ids[::4]],
    }
    rules = [
        {"servers": {"tag": "a"}, "spread": "rack", "per_project": seed % 2},
        {"servers": {"tag": "b"}, "spread": {"aggregates": "rack-.*", "max_per_domain": 1}, "weight": 2000},
        {"servers": {"tag": "c"}, "require": {"hosts": names[::2]}},
        {"servers": {"tag": "d"}, "avoid": names[0], "weight": rng.choice([None, 3000])},
        {"servers": {"tag": "e"}, "never_with": {"tag": ["d", "e"]}, "weight": 1500},
        {"servers": {"tag": "b", "project": "p"}, "always_with": {"project": "q", "tag": "c"}, "weight": 900},
    ]
    written = to_data(policy)
    written["rules"] += [rule for rule in rules if rng.random() < 0.7]
    return read_snapshot(data), read_policy(written)


def mixed_cloud(seed, hosts, servers, **policy):
    """Unlike hosts in pools and racks, with a soft group, a spread rule, and limits on the projects' moves."""
    rng = random.Random(f"mixed {seed}")
    scale = -(-servers // hosts)
    machines = [
        host(
            f"h{number}",
            (size := rng.choice([4, 6, 8]) * scale),
            4 * size,
            zone=f"az{number % 2}" if seed % 3 == 0 else None,
            hypervisor_version=rng.choice([8, 8, 9]) if seed % 3 == 1 else None,
        )
        for number in range(hosts)
    ]
    names, free, guests = [each["name"] for each in machines], {m["name"]: m["vcpus"] for m in machines}, []
    for number in range(servers):
        vcpus = rng.randint(1, 4)
        roomy = [name for name in names if free[name] >= vcpus] or names
        free[on := rng.choices(roomy, [2.0**-place for place in range(len(roomy))])[0]] -= vcpus
        name = f"{rng.choice(['db', 'web'])}-{number}"
        guests.append(server(name, on, vcpus, vcpus * rng.choice([1, 2, 4]), project_id=rng.choice("pq")))
    soft = [group("soft-anti-affinity", *rng.sample([each["id"] for each in guests], 3))] * (rng.random() < 0.5)
    spread = {"servers": "db-.*", "spread": {"key": "rack", "even": rng.random() < 0.5}}
    limit = rng.choice([None, scale // 2, scale]) or None
    drawn = {"rules": [spread] * (rng.random() < 0.6), "max_moves_per_project": limit}
    aggregates = racks(names[: hosts // 2], names[hosts // 2 : -1], names[-1:])
    return cloud(machines, guests, soft, aggregates=aggregates), read_policy(drawn | policy)
