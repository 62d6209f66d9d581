"""The speaker tree of Ermolenko and Klimenko (2013). A node is the mean of its speakers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from balsas.core.arrays import Array
from balsas.core.branch import Branch
from balsas.formats.blobs import to_blob
from balsas.learn.grouping import part_into
from balsas.learn.vectors import cosine
from balsas.store.database import Transaction
from balsas.store.descent import Descent, descend
from balsas.store.index import Index, Routes, StaleIndexError
from balsas.store.vault import Vault

_VAULT = Vault("tree_arrays")
SCHEMA = f"""{_VAULT.schema}
CREATE TABLE tree_nodes (
    id INTEGER PRIMARY KEY, parent INTEGER, size INTEGER NOT NULL,
    voiceprint INTEGER UNIQUE, arrays INTEGER NOT NULL
);
CREATE INDEX tree_children ON tree_nodes (parent);
CREATE TABLE tree_growth (built INTEGER NOT NULL, added INTEGER NOT NULL);
"""

MOST_SPEAKERS = 100_000  # it is built in memory

_ROOT = 1
_MOST_CHILDREN, _LEAF_GROUP = 5, 4
_GROWTH = 0.2
# One speaker's part in a mean fades as its group grows; this evens the contest between sizes.
_SIZE_POWER = 0.3


class _Node(NamedTuple):
    id: int
    parent: int | None
    size: int
    voiceprint: int | None  # of a leaf
    arrays: int


class SpeakerTree(Index):
    name: ClassVar[str] = "tree"

    def build(self, transaction: Transaction, routes: Callable[[], Iterable[Routes]]) -> None:
        keys, vectors = map(np.concatenate, zip(*routes(), strict=True))
        pending: list[tuple[int | None, Array]] = [(None, np.arange(len(keys)))]
        for parent, rows in pending:
            own = vectors[rows] if parent else vectors
            node = _create(transaction, parent, len(rows), own.mean(axis=0))
            if len(rows) > _MOST_CHILDREN:
                groups = part_into(own, min(_MOST_CHILDREN, -(-len(rows) // _LEAF_GROUP)))
            else:
                groups = list(np.arange(len(rows))[:, None])
            for group in groups:
                if len(group) > 1:
                    pending.append((node, rows[group]))
                else:
                    _create(transaction, node, 1, own[group[0]], int(keys[rows[group[0]]]))
        transaction.execute("INSERT INTO tree_growth VALUES (?, 0)", (len(keys),))

    def add(self, transaction: Transaction, routes: Routes) -> None:
        transaction.execute("UPDATE tree_growth SET added = added + ?", (len(routes[0]),))
        if not self.is_due(transaction):
            for key, vector in zip(routes[0].tolist(), routes[1], strict=True):
                self._insert(transaction, key, vector)

    def is_due(self, transaction: Transaction) -> bool:
        built, added = transaction.execute("SELECT * FROM tree_growth").fetchone() or (0, 1)
        return bool(added > _GROWTH * built)

    def remove(self, transaction: Transaction, keys: Sequence[int]) -> None:
        for key in keys:
            leaf = _find(transaction, "voiceprint", key)
            _delete(transaction, leaf)
            parent = _find(transaction, "id", leaf.parent)
            children = _children(transaction, parent.id)
            if len(children) == 1 and parent.parent:
                _move(transaction, children[0], parent.parent)
                _delete(transaction, parent)
                parent = _find(transaction, "id", parent.parent)
            _refit(transaction, parent.id)

    def clear(self, transaction: Transaction) -> None:
        transaction.execute("DELETE FROM tree_nodes")
        transaction.execute("DELETE FROM tree_growth")
        _VAULT.clear(transaction)

    def keys(self, transaction: Transaction) -> Array:
        for (key,) in transaction.execute("SELECT arrays FROM tree_nodes").fetchall():
            _VAULT.get(transaction, key)
        return np.array(self.outline(transaction).leaves())

    def outline(self, transaction: Transaction) -> Branch[int]:
        children = defaultdict(list)
        for node in map(_Node._make, transaction.execute("SELECT * FROM tree_nodes ORDER BY id")):
            children[node.parent].append(node)

        def branch(key: int) -> Branch[int]:
            return Branch(tuple(node.voiceprint or branch(node.id) for node in children[key]))

        return branch(_ROOT)

    def search(
        self, transaction: Transaction, size: int, vector: Array, threshold: float
    ) -> Descent:
        """Search for the leaves nearest `vector`, skipping nodes of cosine below `threshold`."""

        def expand(node: _Node, _: float) -> tuple[list[int], list[tuple[float, _Node | None]]]:
            children = _children(transaction, node.id)
            if sum(child.size for child in children) != node.size:
                raise StaleIndexError
            inner = [child for child in children if not child.voiceprint]
            fits = [cosine(_vector(transaction, child), vector) for child in inner]
            return [child.voiceprint for child in children if child.voiceprint], [
                (fit * child.size**_SIZE_POWER, child if fit >= threshold else None)
                for fit, child in zip(fits, inner, strict=True)
            ]

        if (root := _find(transaction, "id", _ROOT)).size != size:
            raise StaleIndexError
        return descend(root, expand, size)

    def _insert(self, transaction: Transaction, key: int, vector: Array) -> None:
        """Add a leaf, descending while the cosine improves. A leaf reached becomes its sibling."""
        node, fit = _find(transaction, "id", _ROOT), -np.inf
        while children := _children(transaction, node.id):
            fits = [cosine(_vector(transaction, child), vector) for child in children]
            if max(fits) <= fit:
                break
            node, fit = children[int(np.argmax(fits))], max(fits)
        parent = node.id
        if node.voiceprint:
            parent = _create(transaction, node.parent, 2, vector)
            _move(transaction, node, parent)
        _create(transaction, parent, 1, vector, key)
        _refit(transaction, parent)


def _refit(transaction: Transaction, key: int | None) -> None:
    """Recompute the means of a node and its ancestors from their children.

    Subtracting an erased voice instead would leave a residue of it.
    """
    while key:
        node, children = _find(transaction, "id", key), _children(transaction, key)
        size = sum(child.size for child in children)
        total = sum((child.size * _vector(transaction, child) for child in children), np.zeros(1))
        _VAULT.erase(transaction, node.arrays)
        row = size, _keep(transaction, total / max(size, 1)), key
        transaction.execute("UPDATE tree_nodes SET size = ?, arrays = ? WHERE id = ?", row)
        key = node.parent


def _create(
    transaction: Transaction, parent: int | None, size: int, vector: Array, key: int | None = None
) -> int:
    row = parent, size, key, _keep(transaction, vector)
    insert = "INSERT INTO tree_nodes VALUES (NULL, ?, ?, ?, ?)"
    return transaction.execute(insert, row).lastrowid or 0


def _move(transaction: Transaction, node: _Node, parent: int) -> None:
    transaction.execute("UPDATE tree_nodes SET parent = ? WHERE id = ?", (parent, node.id))


def _delete(transaction: Transaction, node: _Node) -> None:
    _VAULT.erase(transaction, node.arrays)
    transaction.execute("DELETE FROM tree_nodes WHERE id = ?", (node.id,))


def _find(transaction: Transaction, column: str, value: int | None) -> _Node:
    row = transaction.execute(f"SELECT * FROM tree_nodes WHERE {column} = ?", (value,)).fetchone()
    if row is None:
        raise StaleIndexError
    return _Node(*row)


def _children(transaction: Transaction, key: int) -> list[_Node]:
    rows = transaction.execute("SELECT * FROM tree_nodes WHERE parent = ?", (key,))
    return list(map(_Node._make, rows))


def _keep(transaction: Transaction, vector: Array) -> int:
    return _VAULT.put(transaction, to_blob({"mean": vector.astype(np.float32)}))


def _vector(transaction: Transaction, node: _Node) -> Array:
    return _VAULT.get(transaction, node.arrays)["mean"]
