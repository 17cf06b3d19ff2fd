"""An audit as one page."""

from __future__ import annotations

from collections.abc import Mapping

from ..._model.audit import Audit, Finding
from ..._model.snapshot import Snapshot
from ..formatting import audit_headline, capacity_rows, findings_by_kind, page_counted
from ..subject import provenance
from .templates import filled_in

_TONES = {"critical": "bad", "warning": "warn", "note": "plain"}
_SERVERS_LISTED = 500


def render_audit(audit: Audit, snapshot: Snapshot, files: Mapping[str, str]) -> str:
    servers = {server.id: server for server in snapshot.servers}

    def described(finding: Finding) -> list[list[str]]:
        listed = map(servers.__getitem__, finding.server_ids[:_SERVERS_LISTED])
        return [[each.name, snapshot.project_of(each), each.host, each.id] for each in listed]

    return filled_in(
        "audit.html.j2",
        files,
        (),
        audit=audit,
        headline=audit_headline(audit).removesuffix("."),
        tone=_TONES[audit.findings[0].severity] if audit.findings else "good",
        tones=_TONES,
        kinds=findings_by_kind(audit),
        about=[
            f"{page_counted(len(snapshot.hosts), 'host')}, {page_counted(len(servers), 'server')}.",
            *provenance(snapshot),
        ],
        described=described,
        counted=page_counted,
        capacity=capacity_rows(audit),
    )
