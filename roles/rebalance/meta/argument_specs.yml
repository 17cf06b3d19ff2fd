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
          description: The name of a cloud in C(clouds.yaml), or a mapping of its settings. By default, C(OS_*) variables.
          type: raw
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
        rebalance_only_drain:
          description: Plan only the moves that the drain and the hard rules need, whatever the policy's goal.
          type: bool
          default: false
        rebalance_drain_locked:
          description: Whether locked servers leave the hosts to empty. By default as the policy says, and so not.
          type: bool
        rebalance_drain_stopped:
          description: Whether stopped servers leave them, by cold migration. By default as the policy says, and so not.
          type: bool
        rebalance_report_name:
          description: The name, without C(.html), of the report in O(rebalance_output_dir). If it is empty, none is written.
          type: str
          default: report
        rebalance_max_moves:
          description: The most moves to plan, whatever the policy says. Empty text leaves it to the policy.
          type: raw
        rebalance_seed:
          description: The seed of the search. By default, that of M(evenkeel.cloud.migration_plan).
          type: int
        rebalance_time_limit:
          description: The most seconds to search for. By default, the limit of M(evenkeel.cloud.migration_plan).
          type: float
      rebalance_wait_for_migrations:
        description:
          - Seconds to wait before planning for live migrations in flight to end. If some remain, the role fails. V(0),
            and check mode, plan at once.
        type: int
        default: 3600
      rebalance_replans:
        description:
          - How many times to plan again without the servers whose moves failed, if none was harmed.
          - All rounds share the limits on moves, and the role still fails at the end.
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
