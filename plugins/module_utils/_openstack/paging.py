"""Reading a list to its end. Lists do not all page in the same way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qs, urlsplit

from .._model.errors import CloudError

Json = dict[str, Any]
Fetch = Callable[[Mapping[str, Any]], Json]  # from paging parameters to a page

_OFFSET_ATTEMPTS = 3
_SMALLER_PAGES = (250, 50, 10)  # one for each time that a read is repeated
_PAGES_BEFORE_GROWING = 50


class PageSize:
    """Shrinks when a page takes too long. It grows again in time, as the cause may have been a restart."""

    def __init__(self, largest: int | None) -> None:
        self._sizes = (largest, *_SMALLER_PAGES)
        self._level = self._successes = 0

    def params(self) -> dict[str, int]:
        return {"limit": size} if (size := self._sizes[self._level]) else {}

    def shrink(self) -> bool:
        if self._level == len(_SMALLER_PAGES):
            return False
        self._level, self._successes = self._level + 1, 0
        return True

    def note_success(self) -> None:
        self._successes += 1
        if self._level and self._successes == _PAGES_BEFORE_GROWING:
            self._level, self._successes = self._level - 1, 0


def items(fetch: Fetch, key: str) -> Iterator[Json]:
    if key == "server_groups":
        return _by_offset(fetch, key)
    return _by_marker(fetch, key, _last_id if key == "hypervisors" else _linked_marker)


def _linked_marker(page: Json, key: str) -> str | None:
    # Only the marker is taken: behind a proxy, a link's host is often one that clients cannot reach.
    links = (link["href"] for link in page.get(f"{key}_links", ()) if link["rel"] == "next")
    link = next(links, None) or page.get("links", {}).get("next")  # the second form is Keystone's
    return parse_qs(urlsplit(link).query)["marker"][0] if link else None


def _last_id(page: Json, key: str) -> str | None:
    # Nova drops hypervisors whose service is deleted, takes the shortened page for the last, and gives no link.
    return page[key][-1]["id"] if page[key] else None


def _by_marker(fetch: Fetch, key: str, next_marker: Callable[[Json, str], str | None]) -> Iterator[Json]:
    page, used = fetch({}), set()
    yield from page[key]
    while marker := next_marker(page, key):
        if marker in used:
            raise CloudError(f"The list of {key} repeats itself. Check that no proxy drops the 'marker' parameter.")
        used.add(marker)
        page = fetch({"marker": marker})
        yield from page[key]


def _by_offset(fetch: Fetch, key: str) -> Iterator[Json]:
    for _ in range(_OFFSET_ATTEMPTS):
        if (found := _read_overlapping(fetch, key)) is not None:
            return iter(found)
    raise CloudError(f"The list of {key} kept changing while it was read. Run again.")


def _read_overlapping(fetch: Fetch, key: str) -> list[Json] | None:
    """Start each page on the last item of the one before, since a deletion would else hide an item. None if so."""
    found: list[Json] = fetch({})[key]
    overlap = 1 if len(found) > 1 else 0  # pages of one item cannot overlap
    while found:
        page = fetch({"offset": len(found) - overlap})[key]
        if overlap and (not page or page[0]["id"] != found[-1]["id"]):
            return None
        if len(page) == overlap:
            break
        if page[-1]["id"] == found[-1]["id"]:
            return None
        found += page[overlap:]
    return found
