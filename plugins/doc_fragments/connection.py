# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cloud:
    description:
      - The name of a cloud in C(clouds.yaml), or a mapping with the keys of such an entry.
      - A mapping is complete in itself. C(clouds.yaml) and the C(OS_*) variables are then not read.
      - If you leave it out, E(OS_CLOUD) names the cloud. If that is not set either, the C(OS_*) variables or the only
        cloud in C(clouds.yaml) are used.
    type: raw
  auth:
    description:
      - The credentials that O(auth_type) needs.
      - For a password, C(auth_url), C(username), C(password), C(project_name), C(user_domain_name) and
        C(project_domain_name).
      - For an application credential, C(auth_url), C(application_credential_id) and C(application_credential_secret).
    type: dict
  auth_type:
    description: The keystoneauth plug-in, such as V(v3applicationcredential). The default is V(password).
    type: str
  region_name:
    description: The region. Needed if the cloud has several and its settings name none.
    type: str
  interface:
    description: Which of the catalog's endpoints to use. The default is V(public).
    type: str
    choices: [admin, internal, public]
    aliases: [endpoint_type]
  validate_certs:
    description: Whether to verify the APIs' TLS certificates. By default, they are verified.
    type: bool
    aliases: [verify]
  ca_cert:
    description: A file of CA certificates with which to verify the APIs.
    type: path
    aliases: [cacert]
  client_cert:
    description: A file with the TLS certificate of the client.
    type: path
    aliases: [cert]
  client_key:
    description: A file with the key of O(client_cert).
    type: path
    aliases: [key]
  api_timeout:
    description:
      - Seconds to wait for a connection, and for each answer.
      - The defaults are 5 seconds for a connection and 15 for an answer while logging in, and 10 and 120 afterwards.
    type: float
  sdk_log_path:
    description: A file to which each request is logged. Secrets and the details of servers are left out.
    type: path
  sdk_log_level:
    description: V(DEBUG) adds authentication and version discovery to O(sdk_log_path).
    type: str
    choices: [INFO, DEBUG]
    default: INFO
notes:
  - The connection options are those of the C(openstack.cloud) collection, which need not be installed.
  - Needs compute API 2.68 or later, and credentials with the admin role.
"""
