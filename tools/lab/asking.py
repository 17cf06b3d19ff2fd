"""Asking Nova whether it would accept a move, without making it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from .client import Client
from .failures import failure_text
from .settings import LabError

Pair = tuple[str, str]  # a server's id, and a target host

# The last version that answers only once the scheduler and the pre-checks have, and Nova has undone its claims.
WAITING_VERSION = "compute 2.33"


def would_accept(nova: Client, server_id: str, target: str) -> bool:
    """The server must fail at `check`. That is the last thing to refuse, so to get there is to be accepted."""
    body = {"os-migrateLive": {"host": target, "block_migration": "auto"}}
    response = nova.at(WAITING_VERSION).attempt(f"/servers/{server_id}/action", body)
    if response.status_code == 409:  # the server's state
        return False
    if response.status_code != 400:
        raise LabError(f"Asking to move {server_id} to {target} gave {response.status_code}: {response.text}")
    action = nova.get(f"/servers/{server_id}/os-instance-actions/{response.headers['x-openstack-request-id']}")
    return any(failure_text("check") in (event["details"] or "") for event in action["instanceAction"]["events"])


def ask_all(nova: Client, pairs: Sequence[Pair], touches: Callable[[Pair], set[Hashable]]) -> dict[Pair, bool]:
    """Pairs are asked together only if they touch nothing in common, as each briefly holds its claims."""
    answers: dict[Pair, bool] = {}
    with ThreadPoolExecutor() as threads:
        for together in _rounds(pairs, touches):
            answers.update(zip(together, threads.map(lambda pair: would_accept(nova, *pair), together), strict=True))
    return answers


def _rounds(pairs: Sequence[Pair], touches: Callable[[Pair], set[Hashable]]) -> Iterator[list[Pair]]:
    waiting = {pair: touches(pair) for pair in pairs}
    while waiting:
        together: list[Pair] = []
        taken: set[Hashable] = set()
        for pair in list(waiting):
            if taken.isdisjoint(waiting[pair]):
                taken |= waiting.pop(pair)
                together.append(pair)
        yield together
