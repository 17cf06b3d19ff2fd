---
galaxy_info:
  author: The Evenkeel maintainers
  description: Service every compute host of an OpenStack cloud, wave by wave.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [cloud, openstack, migration]
dependencies: []
