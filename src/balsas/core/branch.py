"""A generic tree, which holds the structure of a speaker tree without its models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Leaf = TypeVar("Leaf")
Other = TypeVar("Other")


@dataclass(frozen=True, eq=False)
class Branch(Generic[Leaf]):
    children: "tuple[Branch[Leaf] | Leaf, ...]"

    @property
    def depth(self) -> int:
        return 1 + max((one.depth for one in self.children if isinstance(one, Branch)), default=0)

    def leaves(self) -> list[Leaf]:
        return [
            leaf
            for one in self.children
            for leaf in (one.leaves() if isinstance(one, Branch) else [one])
        ]

    def map(self, change: Callable[[Leaf], Other]) -> "Branch[Other]":
        return Branch(
            tuple(
                one.map(change) if isinstance(one, Branch) else change(one) for one in self.children
            )
        )

    def nested(self) -> list[Any]:
        return [one.nested() if isinstance(one, Branch) else one for one in self.children]
