---
galaxy_info:
  author: The Evenkeel maintainers
  description: Empty compute hosts of an OpenStack cloud for maintenance, together or one by one.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  galaxy_tags: [cloud, openstack, migration]
dependencies: []
