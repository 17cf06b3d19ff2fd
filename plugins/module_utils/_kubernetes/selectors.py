"""Kubernetes' label selectors."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from .kubeconfig import Json

Labels = Mapping[str, str]


def matches(selector: Json | None, labels: Labels) -> bool:
    """A null selector matches nothing, and an empty one everything."""
    if selector is None:
        return False
    if not (selector.get("matchLabels") or {}).items() <= labels.items():
        return False
    return all(_holds(each, labels) for each in selector.get("matchExpressions") or ())


def _holds(expression: Json, labels: Labels) -> bool:
    is_set = expression["key"] in labels
    is_listed = is_set and labels[expression["key"]] in (expression.get("values") or ())
    return {"In": is_listed, "NotIn": not is_listed, "Exists": is_set, "DoesNotExist": not is_set}[
        expression["operator"]
    ]


class SelectorIndex:
    """Files each selector under the rarest label that it needs, so that a pod is tried against few of them."""

    def __init__(self, selectors: Sequence[tuple[str, Json | None]]) -> None:
        """Each selector comes with its namespace."""
        self._selectors = [selector for _, selector in selectors]
        self._filed: dict[tuple[str, ...], list[int]] = defaultdict(list)
        needs = [list(_needs(namespace, selector or {})) for namespace, selector in selectors]
        uses = Counter(need for each in needs for need in each)
        for index, (namespace, _) in enumerate(selectors):
            self._filed[min(needs[index], key=uses.__getitem__, default=(namespace,))].append(index)

    def matching(self, namespace: str, labels: Labels) -> list[int]:
        keys = [(namespace,), *((namespace, *label) for label in labels.items())]
        return [index for key in keys for index in self._filed.get(key, ()) if matches(self._selectors[index], labels)]


def _needs(namespace: str, selector: Json) -> Iterator[tuple[str, ...]]:
    yield from ((namespace, *label) for label in (selector.get("matchLabels") or {}).items())
    for each in selector.get("matchExpressions") or ():
        if each["operator"] == "In" and len(each["values"]) == 1:
            yield namespace, each["key"], each["values"][0]
