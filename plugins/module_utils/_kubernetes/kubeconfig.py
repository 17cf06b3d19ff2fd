"""How to reach each cluster: the operator's options, and the part of a tenant's kubeconfig that is safe to use."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from .._model.errors import InputError
from .._model.kubernetes import MAX_CLUSTERS

Json = dict[str, Any]

MAX_KUBECONFIG_BYTES = 1 << 20
MAX_TIMEOUT_SECONDS = 3600
CERTIFICATES = ("certificate-authority", "client-certificate", "client-key")
# All that is taken from a cluster and a user. So a key that a later client learns to obey does nothing here.
_TEXTS = ("server", "tls-server-name", "proxy-url", "token", "tokenFile", "username", "password", *CERTIFICATES)
_KEPT = {
    **dict.fromkeys([*_TEXTS, *(f"{key}-data" for key in CERTIFICATES)], str),
    **{"insecure-skip-tls-verify": bool, "exec": dict, "auth-provider": dict},
}
_RISKS = {
    "exec": ("allow_exec", "runs a program on this machine"),
    "auth-provider": ("allow_exec", "can run a program on this machine, or use this machine's own credentials"),
    "tokenFile": ("allow_token_file", "sends a file of this machine to the cluster"),
}


@dataclass(frozen=True, kw_only=True)
class Access:
    name: str
    project: str
    allow_unread: bool
    timeout_seconds: float
    folder: Path  # where the kubeconfig's relative paths start
    cluster: Json = field(repr=False)
    user: Json = field(repr=False)


def plain(name: str) -> str:
    """A name that a tenant chose, short and with no character that means something to a terminal or a template."""
    return re.sub(r"[^\w.:@/-]", "?", name[:253], flags=re.ASCII)


def read_access(entries: Sequence[Mapping[str, Any]], environment: Mapping[str, str]) -> list[Access]:
    """`entries` are those of the option `kubernetes`. No cluster is contacted."""
    if len(entries) > MAX_CLUSTERS:
        raise InputError(f"kubernetes: expected at most {MAX_CLUSTERS:,} clusters. Plan for one region at a time.")
    if sum(not entry["kubeconfig"] for entry in entries) > 1:
        raise InputError("kubernetes: the K8S_AUTH_* variables describe one cluster. Give the others a kubeconfig.")
    found = [_access(entry, environment, f"kubernetes[{index}]") for index, entry in enumerate(entries)]
    # Some installers give every cluster the same context.
    uses = Counter(each.name for each in found)
    found = [
        replace(each, name=f"{each.project}/{each.name}") if uses[each.name] > 1 and not entry["name"] else each
        for each, entry in zip(found, entries, strict=True)
    ]
    for name, count in Counter(each.name for each in found).items():
        if count > 1:
            raise InputError(f"kubernetes: {count} clusters are called {name!r}. Give each its own 'name'.")
    return found


def _access(entry: Mapping[str, Any], environment: Mapping[str, str], where: str) -> Access:
    if not entry["project"]:
        raise InputError(f"{where}: project is empty. Give the id or name of the project that holds the nodes.")
    if not 0 < (seconds := entry["timeout_seconds"]) <= MAX_TIMEOUT_SECONDS:
        raise InputError(f"{where}: timeout_seconds: expected a number above 0, up to {MAX_TIMEOUT_SECONDS:,}.")
    if path := entry["kubeconfig"]:
        where = f"{where}: {path}"
        context, cluster, user = _chosen(_load(Path(path), where), entry["context"], where)
    else:
        context, (cluster, user) = entry["project"], _from_environment(environment, where)
    for key, (option, risk) in _RISKS.items():
        if key in user and not entry[option]:
            raise InputError(
                f"{where}: the user has '{key}', which {risk}. Ask for a kubeconfig that holds a token. "
                f"Or read the file, and if you trust it, set '{option}: true' for this cluster."
            )
    if not _is_address(cluster.get("server", "")):
        raise InputError(f"{where}: the server must be an address like https://HOST:6443, with no login and no query.")
    return Access(
        name=entry["name"] or plain(context),
        project=entry["project"],
        allow_unread=entry["allow_unread"],
        timeout_seconds=seconds,
        folder=Path(path).absolute().parent if path else Path.cwd(),
        cluster=cluster,
        user=user,
    )


def _load(file: Path, where: str) -> object:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_KUBECONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"{where}: cannot be read: {error.strerror}. Check the path.") from None
    if len(content) > MAX_KUBECONFIG_BYTES:
        raise InputError(f"{where}: is larger than 1 MB. Keep only this cluster's context in it.")
    try:
        # A few nested merges of aliases can fill the memory.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(content, yaml.SafeLoader)):
            raise InputError(f"{where}: has a YAML alias. Write its value out.")
        return yaml.safe_load(content)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError):
        # The parser's own message would quote the file, and so perhaps a token.
        raise InputError(f"{where}: is not valid YAML. Check it with 'kubectl config view'.") from None


def _chosen(config: object, context: str | None, where: str) -> tuple[str, Json, Json]:
    """The context's name, its cluster and its user."""
    if not isinstance(config, dict):
        raise InputError(f"{where}: is not a kubeconfig. Check it with 'kubectl config view'.")

    def named(kind: str, name: object) -> Json:
        listed = config.get(f"{kind}s")
        for each in listed if isinstance(listed, list) and isinstance(name, str) else ():
            if isinstance(each, dict) and each.get("name") == name and isinstance(found := each.get(kind), dict):
                return found
        what = f"the {kind} {plain(name)!r}" if name and isinstance(name, str) else f"a {kind}"
        raise InputError(f"{where}: lacks {what}. Set 'context' to one that 'kubectl config get-contexts' lists.")

    def kept(section: Json) -> Json:
        values = {key: section[key] for key in _KEPT if section.get(key) not in (None, "")}
        if wrong := [key for key, value in values.items() if not isinstance(value, _KEPT[key])]:
            raise InputError(f"{where}: '{wrong[0]}' has the wrong type. Check it with 'kubectl config view'.")
        return values

    name = context or config.get("current-context")
    chosen = named("context", name)
    user = kept(named("user", chosen["user"])) if chosen.get("user") else {}
    return str(name), kept(named("cluster", chosen.get("cluster"))), user


def _from_environment(environment: Mapping[str, str], where: str) -> tuple[Json, Json]:
    """As AWX's Kubernetes credential sets it."""
    host, token = (environment.get(f"K8S_AUTH_{name}", "").strip() for name in ("HOST", "API_KEY"))
    if not (host and token):
        raise InputError(
            f"{where}: there is no kubeconfig, and K8S_AUTH_HOST or K8S_AUTH_API_KEY is not set. "
            "Give a kubeconfig, or in AWX add a Kubernetes credential to the job template."
        )
    cluster: Json = {"server": host if "://" in host else f"https://{host}"}
    if environment.get("K8S_AUTH_VERIFY_SSL", "").lower() in ("false", "no", "off", "0"):
        cluster["insecure-skip-tls-verify"] = True
    elif authority := environment.get("K8S_AUTH_SSL_CA_CERT"):
        cluster["certificate-authority"] = authority
    return cluster, {"token": token}


def _is_address(server: str) -> bool:
    try:
        parts = urlsplit(server)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not re.search(r"[?#@\s]", server)
