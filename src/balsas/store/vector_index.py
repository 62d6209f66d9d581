"""A shortlist by cosine: 4-bit product quantisation, scanned by FAISS."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from balsas.core.arrays import Array
from balsas.formats.blobs import to_blob
from balsas.store.database import Transaction
from balsas.store.index import Index, Routes, StaleIndexError
from balsas.store.vault import Vault

_VAULT = Vault("index_arrays")
SCHEMA = f"""{_VAULT.schema}
CREATE TABLE index_blocks (block INTEGER PRIMARY KEY, arrays INTEGER NOT NULL, stamp INTEGER);
"""

_CODEBOOK, _FIT = -1, -2  # the blocks that hold it, and how well it has served
_SAMPLE = 20_000  # vectors that it is fitted on
# It is fitted again once the store has gained as many again, or once what was added has
# raised the whole store's error by this share.
_DRIFT_SHARE = 0.1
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
        untrained = cls(mean, axes, np.zeros((parts, _CENTRES, _WIDTH), np.float32))
        (index := untrained.index()).pq.cp.min_points_per_centroid = 1
        index.train(np.resize((vectors - mean) @ axes, (max(len(vectors), _CENTRES), index.d)))
        return cls(
            mean, axes, _faiss().vector_to_array(index.pq.centroids).reshape(parts, -1, _WIDTH)
        )

    def index(self) -> Any:
        """An empty FAISS index with these centres."""
        faiss, parts = _faiss(), len(self.centres)
        index = faiss.IndexPQ(parts * _WIDTH, parts, 4, faiss.METRIC_INNER_PRODUCT)
        faiss.copy_array_to_vector(self.centres.astype(np.float32).ravel(), index.pq.centroids)
        index.is_trained = True
        return index

    def encode(self, vectors: Array) -> tuple[Array, Array]:
        """The codes, and the squared error of each."""
        index, turned = self.index(), (vectors - self.mean) @ self.axes
        codes = index.sa_encode(turned)
        return codes, ((turned - index.sa_decode(codes)) ** 2).sum(axis=1)


def _faiss() -> Any:
    import faiss  # small stores never need it

    return faiss


@dataclass(frozen=True)
class _Scanner:
    codebook: _Codebook
    keys: Array
    index: Any


class VectorIndex(Index):
    name: ClassVar[str] = "index"

    def __init__(self) -> None:
        self._loaded: tuple[int | None, dict[_Rows, _Scanner]] = None, {}

    def build(self, transaction: Transaction, routes: Callable[[], Iterable[Routes]]) -> None:
        """Build the index in two passes: one samples the store for a codebook, one encodes it."""
        rng, draws, size = np.random.default_rng(0), np.zeros(0), 0
        sample: Array = np.zeros(0)
        for _, vectors in routes():
            sample = np.concatenate([sample, vectors]) if size else vectors
            draws, size = np.r_[draws, rng.random(len(vectors))], size + len(vectors)
            kept = np.argsort(draws)[:_SAMPLE]
            sample, draws = sample[kept], draws[kept]
        codebook = _Codebook.fit(sample)
        self._write(transaction, _CODEBOOK, vars(codebook))
        for keys, vectors in routes():
            self._store(transaction, keys, codebook.encode(vectors)[0])
        # Its error on its own sample is lower than on new vectors, by the share that it fitted.
        usual = codebook.encode(sample)[1].mean() * (1 + 2 * _CENTRES * _WIDTH / len(sample))
        self._write(transaction, _FIT, {"fit": np.array([size, usual, 0, 0])})

    def add(self, transaction: Transaction, routes: Routes) -> None:
        stored, fit = self._take(transaction, _CODEBOOK, erase=False), self._take(transaction, _FIT)
        if not (stored and fit):
            raise StaleIndexError
        codes, errors = _Codebook(**stored).encode(routes[1])
        excess = (errors / (fit["fit"][1] + 1e-12) - 1).sum()
        self._write(transaction, _FIT, {"fit": fit["fit"] + [0, 0, len(codes), excess]})
        self._store(transaction, routes[0], codes)

    def is_due(self, transaction: Transaction) -> bool:
        size, _, added, excess = self._take(transaction, _FIT, erase=False).get("fit", np.zeros(4))
        return bool(added >= size or excess >= _DRIFT_SHARE * size)

    def _store(self, transaction: Transaction, keys: Array, codes: Array) -> None:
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
        """Return the `count` ids of highest estimated cosine. `state` is (revision, size)."""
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
        """Return the in-memory FAISS indexes, reloading those that changed.

        The newest block has its own, so that an addition does not reload the rest.
        """
        loaded_at, scanners = self._loaded
        if loaded_at != revision:
            query = f"SELECT arrays, stamp FROM index_blocks WHERE block != {_FIT} ORDER BY block"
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
    stored, *blocks = (_VAULT.get(transaction, key) for key, _ in rows)
    if "centres" not in stored:
        raise StaleIndexError
    codebook = _Codebook(**stored)
    plain = codebook.index()
    plain.add_sa_codes(np.concatenate([block["codes"] for block in blocks]))
    keys = np.concatenate([block["keys"] for block in blocks])
    return _Scanner(codebook, keys, _faiss().IndexPQFastScan(plain))
