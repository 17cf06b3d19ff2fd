---
argument_specs:
  main:
    short_description: Gather facts, plan, migrate and report
    description:
      - Plans on fresh facts, and hands the plan to the role C(evenkeel.cloud.migrate), whose throttles apply.
      - Plans at most 50 moves, unless the policy or O(rebalance_max_moves) sets a limit or hosts are to be emptied.
    author: The Evenkeel maintainers
    options:
      <<: &planning
        rebalance_cloud:
          description: The name of a cloud in C(clouds.yaml), or a mapping of its settings. By default, the C(OS_*)
            variables are used.
          type: raw
        rebalance_kubernetes:
          description:
            - Kubernetes clusters to keep safe, as for M(evenkeel.cloud.placement_facts).
            - Those with C(update_labels) have their nodes labelled after the moves, also after a failure.
          type: list
          elements: dict
        rebalance_policy:
          description: The policy, as a mapping or as text. Give this, O(rebalance_policy_file) or neither.
          type: raw
        rebalance_policy_file:
          description: A file that holds the policy.
          type: path
        rebalance_output_dir:
          description: The folder for C(snapshot.json), C(plan.json) and C(result.json). It is created if need be.
          type: path
          default: evenkeel-output
        rebalance_plan_file:
          description: Write the plan to this file, instead of C(plan.json) in O(rebalance_output_dir).
          type: path
        rebalance_inventory_groups:
          description:
            - The inventory groups of the compute hosts and the schedulers, as a list or as text with commas.
            - The role reads them one after another with M(evenkeel.cloud.hypervisor_facts). To read them side by side,
              import the playbook C(evenkeel.cloud.read_hypervisors) before your play.
          type: raw
        rebalance_load:
          description: Where to read measured load, as for the option C(load) of M(evenkeel.cloud.placement_facts).
          type: dict
        rebalance_zones:
          description: The zones to plan for, as a list or as text with commas, instead of the policy's C(scope.zones).
          type: raw
        rebalance_drain_hosts:
          description:
            - Hosts to empty, as a list or as text with commas, instead of the policy's C(drain). They are not disabled.
          type: raw
        rebalance_later_hosts:
          description: Hosts that will be drained afterwards. The servers of this drain go there only if they must.
          type: raw
        rebalance_move_servers:
          description:
            - Move these servers and no others, whatever the policy's goal. Give ids, whole names and selectors, as a
              list or as text with commas.
            - The role fails if one of them is not moved.
          type: raw
        rebalance_move_to:
          description: The hosts for O(rebalance_move_servers). By default, each server goes to any other host.
          type: raw
        rebalance_only_drain:
          description: Plan only the moves that the drain and the hard rules need, whatever the policy's goal.
          type: bool
          default: false
        rebalance_drain_locked:
          description: Whether locked servers leave the hosts to empty. By default the policy decides, and its default
            is V(false).
          type: bool
        rebalance_drain_stopped:
          description: Whether stopped servers leave the hosts to empty, by cold migration. By default the policy
            decides, and its default is V(false).
          type: bool
        rebalance_drain_excluded:
          description: Whether servers that the policy excludes leave the hosts to empty, unless it excludes them by id.
            If this is empty, the policy decides, and its default is V(false).
          type: raw
        rebalance_drain_nothing_else:
          description: Whether only the servers on the hosts to empty may move, so that no rule is fixed elsewhere. If
            this is empty, the policy decides, and its default is V(false).
          type: raw
        rebalance_report_name:
          description: The name, without C(.html), of the report in O(rebalance_output_dir). If it is empty, none is written.
          type: str
          default: report
        rebalance_max_moves:
          description: The most moves to plan. It overrides the policy, unless it is empty text.
          type: raw
        rebalance_seed:
          description: The seed for the random choices of the search. The default is 1.
          type: int
        rebalance_time_limit:
          description: The most seconds that the search may take. By default, it stops after a fixed amount of work.
          type: float
        rebalance_effort:
          description: Multiplies the work that the search may do. V(4) allows four times the usual work. The default is 1.
          type: raw
        rebalance_workers:
          description:
            - How many processes search a cloud of about 250 hosts or more. The plan does not depend on it.
            - The default is one for each core, up to 4.
          type: raw
      rebalance_wait_for_migrations:
        description:
          - Before planning, wait this many seconds at most for live migrations in flight to end. If some are still
            running then, the role fails.
          - With V(0), and in check mode, the role does not wait.
        type: int
        default: 3600
      rebalance_retries:
        description:
          - How many times to plan again with other targets, after a move was refused or has failed without harm to its
            server. A server that has had this many other targets stays where it is.
          - The role succeeds if each such server has then moved. A canary that fails gets no other target.
        type: int
        default: 2
      rebalance_replans:
        description:
          - How many times to plan again after such failures, in addition to O(rebalance_retries).
          - The limits C(max_moves), C(max_moved_gib), C(max_moves_per_project) and C(project_max_moves) hold for all
            rounds together.
          - The role still fails at the end if it has given up a server.
        type: int
        default: 0
  plan:
    short_description: Plan, and leave the cloud as it is
    description: Writes and prints a plan, for a snapshot file or for the cloud as it is now.
    author: The Evenkeel maintainers
    options:
      <<: *planning
      rebalance_snapshot_file:
        description: Plan for this snapshot, with no cloud, instead of gathering facts.
        type: path
      rebalance_notice_time:
        description:
          - When you will apply the plan, with the time zone, such as C(2026-03-01T02:00+01:00).
          - With it, each project whose servers move gets a notice in the folder C(notices) of O(rebalance_output_dir).
        type: raw
      rebalance_reuse_facts:
        description:
          - Plan on the facts that this role gathered last, and do not read the cloud again.
          - They are C(snapshot.json) in O(rebalance_output_dir), or in check mode C(ansible_facts.evenkeel_snapshot).
        type: bool
        default: false
