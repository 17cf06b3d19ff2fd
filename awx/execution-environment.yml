---
# ansible-builder build --file awx/execution-environment.yml --context build/ee --tag IMAGE
version: 3
images:
  base_image:
    name: almalinux:9  # BASE IMAGE: replace with any that has dnf and the package python3.11
dependencies:
  python_interpreter:
    package_system: python3.11
    python_path: /usr/bin/python3.11
  ansible_core:
    package_pip: ansible-core>=2.16
  ansible_runner:
    package_pip: ansible-runner
  python:
    - kubernetes  # optional for the collection, so its own list leaves it out
  galaxy:
    collections:
      - name: ./evenkeel
        type: dir
# The collection comes from this checkout, so that the build needs no Galaxy server.
# Its meta/execution-environment.yml names the libraries.
additional_build_files:
  - {src: ../galaxy.yml, dest: evenkeel}
  - {src: ../LICENSE, dest: evenkeel}
  - {src: ../README.md, dest: evenkeel}
  - {src: ../requirements.txt, dest: evenkeel}
  - {src: ../meta, dest: evenkeel/meta}
  - {src: ../playbooks, dest: evenkeel/playbooks}
  - {src: ../plugins, dest: evenkeel/plugins}
  - {src: ../roles, dest: evenkeel/roles}
