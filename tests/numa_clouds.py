"""Seeded hosts with NUMA nodes, and flavors that ask for them."""

from itertools import count


def numa_host(rng, name, *, roomy=False):
    threads, numbers, nodes = rng.choice([1, 2, 2, 4]), count(), []
    for number in range(4 if roomy else rng.choice([1, 2, 2, 2, 3, 4])):
        huge = [
            {"size_kb": size, "total": gib * 2**20 // size, "reserved": rng.choice([0, 0, 1])}
            for size in (2048, 2**20)
            for gib in [rng.choice([0, 16, 16] if roomy else [0, 4, 8, 16])]
        ]
        cores = [
            [next(numbers) for _ in range(threads)]
            for _ in range((16 if roomy else rng.choice([8, 12, 16])) // threads)
        ]
        nodes.append(
            {
                "id": number,
                "pcpus": sum(map(len, cores)),
                "cores": cores,
                "threads": threads,
                "shared_cpus": 8 if roomy else rng.choice([0, 4, 8]),
                "memory_mb": sum(each["size_kb"] * each["total"] for each in huge) // 1024
                + rng.choice([12, 24]) * 1024,
                "huge_pages": huge,
            }
        )
    return {
        "name": name,
        "vcpus": sum(node["shared_cpus"] for node in nodes),
        "memory_mb": sum(node["memory_mb"] for node in nodes),
        "cpu_allocation_ratio": rng.choice([1.0, 2.0]),
        "ram_allocation_ratio": rng.choice([1.0, 1.5]),
        "resources": {"PCPU": {"total": sum(node["pcpus"] for node in nodes)}},
        "numa_nodes": nodes,
        "numa_packing": rng.random() < 0.5,
    }


def numa_flavor(rng):
    nodes, policy = rng.choice([1, 1, 1, 2]), rng.choice(["dedicated"] * 4 + ["shared", "mixed"])
    vcpus = nodes * rng.choice([2, 3, 4, 6] if policy == "mixed" else [1, 2, 3, 4, 6, 8])
    specs = {
        "hw:numa_nodes": str(nodes),
        "hw:cpu_policy": policy,
        "hw:mem_page_size": rng.choice([None, None, None, "small", "large", "any", "2MB", "1GB"]),
    }
    if policy != "shared":
        specs["hw:cpu_thread_policy"] = rng.choice([None, None, "prefer", "require", "isolate"])
        specs["hw:emulator_threads_policy"] = rng.choice([None, None, "share", "isolate"])
    if policy == "mixed":
        specs["hw:cpu_dedicated_mask"] = rng.choice(["^0", "1"])
    memory_mb = nodes * rng.choice([512, 1024, 2048, 4096, 8192])
    return {
        "vcpus": vcpus,
        "memory_mb": memory_mb,
        "extra_specs": {key: value for key, value in specs.items() if value},
    }


def numa_server(name, on, flavor, nodes):
    """With what Placement holds for it."""
    pinned = sum(node["pcpus"] for node in nodes)
    emulator = flavor["extra_specs"].get("hw:emulator_threads_policy") == "isolate"
    return {
        "id": name,
        "name": name,
        "host": on,
        "flavor": name,
        "vcpus": flavor["vcpus"] - pinned,
        "memory_mb": flavor["memory_mb"],
        "resources": {"PCPU": pinned + emulator} if pinned else {},
        "numa_nodes": nodes,
    }
