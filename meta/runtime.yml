---
requires_ansible: ">=2.16.0"
action_groups:
  openstack:
    - compute_service
    - drain_check
    - kubernetes_labels
    - live_migrate
    - maintenance_campaign
    - placement_facts
