#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: placement_facts
short_description: Take a snapshot of where an OpenStack cloud's servers run
version_added: 0.1.0
description:
  - Reads hosts, zones, aggregates, and the servers and server groups of all projects from Nova, and capacity, usage
    and traits from Placement. Where it can, adds image properties from Glance, project names from Keystone, SR-IOV
    ports and routed segments from Neutron, and encrypted and boot volumes from Cinder. Never changes the cloud.
  - Fails if the credentials cannot see the whole cloud or the extra specs of flavors, or if a cell is down.
  - Servers on no host (shelved, or failed to build) are left out. Ironic nodes and hosts with no CPU or memory
    inventory are left out too, with their servers, and cause a warning.
  - A server that changes while the cloud is read is read again. If it changes too late for that, it is marked as busy.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - openstacksdk >= 1.0.1
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.connection
  - evenkeel.cloud.kubernetes
  - evenkeel.cloud.progress
  - ansible.builtin.files
options:
  dest:
    description:
      - Write the snapshot to this file as JSON, and keep only a summary in the fact. Much faster for a large cloud.
      - The task reports a change when the file did not already describe the cloud as it is now. The figures of O(load)
        are saved every time, but do not count as a change.
    type: path
  hypervisors:
    description:
      - For each inventory host, the registered result of M(evenkeel.cloud.hypervisor_facts). What was read goes into
        the snapshot. Hosts are matched by the service host or the hypervisor name that they report.
      - A host that failed, was unreachable or matches no host of Nova's is named in a warning.
      - If a guest has changed since its host was read, its NUMA nodes are taken from Nova.
    type: dict
  history_hours:
    description: How far back to look for each server's last live migration, for a policy's C(cooldown_hours).
    type: float
    default: 168
  wait_for_migrations:
    description: The seconds to wait until no live migration is in flight. If some still are, the task fails. With V(0),
      the task does not wait.
    type: int
    default: 0
  load:
    description:
      - Measure how busy servers and hosts are, and keep that in the snapshot. The collection's C(docs/guide/load.md)
        is the guide.
      - A sample that is missing, stale, negative, not a number or implausibly large is left out with a warning, and
        plans use the allocation instead. The task fails if the source gives nothing at all.
    type: dict
    suboptions:
      source:
        description: Where the figures come from.
        type: str
        required: true
        choices:
          prometheus: The server at O(load.url), through O(load.preset) or O(load.queries).
          diagnostics: Two samples from Nova. It needs no monitoring, but makes two requests for each server.
          file: The JSON or YAML in O(load.file).
          none: Nowhere. Only traffic is read, from O(load.traffic_query) or O(load.traffic_file).
      url:
        description: The address of Prometheus, up to C(/api/v1) and without credentials. Redirects are not followed.
        type: str
      username:
        description: The user for basic authentication with Prometheus.
        type: str
      password:
        description: The password of O(load.username).
        type: str
      bearer_token:
        description: A token for Prometheus, instead of a user and password.
        type: str
      validate_certs:
        description: Whether to verify the certificate of Prometheus.
        type: bool
        default: true
      ca_cert:
        description: A PEM file of the authorities to trust for Prometheus.
        type: path
      client_cert:
        description: A PEM certificate to show to Prometheus.
        type: path
      client_key:
        description: The unencrypted key of O(load.client_cert), unless that file holds it.
        type: path
      timeout_seconds:
        description: How long to wait for the answer to each query.
        type: float
        default: 60
      preset:
        description: The exporter that describes the servers. Every preset reads hosts from node_exporter.
        type: str
        choices:
          ceilometer: Ceilometer's exporter.
          libvirt_inovex: A libvirt exporter that has C(libvirt_domain_openstack_info), as inovex's does.
          libvirt_tinkoff: A libvirt exporter that has C(libvirt_domain_info_meta), as Tinkoff's fork of kumina's does.
          node_exporter: Hosts only.
      queries:
        description:
          - PromQL to use instead of the preset's. An empty string turns a query off.
          - Each query should give one series for each server or host. If it gives several, only the highest counts, so
            add up the devices in the query. C($rate) is replaced with O(load.rate_minutes).
        type: dict
        suboptions:
          cpu:
            description: A server's busy cores.
            type: str
          cpu_steal:
            description: The cores that a server wanted and did not get.
            type: str
          disk_bytes_per_second:
            description: What a server reads and writes.
            type: str
          network_bytes_per_second:
            description: What a server receives and sends.
            type: str
          host_cpu:
            description: A host's busy cores.
            type: str
          cpu_pressure:
            description: The per cent of the time in which some task of a host waits for a CPU.
            type: str
          memory_pressure:
            description: The per cent of the time in which some task of a host waits for memory.
            type: str
          io_pressure:
            description: The per cent of the time in which some task of a host waits for I/O.
            type: str
      labels:
        description: Labels and values that the preset's series must have, where one Prometheus serves several clouds.
        type: dict
      server_label:
        description: A label that holds a server's id, tried before C(server_id), C(instance_id), C(uuid), C(resource)
          and C(resource_id).
        type: str
      host_label:
        description: The label that names a host. By default, any of C(fqdn), C(hostname), C(host), C(nodename),
          C(node) and C(instance).
        type: str
      window_minutes:
        description: The time that a figure from Prometheus stands for, up to 31 days.
        type: float
        default: 60
      percentile:
        description: Take this percentile of the window, from 0 to 100, instead of the mean.
        type: float
      rate_minutes:
        description: The range of each rate, which must hold two samples. By default 5 for servers, 15 for those of
          Ceilometer, and 3 for hosts.
        type: float
      recent_minutes:
        description: How much of each host's CPU history to keep for balancers, from 30 to 720.
        type: int
        default: 30
      max_age_minutes:
        description: A series is stale if its query has given no valid value for this long.
        type: float
        default: 5
      interval_seconds:
        description: The pause between the two samples of Nova's diagnostics.
        type: float
        default: 30
      file:
        description: A file in the form of a snapshot's C(load).
        type: path
      file_max_age_hours:
        description: A file whose C(measured_at) is older than this is refused.
        type: float
        default: 24
      traffic_file:
        description: A file that lists C(source), C(target) and C(bytes_per_second) for pairs of servers, by id. It
          goes with any source.
        type: path
      traffic_query:
        description: PromQL for the bytes per second between servers, with their ids in the labels C(source) and
          C(target). It goes with any source, and needs O(load.url).
        type: str
