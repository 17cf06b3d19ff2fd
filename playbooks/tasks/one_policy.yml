---
# If one replaced the other, an answer such as "max_moves: 5" would drop the file's hard rules unseen.
- name: one_policy | Refuse two policies
  ansible.builtin.fail:
    msg: Give evenkeel_policy or evenkeel_policy_file, not both.
  when: __evenkeel_two_policies
