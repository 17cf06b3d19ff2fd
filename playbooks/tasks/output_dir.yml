---
- name: output_dir | Create the output folder
  ansible.builtin.file:  # noqa: risky-file-permissions (the operator's umask decides)
    path: "{{ __evenkeel_output_dir }}"
    state: directory
  vars:
    # For a localhost in an inventory, discovery can pick a Python that does not run.
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  changed_when: false
