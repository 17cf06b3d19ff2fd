"""Asks libvirt through virsh, on a read-only connection wherever libvirt allows that."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from xml.etree.ElementTree import Element, ParseError, fromstring

from .errors import Unreadable

_UUID = re.compile(r"(?m)^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_GUESTS_IN_A_CALL = 200
# They change nothing, but libvirt refuses them on a read-only connection.
_NEED_FULL_ACCESS = ("domcapabilities", "hypervisor-cpu-baseline")


class Virsh:
    def __init__(self, commands: Sequence[Sequence[str]], uri: str, timeout: float) -> None:
        """Keeps to the first of the commands that gets an answer."""
        self._timeout, failures = timeout, []
        for command in commands:
            self._command = [*command, "--quiet", "--connect", uri]
            try:
                self.hostname = self.text("hostname").strip()
                return
            except Unreadable as error:
                failures.append(str(error))
        raise Unreadable(" ".join(failures) or "virsh was not found. Install it, or set virsh_command.")

    def text(self, *words: str, given: str = "", check: bool = True) -> str:
        program = self._command[0]
        try:
            done = subprocess.run(
                [*self._command, *([] if words[0] in _NEED_FULL_ACCESS else ["--readonly"]), *words],
                input=given,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=self._timeout,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Unreadable(f"{program} did not answer in {self._timeout:g} s. Check libvirt.") from None
        except OSError as error:
            raise Unreadable(f"Cannot run {program}: {error.strerror}. Check virsh_command.") from None
        if check and done.returncode:
            raise Unreadable(f"{program} failed: {' '.join(done.stderr.split())[:300].rstrip('.')}.")
        return done.stdout

    def xml(self, *words: str, given: str = "") -> Element:
        return _parsed(self.text(*words, given=given))

    def domains(self) -> list[Element]:
        """A guest that leaves meanwhile is left out. One virsh serves many, since starting it is most of the work."""
        ids, found = _UUID.findall(self.text("list", "--all", "--uuid")), list[Element]()
        for start in range(0, len(ids), _GUESTS_IN_A_CALL):
            text = self.text(
                ";".join(f"dumpxml {each}" for each in ids[start : start + _GUESTS_IN_A_CALL]), check=False
            )
            found += map(_parsed, re.findall(r"(?ms)^<domain .*?^</domain>", text))
        return found


def _parsed(text: str) -> Element:
    try:
        return fromstring(text)
    except ParseError:
        raise Unreadable("The answer of virsh is not XML. Check virsh_command.") from None
