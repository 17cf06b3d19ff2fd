---
galaxy_info:
  author: The Evenkeel maintainers
  description: Gather facts, plan, migrate and report, to keep an OpenStack cloud well placed.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [cloud, openstack, migration]
dependencies: []
