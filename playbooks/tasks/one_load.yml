---
- name: one_load | Refuse a variable that would be ignored
  ansible.builtin.fail:
    msg: >-
      {{ 'Load is measured' if __evenkeel_load else 'Clusters are read' }} when facts are gathered, so give
      {{ 'evenkeel_load' if __evenkeel_load else 'evenkeel_kubernetes' }} or evenkeel_snapshot_file, not both.
  when: __evenkeel_snapshot_file != '' and (__evenkeel_load or __evenkeel_kubernetes) is truthy
