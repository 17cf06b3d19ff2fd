---
- name: report | Show the result
  ansible.builtin.debug:
    msg: "{{ migrate_result.summary }}"

- name: report | Publish the result in short
  ansible.builtin.set_stats:
    data: >-
      {{ {'evenkeel_result' ~ __evenkeel_artifact_suffix | default(''):
          migrate_result.digest | combine(__migrate_verdict, {'earlier_rounds': __migrate_rounds})} }}
    per_host: false
    aggregate: false

- name: report | Fail if the run did
  ansible.builtin.fail:
    msg: "{{ migrate_result.msg | default('Moves are left after the last batch, so someone else is moving these servers.') }}"
  when:
    - __migrate_failed
    - not (__migrate_may_replan | default(false) and migrate_result.can_replan | default(false))
