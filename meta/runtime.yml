---
requires_ansible: ">=2.16.0"
action_groups:
  openstack:
    - live_migrate
    - placement_facts
