---
- name: one_load | Refuse a variable that would be ignored
  ansible.builtin.fail:
    msg: Load is measured when facts are gathered, so give evenkeel_load or evenkeel_snapshot_file, not both.
  when: __evenkeel_snapshot_file != '' and __evenkeel_load is truthy
