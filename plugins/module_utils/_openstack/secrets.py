"""Telling the secret connection settings from the rest, and keeping them out of text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

# Covers every keystoneauth plug-in: password, token, access_token, client_secret, passcode, OIDC's code and so on.
_SECRET_KEY = re.compile(r"(password|secret|token|code|otp)$", re.IGNORECASE)
_URL_LOGIN = re.compile(r"(?<=://)[^/\s]+(?=@)")
MASK = "********"


def leaves(data: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Each plain value in nested data as text, with the key that holds it."""
    if isinstance(data, Mapping):
        for name, value in data.items():
            yield from leaves(value, str(name))
    elif isinstance(data, list | tuple):
        for value in data:
            yield from leaves(value, key)
    elif data is not None and data != "" and not isinstance(data, bool):
        yield key, str(data)


def secrets_in(settings: object) -> frozenset[str]:
    return frozenset(value for key, value in leaves(settings) if _SECRET_KEY.search(key))


def mask(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _URL_LOGIN.sub(MASK, text)
