"""The session's token: getting a fresh one, which also tells the cloud's time."""

from __future__ import annotations

from contextlib import suppress

from keystoneauth1.access import AccessInfo
from keystoneauth1.exceptions import BadRequest, Forbidden, Unauthorized
from keystoneauth1.identity.base import BaseIdentityPlugin

from .transport import Transport


class Login:
    def __init__(self, transport: Transport, auth_url: str) -> None:
        self._transport, self._operation = transport, f"log in at {auth_url}"
        self._is_repeatable = True

    def renew(self) -> float | None:
        """Log in afresh. Returns the seconds for which the session's token is valid, if that is known."""
        plugin = self._transport.session.auth
        if not isinstance(plugin, BaseIdentityPlugin):  # an auth type that does without Keystone
            return None
        if self._is_repeatable and (fresh := self._transport.read(self._operation, lambda: self._fetch(plugin))):
            plugin.auth_ref = fresh
            with suppress(KeyError):  # only Keystone's own tokens are sure to have it
                if issued := fresh.issued:
                    self._transport.clock.set(issued)
        expires = plugin.auth_ref.expires if plugin.auth_ref else None
        return (expires - self._transport.clock.now()).total_seconds() if expires else None

    def _fetch(self, plugin: BaseIdentityPlugin) -> AccessInfo | None:
        """The old token stays in use until there is a new one."""
        try:
            return plugin.get_auth_ref(self._transport.session)
        except (BadRequest, Unauthorized, Forbidden):
            if plugin.auth_ref is None:
                raise
        # A one-time passcode has been used up. To keep trying it could lock the account.
        self._is_repeatable = False
        return None
