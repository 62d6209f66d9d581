"""Best-first search of a speaker tree."""

import heapq
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

Node = TypeVar("Node")
# Given a node and its promise: its leaves, and each inner child's promise (None if ruled out).
Expand = Callable[[Node, float], tuple[list[int], Sequence[tuple[float, Node | None]]]]

_SHARE, _LEAST_MODELS = 1 / 3, 40


class Descent(NamedTuple):
    leaves: list[int]
    models: int  # inner nodes and leaves together


def descend(root: Node, expand: Expand[Node], speakers: int) -> Descent:
    """Search best first, stopping before the models scored exceed a third of the speakers."""
    budget, order = max(_SHARE * speakers, _LEAST_MODELS), itertools.count()
    waiting, leaves, models = [(0.0, next(order), root)], list[int](), 0
    while waiting:
        cost, _, node = heapq.heappop(waiting)
        reached, inner = expand(node, -cost)
        if leaves and models + len(reached) + len(inner) > budget:
            break
        leaves += reached
        models += len(reached) + len(inner)
        for promise, child in inner:
            if child is not None:
                heapq.heappush(waiting, (-promise, next(order), child))
    return Descent(leaves, models)
