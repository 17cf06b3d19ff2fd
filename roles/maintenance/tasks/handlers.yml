---
- name: handlers | Run the handlers of your tasks
  ansible.builtin.meta: flush_handlers
