---
# What setup.yml creates in AWX. Edit this file, or override it with -e.

# Required: the image built from execution-environment.yml, and the git repository that holds this folder as awx/.
evenkeel_awx_image: ""
evenkeel_awx_project_url: ""

evenkeel_awx_organization: Default
# The names of credentials in AWX, if the registry or the repository needs one.
evenkeel_awx_registry_credential: ""
evenkeel_awx_project_credential: ""

# The cloud's credential in AWX, with the admin role.
evenkeel_awx_credential: Evenkeel
# To have it created, give auth_url, id and secret here, from a vault. Otherwise it must exist.
evenkeel_awx_application_credential: {}

# To have the hypervisors read: an inventory of your own in AWX, and a machine credential that can become root there.
# Then set evenkeel_inventory_groups below. The default is an empty inventory, which is created.
evenkeel_awx_inventory: Evenkeel
evenkeel_awx_machine_credential: ""

# A Kubernetes credential in AWX, for the one cluster under evenkeel_kubernetes that has no kubeconfig.
evenkeel_awx_kubernetes_credential: ""

# The teams that get the roles of an approver and of an operator. They are created if need be; add their members in AWX.
evenkeel_awx_approvers: Evenkeel approvers
evenkeel_awx_operators: Evenkeel operators

# Variables for every job, and the surveys' defaults. A policy file's path starts from the repository's top.
evenkeel_awx_vars:
  migrate_max_parallel: 2
  # evenkeel_policy_file: examples/nightly.yml
  # evenkeel_inventory_groups: [compute, nova-scheduler]
  # maintenance_tasks: update_and_reboot.yml
  # migrate_control_aggregate: evenkeel

# Seconds. Less than migrate_max_plan_age, and than the time to the next nightly run, which would have to wait.
evenkeel_awx_approval_timeout: 72000

evenkeel_awx_nightly: false
evenkeel_awx_nightly_rule: DTSTART;TZID=UTC:20260101T020000 RRULE:FREQ=DAILY;INTERVAL=1
evenkeel_awx_nightly_template: Evenkeel plan, approve, apply

evenkeel_awx_audit: false
evenkeel_awx_audit_rule: DTSTART;TZID=UTC:20260101T070000 RRULE:FREQ=DAILY;INTERVAL=1

# The regions or zones of a large estate, each with jobs of its own. Only name and vars are required.
evenkeel_awx_parts: []
#  - name: north
#    vars: {evenkeel_region: North, migrate_max_parallel: 4}
#    instance_groups: [north]
#    credential: Evenkeel north
#  - name: south_az1
#    vars: {evenkeel_region: South, evenkeel_zones: [az1]}
