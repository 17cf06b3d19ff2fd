---
namespace: evenkeel
name: cloud
version: 0.1.0
description: Keep an OpenStack cloud well placed with planned, checked live migrations.
readme: README.md
authors:
  - The Evenkeel maintainers
license:
  - GPL-3.0-or-later
# Galaxy requires an address, and the project has no public one yet.
repository: https://example.org/evenkeel/cloud
tags:
  - cloud
  - openstack
  - migration
  - scheduling
build_ignore:
  - .*
  - "*/.*"
  - "*.tar.gz"
  - Makefile
  - awx
  - build
  - dist
  - evenkeel-output
  - extensions
  - pyproject.toml
  - requirements-bench.txt
  - requirements-dev.txt
  - requirements-packaging.txt
  - tests
  - tools
  - venv
