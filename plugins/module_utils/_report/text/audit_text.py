"""An audit as plain text."""

from __future__ import annotations

from ..._model.audit import Audit
from ..._model.snapshot import Snapshot
from ..formatting import audit_headline, capacity_rows, findings_by_kind, printable, table
from ..subject import provenance

_OF_A_KIND_IN_A_LOG, _CAPACITY_ROWS_IN_A_LOG = 3, 20


def audit_lines(audit: Audit, snapshot: Snapshot, *, for_a_log: bool = False) -> list[str]:
    lines = [audit_headline(audit), *filter(None, [" ".join(provenance(snapshot))])]
    for (severity, code), found in findings_by_kind(audit).items():
        shown = found[:_OF_A_KIND_IN_A_LOG] if for_a_log else found
        lines += ["", f"{severity.upper()} {code}"]
        for each, following in zip(shown, [*shown[1:], None], strict=True):
            lines.append(f"  {each.reason}")
            if not following or (following.remedy, following.command) != (each.remedy, each.command):
                lines += [f"    Remedy: {each.remedy}", *[f"    Command: {each.command}"] * bool(each.command)]
        if rest := sum(each.count for each in found[len(shown) :]):
            lines.append(f"  ... and {rest} more")
    if audit.capacity:
        lines += ["", *table(capacity_rows(audit), _CAPACITY_ROWS_IN_A_LOG if for_a_log else len(audit.capacity))]
    if audit.unchecked:
        lines += ["", "Not checked:", *(f"  {each}" for each in audit.unchecked)]
    return list(map(printable, lines))
