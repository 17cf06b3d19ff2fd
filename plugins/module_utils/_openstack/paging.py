"""Reading each of Nova's lists to its end. They do not all page in the same way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qs, urlsplit

from .._model.errors import CloudError

Json = dict[str, Any]
Fetch = Callable[[Mapping[str, Any]], Json]  # from paging parameters to a page

_OFFSET_ATTEMPTS = 3


def items(fetch: Fetch, key: str) -> Iterator[Json]:
    if key == "server_groups":
        return _by_offset(fetch, key)
    return _by_marker(fetch, key, _last_id if key == "hypervisors" else _linked_marker)


def _linked_marker(page: Json, key: str) -> str | None:
    # Only the marker is taken: behind a proxy, a link's host is often one that clients cannot reach.
    links = [link["href"] for link in page.get(f"{key}_links", ()) if link["rel"] == "next"]
    return parse_qs(urlsplit(links[0]).query)["marker"][0] if links else None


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
