---
galaxy_info:
  author: The Evenkeel maintainers
  description: Carry out a migration plan on an OpenStack cloud, with checks and throttles.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [cloud, openstack, migration]
dependencies: []
