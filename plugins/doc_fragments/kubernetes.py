# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubernetes:
    description:
      - Kubernetes clusters whose nodes are servers of this cloud. The collection's C(docs/guide/kubernetes.md) is the
        guide.
      - This needs the Python library C(kubernetes).
    type: list
    elements: dict
    suboptions:
      kubeconfig:
        description:
          - The path of the cluster's kubeconfig.
          - One cluster may leave it out. It is then reached through C(K8S_AUTH_HOST), C(K8S_AUTH_API_KEY),
            C(K8S_AUTH_VERIFY_SSL) and C(K8S_AUTH_SSL_CA_CERT), which AWX's Kubernetes credential sets.
        type: path
      context:
        description: The context to use. The default is the kubeconfig's current one.
        type: str
      project:
        description: The id or name of the project that holds the nodes. A node that names a server of another project
          is ignored, with a warning.
        type: str
        required: true
      name:
        description:
          - The cluster's name in rules and reports.
          - The default is the context's name, or C(PROJECT/CONTEXT) if clusters share that. Without a kubeconfig, it is
            the project.
        type: str
      allow_unread:
        description:
          - Warn instead of failing if the cluster cannot be read, or its labels cannot be set.
          - Plans then move none of its nodes. If its nodes are not known, they move no server of its project.
        type: bool
        default: false
      allow_exec:
        description: Accept a kubeconfig whose user has C(exec) or C(auth-provider). Whoever wrote it can then run any
          program on this machine, with your cloud's credentials.
        type: bool
        default: false
      allow_token_file:
        description: Accept a kubeconfig whose user has C(tokenFile). Whoever wrote it can then have a file of this
          machine sent to them.
        type: bool
        default: false
      timeout_seconds:
        description: The most time for all the work on this cluster, up to 3600.
        type: float
        default: 120
      update_labels:
        description: Whether the roles run M(evenkeel.cloud.kubernetes_labels) for this cluster after their moves. The
          modules themselves ignore it.
        type: bool
        default: false
"""
