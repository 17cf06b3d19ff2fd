# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  progress_file:
    description:
      - A file to which lines of progress are appended, instead of being shown.
      - Leave it out on a local connection, and the lines appear in Ansible's output while the task runs.
    type: path
"""
