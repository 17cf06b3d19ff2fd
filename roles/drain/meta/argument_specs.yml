---
argument_specs:
  main:
    short_description: Empty compute hosts for maintenance
    description:
      - First previews the drain, and refuses it if it is impossible. Then disables the services, plans again if
        the hosts have changed, migrates the servers and checks that the hosts are empty.
      - If anything is left on a host, the role names it, says what to do about it, and fails.
      - The throttles are those of the role C(evenkeel.cloud.migrate). Check mode only previews.
    author: The Evenkeel maintainers
    options:
      <<: &enabling
        drain_hosts:
          description: The hosts, as a list or as text with commas. An entry may also be a hypervisor's name, an
            inventory group, an aggregate or a pattern.
          type: raw
        drain_cloud:
          description: The name of a cloud in C(clouds.yaml), or a mapping of its settings. By default, the C(OS_*)
            variables are used.
          type: raw
        drain_up_timeout:
          description: Seconds to wait for a service to be up before it is enabled.
          type: int
          default: 1800
        drain_new_report:
          description:
            - Whether a service counts as up only after it has sent Nova a new report. Nova still shows a stopped
              service as up for a short time.
          type: bool
          default: true
      drain_kubernetes:
        description:
          - Kubernetes clusters to keep safe, as for M(evenkeel.cloud.placement_facts).
          - Those with C(update_labels) have their nodes labelled after the moves, also after a failure.
        type: list
        elements: dict
      drain_policy:
        description:
          - The policy, whose rules and costs choose the targets. Its C(goal) and its own C(drain) list are ignored.
          - Give this, O(drain_policy_file) or neither.
        type: raw
      drain_policy_file:
        description: A file that holds the policy.
        type: path
      drain_inventory_groups:
        description:
          - The inventory groups of the compute hosts and the schedulers, as a list or as text with commas.
          - The role reads them one after another with M(evenkeel.cloud.hypervisor_facts). To read them side by side,
            import the playbook C(evenkeel.cloud.read_hypervisors) before your play.
        type: raw
      drain_load:
        description: Where to read measured load, as for the option C(load) of M(evenkeel.cloud.placement_facts).
        type: dict
      drain_effort:
        description: Multiplies the work that the search may do. V(4) allows four times the usual work. The default is 1.
        type: raw
      drain_workers:
        description:
          - How many processes search a cloud of about 250 hosts or more. The plan does not depend on it.
          - The default is one for each core, up to 4.
        type: raw
      drain_output_dir:
        description:
          - The folder for C(snapshot.json), C(plan.json) and C(result.json). It is created if need be.
          - A rolling drain writes them to C(hosts/NAME) in it. The latest preview is in C(preview).
        type: path
        default: evenkeel-output
      drain_allow_partial:
        description: Move the servers that can move, even if the preview shows that others cannot. The role still fails,
          because the hosts are not empty.
        type: bool
        default: false
      drain_locked:
        description: Whether locked servers move too. By default the policy decides, and its default is V(false).
        type: bool
      drain_stopped:
        description: Whether stopped servers move too, by cold migration. By default the policy decides, and its default
          is V(false).
        type: bool
      drain_excluded:
        description: Whether servers that the policy excludes move too, unless it excludes them by id. If this is empty,
          the policy decides, and its default is V(false).
        type: raw
      drain_nothing_else:
        description: Whether only the servers on these hosts may move, so that no rule is fixed elsewhere. If this is
          empty, the policy decides, and its default is V(false).
        type: raw
      drain_note:
        description: Text to add to the reason that Nova shows for the disabled services, such as a ticket number.
        type: str
      drain_settle_timeout:
        description: Seconds to wait, before each plan, for builds and migrations that involve the hosts.
        type: int
        default: 900
      drain_rolling:
        description:
          - Drain one host at a time, run the task files for it, wait for its service to be up, and enable it again.
          - The task files find the host's name in C(drain_host). If one fails, the role stops with the host disabled.
        type: bool
        default: false
      drain_tasks_when_disabled:
        description: For a rolling drain, a task file to run once the host is disabled, before its servers move.
        type: path
      drain_tasks_when_empty:
        description: For a rolling drain, a task file to run once the host is verified to be empty.
        type: path
      drain_tasks_when_up:
        description: For a rolling drain, a task file to run once the service is up again, before it is enabled.
        type: path
      drain_base_dir:
        description:
          - The folder from which the relative paths of the task files start.
          - The default is the playbook's folder. The collection's playbooks set the folder where you run the command.
        type: path
  enable:
    short_description: Enable again the hosts that a drain disabled
    description: Waits until the services are up, and enables them. A service that someone else disabled stays disabled.
    author: The Evenkeel maintainers
    options: *enabling