attributes:
  check_mode:
    details: Reads the cloud, and does not write O(dest).
  facts:
    description: Returns C(ansible_facts).
    support: full
  action_group:
    description: Takes defaults from C(group/evenkeel.cloud.openstack) in C(module_defaults).
    support: full
    membership:
      - evenkeel.cloud.openstack
seealso:
  - module: evenkeel.cloud.migration_plan
  - module: evenkeel.cloud.live_migrate
"""

EXAMPLES = r"""
- name: Read the cloud that OS_CLOUD or the OS_* variables select
  evenkeel.cloud.placement_facts:

- name: List the disabled hosts
  ansible.builtin.debug:
    msg: "{{ ansible_facts.evenkeel_snapshot.hosts | rejectattr('enabled') | map(attribute='name') }}"

- name: Save a snapshot with one second's load from Nova's diagnostics, through the internal endpoints
  evenkeel.cloud.placement_facts:
    interface: internal
    dest: snapshot.json
    load:
      source: diagnostics
      interval_seconds: 1
"""

RETURN = r"""
ansible_facts:
  description: The facts that are set.
  type: dict
  returned: success
  contains:
    evenkeel_snapshot:
      description: The snapshot, for M(evenkeel.cloud.migration_plan). With O(dest), a summary of it.
      type: dict
      contains:
        format:
          description: The version of the snapshot's format.
          type: int
          sample: 1
        taken_at:
          description: When reading began, in UTC.
          type: str
          sample: "2026-03-01T02:00:00Z"
        cloud:
          description: The cloud's C(name) and C(region), and an C(id) that is the same for every user and interface.
          type: dict
        compute_api_version:
          description: The microversion at which servers were read.
          type: str
          sample: "2.100"
        attachments_read:
          description: Ports and volumes were looked for. A server's C(unread) says what could not be seen of it.
          type: bool
          returned: without O(dest)
        hosts:
          description:
            - The compute hosts, named by their service host.
            - C(unlisted_vcpus) and C(unlisted_memory_mb) are what Placement counts beyond the listed servers, such
              as leaked allocations and migrations in flight.
          type: list
          elements: dict
          returned: without O(dest)
          sample:
            - {name: cmp01, vcpus: 48, memory_mb: 194560, cpu_allocation_ratio: 4.0, ram_allocation_ratio: 1.0,
               reserved_vcpus: 0, reserved_memory_mb: 512, unlisted_vcpus: 0, unlisted_memory_mb: 0, zone: nova,
               enabled: true, up: true, hypervisor_hostname: cmp01.example.org, provider_id: 0b6d3f1e}
        servers:
          description: The servers of all projects. C(vcpus), C(memory_mb) and C(resources) are what each asks of
            Placement.
          type: list
          elements: dict
          returned: without O(dest)
          sample:
            - {id: 6f1c0d6e, name: web-1, host: cmp01, vcpus: 4, memory_mb: 8192, status: ACTIVE, locked: false,
               task_state: null, project_id: 52a7c9d0}
        server_groups:
          description: The server groups of all projects.
          type: list
          elements: dict
          returned: without O(dest)
          sample:
            - {id: 9d2e41b7, name: web, policy: anti-affinity, members: [6f1c0d6e], max_server_per_host: 1}
        aggregates:
          description: The host aggregates, with their C(hosts) and C(metadata).
          type: list
          elements: dict
          returned: without O(dest)
        flavors:
          description: The distinct flavors of the servers, with their C(extra_specs).
          type: list
          elements: dict
          returned: without O(dest)
        images:
          description: The distinct sets of image C(properties) that scheduling can consult.
          type: list
          elements: dict
          returned: without O(dest)
        cpu_models:
          description: The distinct CPU models of the hosts.
          type: list
          elements: dict
          returned: without O(dest)
        shared_pools:
          description: Sharing providers, such as shared storage, and the C(hosts) that rely on them.
          type: list
          elements: dict
          returned: without O(dest)
        project_names:
          description: The names of the projects that have servers, by id.
          type: dict
          returned: without O(dest)
        left_out:
          description: The C(hosts) that cannot be planned for, with the C(reason) and a count of their C(servers).
          type: list
          elements: dict
          returned: without O(dest)
        load:
          description: The measured use of C(servers) and C(hosts), and the C(traffic) between servers.
          type: dict
          returned: with O(load), without O(dest)
        file:
          description: The file that holds the snapshot.
          type: str
          returned: with O(dest)
        counts:
          description: How many C(hosts), C(servers) and C(server_groups) the snapshot has.
          type: dict
          returned: with O(dest)
          sample: {hosts: 8, servers: 60, server_groups: 1}
