---
argument_specs:
  main:
    short_description: Service every compute host, wave by wave
    description:
      - Plans the waves and their moves. For each wave it disables and empties the hosts, runs your tasks on them side by
        side, and enables them again. Nova records the hosts that are done, so a campaign can be resumed.
      - The play must have localhost as its first host, and then the compute hosts.
      - The throttles, the windows and the control value are those of the role C(evenkeel.cloud.migrate).
    author: The Evenkeel maintainers
    options:
      maintenance_action:
        description: What to do. V(preview) and check mode only show the plan. V(unlock) lets a new run begin after
          one on another machine was killed.
        type: str
        default: run
        choices: [run, preview, list, close, unlock]
      maintenance_campaign:
        description: The campaign's name. Run it again with the same name to resume it.
        type: raw
      maintenance_tasks:
        description: A file with your tasks. They run on each host of a wave when it is disabled and empty.
        type: str
      maintenance_check_tasks:
        description: A file with tasks that run on each host when its compute service is up again. If they fail, the
          host stays disabled.
        type: str
      maintenance_base_dir:
        description: The folder from which the paths of those files start. By default, it is the playbook's.
        type: str
      maintenance_cloud:
        description: The name of a cloud in C(clouds.yaml), or a mapping of its settings. By default, the C(OS_*)
          variables are used.
        type: raw
      maintenance_kubernetes:
        description:
          - Kubernetes clusters to keep safe, as for M(evenkeel.cloud.placement_facts).
          - Those with C(update_labels) have their nodes labelled after the moves, also after a failure.
        type: list
        elements: dict
      maintenance_policy:
        description: The policy, as a mapping or as text. Its goal is replaced by C(maintenance).
        type: raw
      maintenance_policy_file:
        description: A file with the policy.
        type: str
      maintenance_plan_file:
        description: An approved plan, in place of a policy. Its waves are kept where that is possible.
        type: str
      maintenance_packed_plan:
        description: The same, as the artifact of an earlier AWX job.
        type: str
      maintenance_hosts:
        description: Replaces the policy's C(maintenance.hosts).
        type: raw
      maintenance_at_once:
        description: Replaces the policy's C(maintenance.at_once).
        type: raw
      maintenance_when_blocked:
        description: What to do about a host that cannot be emptied.
        type: str
        default: stop
        choices: [stop, skip]
      maintenance_max_setbacks:
        description: How many waves in a row may fail to empty their hosts, before the run stops.
        type: int
        default: 2
      maintenance_nova_host:
        description: A host variable. Set it to Nova's name for a host that has another name in the inventory.
        type: str
      maintenance_settle_timeout:
        description: Seconds to wait for builds and migrations on a host, and for a server to stop or start.
        type: int
        default: 900
      maintenance_up_timeout:
        description: Seconds to wait for a compute service to be up.
        type: int
        default: 1800
      maintenance_new_report:
        description: Whether a service counts as up only after it has sent Nova a new report.
        type: bool
        default: true
      maintenance_effort:
        description: Multiplies the work that the search may do.
        type: raw
      maintenance_output_dir:
        description: The folder for the plan and its report. A run writes to C(campaign) inside it.
        type: str
        default: evenkeel-output
