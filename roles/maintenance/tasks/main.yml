---
- name: Refuse a play that could not take the hosts through the waves together
  ansible.builtin.fail:
    msg: "The play must have localhost as its first host, as in 'hosts: localhost,compute', and no 'serial'."
  run_once: true  # noqa: run-once[task] (the role needs the linear strategy)
  when: ansible_play_batch[0] != 'localhost' or ansible_play_batch | length != ansible_play_hosts | length

# Here and below, a host with nothing to do includes an empty file. A condition would print a line for each such host.
- name: Plan, list or close
  ansible.builtin.include_tasks: "{{ ('plan.yml' if __maintenance_plans else 'manage.yml') if __maintenance_leads else 'idle.yml' }}"

- name: Run the waves
  ansible.builtin.include_tasks: "{{ 'waves.yml' if __maintenance_now.more | default(false) else 'idle.yml' }}"

- name: Report
  ansible.builtin.include_tasks: "{{ 'report.yml' if __maintenance_leads and __maintenance_runs else 'idle.yml' }}"
