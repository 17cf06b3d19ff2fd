---
# Needs a running, seeded lab in the environment. tests/integration/test_molecule.py provides one.
prerun: false
dependency:
  name: galaxy
  enabled: false
driver:
  name: default
  options:
    managed: false
    ansible_connection_options:
      ansible_connection: local
platforms:
  - name: localhost
scenario:
  test_sequence:
    - converge
    - idempotence
    - verify
