---
# Tasks for maintenance_tasks: update every package, and reboot. After a kill they run again from the top.
- name: Update and reboot
  become: true
  block:
    - name: Find the package manager
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", pkg_mgr]

    - name: Update the packages with apt
      ansible.builtin.apt:
        update_cache: true
        upgrade: dist
      when: ansible_facts.pkg_mgr == 'apt'

    - name: Update the packages with another manager
      ansible.builtin.package:
        name: "*"
        state: latest  # noqa: package-latest
      when: ansible_facts.pkg_mgr != 'apt'

    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: 1800
