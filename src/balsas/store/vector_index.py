"""A shortlist by cosine: 4-bit product quantisation, scanned by FAISS."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from balsas.core.arrays import Array
from balsas.formats.blobs import to_blob
from balsas.learn.kmeans import kmeans, nearest
from balsas.store.database import Transaction
from balsas.store.index import Index, Routes, StaleIndexError
from balsas.store.vault import Vault

_VAULT = Vault("index_arrays")
SCHEMA = f"""{_VAULT.schema}
CREATE TABLE index_blocks (block INTEGER PRIMARY KEY, arrays INTEGER NOT NULL, stamp INTEGER);
"""

_CODEBOOK = -1  # the block that holds it
_BLOCK = 8192  # ids; a change rewrites one block
_WIDTH, _CENTRES = 3, 16  # dimensions to a half byte

_Rows = tuple[tuple[int, int], ...]  # (arrays, stamp) of the codebook and some blocks


@dataclass(frozen=True)
class _Codebook:
    mean: Array
    axes: Array  # principal ones, dealt out so that each part gets about the same variance
    centres: Array  # (parts, _CENTRES, _WIDTH)

    @classmethod
    def fit(cls, vectors: Array) -> Self:
        mean, parts = vectors.mean(axis=0), 2 * -(-vectors.shape[1] // (2 * _WIDTH))
        axes = np.linalg.eigh((vectors - mean).T @ (vectors - mean))[1]
        axes = np.pad(axes, ((0, 0), (parts * _WIDTH - len(axes), 0)))
        order = np.arange(parts * _WIDTH).reshape(_WIDTH, parts)
        order[:-1] = order[:-1, ::-1].copy()
        axes = axes[:, order.T.ravel()]
        rng = np.random.default_rng(0)
        centres = [
            np.resize(kmeans(part, _CENTRES, rng=rng), (_CENTRES, _WIDTH))
            for part in np.split((vectors - mean) @ axes, parts, axis=1)
        ]
        return cls(mean, axes, np.array(centres))

    def encode(self, vectors: Array) -> Array:
        parts = np.split((vectors - self.mean) @ self.axes, len(self.centres), axis=1)
        labels = np.column_stack([*map(nearest, parts, self.centres)]).astype(np.uint8)
        codes: Array = labels[:, ::2] | labels[:, 1::2] << 4
        return codes


@dataclass(frozen=True)
class _Scanner:
    codebook: _Codebook
    keys: Array
    index: Any


class VectorIndex(Index):
    name: ClassVar[str] = "index"

    def __init__(self) -> None:
        self._loaded: tuple[int | None, dict[_Rows, _Scanner]] = None, {}

    def build(self, transaction: Transaction, routes: Iterable[Routes]) -> None:
        for number, batch in enumerate(routes):
            if not number:
                self._write(transaction, _CODEBOOK, vars(_Codebook.fit(batch[1])))
            self.add(transaction, batch)

    def add(self, transaction: Transaction, routes: Routes) -> None:
        keys, vectors = routes
        if not (stored := self._take(transaction, _CODEBOOK, erase=False)):
            raise StaleIndexError
        codes = _Codebook(**stored).encode(vectors)
        for block in np.unique(keys // _BLOCK).tolist():
            own = keys // _BLOCK == block
            new, old = {"keys": keys[own], "codes": codes[own]}, self._take(transaction, block)
            joined = {name: np.concatenate([old[name], new[name]]) for name in old}
            self._write(transaction, block, joined or new)

    def remove(self, transaction: Transaction, keys: Sequence[int]) -> None:
        for block in {key // _BLOCK for key in keys}:
            if not (old := self._take(transaction, block)):
                raise StaleIndexError
            if (kept := ~np.isin(old["keys"], keys)).any():
                self._write(transaction, block, {name: old[name][kept] for name in old})

    def clear(self, transaction: Transaction) -> None:
        transaction.execute("DELETE FROM index_blocks")
        _VAULT.clear(transaction)

    def keys(self, transaction: Transaction) -> Array:
        rows = transaction.execute("SELECT arrays FROM index_blocks").fetchall()
        none = np.zeros(0, int)
        return np.concatenate(
            [none, *(_VAULT.get(transaction, *r).get("keys", none) for r in rows)]
        )

    def nearest(
        self, transaction: Transaction, state: tuple[int, int], vector: Array, count: int
    ) -> list[int]:
        """Ids, by their estimated cosines. `state` is the store's (revision, size)."""
        keys, cosines = [], []
        for scanner in self._scanners(transaction, *state):
            query = (vector @ scanner.codebook.axes)[None]
            (found,), (rows,) = scanner.index.search(query, min(count, len(scanner.keys)))
            keys.append(scanner.keys[rows[rows >= 0]])
            cosines.append(found[rows >= 0])
        order = np.argsort(-np.concatenate(cosines), kind="stable")[:count]
        best: list[int] = np.concatenate(keys)[order].tolist()
        return best

    def _scanners(self, transaction: Transaction, revision: int, size: int) -> Iterable[_Scanner]:
        """The newest block has its own, so that an addition leaves the rest as it is in memory."""
        loaded_at, scanners = self._loaded
        if loaded_at != revision:
            query = "SELECT arrays, stamp FROM index_blocks ORDER BY block"
            rows = tuple(transaction.execute(query))
            groups = [(rows[0], *own) for own in (rows[1:-1], rows[1:][-1:]) if own]
            scanners = {own: scanners.get(own) or _load(transaction, own) for own in groups}
            if not size or sum(len(scanner.keys) for scanner in scanners.values()) != size:
                raise StaleIndexError
            self._loaded = revision, scanners
        return scanners.values()

    @staticmethod
    def _take(transaction: Transaction, block: int, *, erase: bool = True) -> dict[str, Array]:
        query = "SELECT arrays FROM index_blocks WHERE block = ?"
        if not (row := transaction.execute(query, (block,)).fetchone()):
            return {}
        arrays = _VAULT.get(transaction, row[0])
        if erase:
            _VAULT.erase(transaction, row[0])
            transaction.execute("DELETE FROM index_blocks WHERE block = ?", (block,))
        return arrays

    @staticmethod
    def _write(transaction: Transaction, block: int, arrays: dict[str, Array]) -> None:
        row = block, _VAULT.put(transaction, to_blob(arrays))
        transaction.execute("INSERT INTO index_blocks VALUES (?, ?, random())", row)


def _load(transaction: Transaction, rows: _Rows) -> _Scanner:
    import faiss  # small stores never need it

    stored, *blocks = (_VAULT.get(transaction, key) for key, _ in rows)
    if "centres" not in stored:
        raise StaleIndexError
    codebook = _Codebook(**stored)
    parts = len(codebook.centres)
    plain = faiss.IndexPQ(parts * _WIDTH, parts, 4, faiss.METRIC_INNER_PRODUCT)
    faiss.copy_array_to_vector(codebook.centres.ravel(), plain.pq.centroids)
    plain.is_trained = True
    plain.add_sa_codes(np.concatenate([block["codes"] for block in blocks]))
    keys = np.concatenate([block["keys"] for block in blocks])
    return _Scanner(codebook, keys, faiss.IndexPQFastScan(plain))
