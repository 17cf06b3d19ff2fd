---
argument_specs:
  main:
    short_description: Empty compute hosts for maintenance
    description:
      - Previews the drain and refuses an impossible one. Then disables the services, plans again on fresh facts,
        migrates and verifies. Fails as "not empty" if anything is left, and names it with its remedy.
      - The throttles are those of the role C(evenkeel.cloud.migrate). Check mode only previews.
    author: The Evenkeel maintainers
    options:
      <<: &enabling
        drain_hosts:
          description: The hosts, as a list or as text with commas.
          type: raw
        drain_cloud:
          description: The name of a cloud in C(clouds.yaml), or a mapping of its settings. By default, C(OS_*) variables.
          type: raw
        drain_up_timeout:
          description: Seconds to wait for a service to be up before it is enabled.
          type: int
          default: 1800
        drain_new_report:
          description:
            - Whether a service counts as up only once it has reported to Nova anew. Nova calls a stopped one up for a
              while.
          type: bool
          default: true
      drain_policy:
        description:
          - The policy, whose rules and costs choose the targets. Its goal and its own C(drain) are set aside.
          - Give this, O(drain_policy_file) or neither.
        type: raw
      drain_policy_file:
        description: A file that holds the policy.
        type: path
      drain_load:
        description: Where to read measured load, as for the option C(load) of M(evenkeel.cloud.placement_facts).
        type: dict
      drain_output_dir:
        description:
          - The folder for C(snapshot.json), C(plan.json) and C(result.json). It is created if need be.
          - A rolling drain writes them to C(hosts/NAME) in it. The latest preview is in C(preview).
        type: path
        default: evenkeel-output
      drain_allow_partial:
        description: Move what can move even if the preview shows that not all can. The role still fails as "not empty".
        type: bool
        default: false
      drain_locked:
        description: Whether locked servers move too. By default as the policy says, and so not.
        type: bool
      drain_stopped:
        description: Whether stopped servers move too, by cold migration. By default as the policy says, and so not.
        type: bool
      drain_note:
        description: Words to add to the reason with which the services are disabled.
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
  enable:
    short_description: Enable again the hosts that a drain disabled
    description: Waits until the services are up, and enables them. One that someone else disabled stays disabled.
    author: The Evenkeel maintainers
    options: *enabling