load_coverage:
  description: How much of the cloud was measured.
  type: dict
  returned: with O(load)
  contains:
    servers:
      description: How many are C(running), and how many of those have each figure.
      type: dict
      sample: {running: 59, cpu: 57, cpu_steal: 0, disk_bytes_per_second: 57, network_bytes_per_second: 55}
    hosts:
      description: Their C(total), and how many have each figure.
      type: dict
      sample: {total: 8, cpu: 8, recent_cpu: 8, cpu_pressure: 8, memory_pressure: 8, io_pressure: 8}
    traffic_pairs:
      description: How many pairs of servers have traffic.
      type: int
    left_out:
      description: How many servers, hosts and pairs had samples left out, for each reason.
      type: dict
      sample: {invalid: 0, implausible: 1, stale: 1, reset: 0, refused: 0}
    unmatched_servers:
      description: Up to 20 ids that the source gave and no server has.
      type: list
      elements: str
    unmatched_hosts:
      description: Up to 20 names that the source gave and that fit no host, or not just one.
      type: list
      elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.placement_facts import gather_facts
from ..module_utils._ansible.shared.connection import CONNECTION_OPTIONS
from ..module_utils._ansible.shared.kubernetes import KUBERNETES_OPTIONS
from ..module_utils._ansible.shared.load import LOAD_OPTIONS
from ..module_utils._ansible.shared.progress import PROGRESS_OPTIONS
from ..module_utils._ansible.shared.runner import run


def main() -> None:
    options = {
        "dest": {"type": "path"},
        "hypervisors": {"type": "dict"},
        "history_hours": {"type": "float", "default": 168},
        "wait_for_migrations": {"type": "int", "default": 0},
    }
    module = AnsibleModule(
        argument_spec={**CONNECTION_OPTIONS, **PROGRESS_OPTIONS, **KUBERNETES_OPTIONS, **LOAD_OPTIONS, **options},
        add_file_common_args=True,
        supports_check_mode=True,
    )
    run(module, gather_facts)


if __name__ == "__main__":
    main()
