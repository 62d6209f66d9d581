"""A store's voiceprints and the system that made them, with the indexes kept in step."""

import json
from collections.abc import Iterator, Mapping, Sequence
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.method import Compute
from balsas.formats.blobs import DamagedBlobError, from_blob, to_blob
from balsas.store import tree, vector_index
from balsas.store.database import Database, Transaction
from balsas.store.index import Index, Routes, StaleIndexError
from balsas.store.vault import Vault
from balsas.system.routed import Routed, load_routed
from balsas.system.voiceprint import Voiceprint

VAULT = Vault("arrays")
_CHANGES = {"INSERT": "+ 1", "DELETE": "- 1", "UPDATE": ""}
_TRIGGERS = "".join(
    f"""CREATE TRIGGER voiceprints_{event.lower()} AFTER {event} ON voiceprints BEGIN
        UPDATE state SET revision = random(), size = size {change};
    END;"""
    for event, change in _CHANGES.items()
)
# An index is fresh while its revision is the state's, whichever program changed the voiceprints.
SCHEMA = f"""
CREATE TABLE systems (role TEXT PRIMARY KEY, archive BLOB NOT NULL);
CREATE TABLE voiceprints (id INTEGER PRIMARY KEY AUTOINCREMENT, arrays INTEGER NOT NULL);
CREATE TABLE state (revision INTEGER NOT NULL, size INTEGER NOT NULL);
CREATE TABLE indexes (name TEXT PRIMARY KEY, revision INTEGER NOT NULL);
INSERT INTO state VALUES (0, 0);
{VAULT.schema} {_TRIGGERS} {vector_index.SCHEMA} {tree.SCHEMA}
"""

SMALL = 1000  # up to so many voiceprints need no index

_MOST_INDEXED_DIMENSIONS = 600  # longer vectors are histograms, or the means of mixtures
_BATCH_VALUES = 2_000_000


class State(NamedTuple):
    revision: int  # a random number, drawn again at each change
    size: int


def read_systems(database: Database, transaction: Transaction) -> dict[str, bytes]:
    found = dict(transaction.execute("SELECT role, archive FROM systems"))
    if "system" not in found or not all(isinstance(one, bytes) for one in found.values()):
        raise database.damaged("its system is missing")
    return found


class Voiceprints:
    """The voiceprints of a store. One never changes, and its id is never used again."""

    def __init__(self, database: Database, compute: Compute) -> None:
        self.database, self.compute = database, compute
        self.vectors, self.tree = vector_index.VectorIndex(), tree.SpeakerTree()
        self.indexes: tuple[Index, ...] = self.vectors, self.tree
        self._system: Routed | None = None
        self._loading = Lock()

    def create(self, archives: Mapping[str, bytes]) -> None:
        """Create the store. `archives` holds the "system" and, if it needs one, its "router"."""
        insert = "INSERT INTO systems VALUES (?, ?)"
        self.database.create(lambda transaction: transaction.executemany(insert, archives.items()))

    def archives(self, transaction: Transaction) -> dict[str, bytes]:
        return read_systems(self.database, transaction)

    @property
    def system(self) -> Routed:
        """The store's system, loaded on first use: listing and erasing need no neural network."""
        with self._loading:
            if self._system is None:
                with self.database.reading() as transaction:
                    archives = self.archives(transaction)
                self._system = load_routed(self.database.path, self.compute, archives)
            return self._system

    @property
    def is_loaded(self) -> bool:
        return self._system is not None

    def adopt(self, system: Routed) -> None:
        """Use a system that is already loaded, instead of loading the same one from the file."""
        self._system = system

    def state(self, transaction: Transaction) -> State:
        if not (row := transaction.execute("SELECT * FROM state").fetchone()):
            raise self.database.damaged("its state is missing")
        return State(*row)

    def blobs(
        self, transaction: Transaction, keys: Sequence[int] | None = None
    ) -> Iterator[tuple[int, bytes]]:
        """Iterate over the (id, blob) pairs of `keys`, or of all voiceprints by default."""
        query = "SELECT v.id, data FROM voiceprints v LEFT JOIN arrays a ON a.id = v.arrays"
        if keys is None:
            return transaction.execute(query)
        return transaction.execute(
            f"{query} WHERE v.id IN (SELECT value FROM json_each(?))", (json.dumps(keys),)
        )

    def arrays(self, transaction: Transaction, key: int) -> Arrays:
        return from_blob(dict(self.blobs(transaction, [key])).get(key, b""))

    def one(self, transaction: Transaction, key: int) -> Voiceprint:
        return self.system.unpack(self.arrays(transaction, key))

    def batches(
        self, transaction: Transaction, keys: Sequence[int] | None = None
    ) -> Iterator[dict[int, Voiceprint]]:
        """Yield the voiceprints of `keys`, or all of them, in batches of bounded memory."""
        system, batch, held = self.system, {}, 0
        for key, blob in self.blobs(transaction, keys):
            batch[key] = system.unpack(from_blob(blob))
            if (held := held + len(blob)) > 4 * _BATCH_VALUES:
                yield batch
                batch, held = {}, 0
        if batch:
            yield batch

    def add(self, transaction: Transaction, voiceprints: Sequence[Voiceprint]) -> list[int]:
        fresh, system, keys = self._fresh(transaction), self.system, []
        for voiceprint in voiceprints:
            row = (VAULT.put(transaction, to_blob(system.pack(voiceprint))),)
            insert = "INSERT INTO voiceprints (arrays) VALUES (?)"
            keys.append(transaction.execute(insert, row).lastrowid or 0)
        routes = self._routes(dict(zip(keys, voiceprints, strict=True))) if fresh and keys else None
        for index in fresh if routes else ():
            self._amend(transaction, index, index.add, routes)
        return keys

    def remove(self, transaction: Transaction, keys: Sequence[int]) -> None:
        fresh = self._fresh(transaction)
        for key in keys:
            delete = "DELETE FROM voiceprints WHERE id = ? RETURNING arrays"
            for (arrays,) in transaction.execute(delete, (key,)).fetchall():
                VAULT.erase(transaction, arrays)
        for index in fresh:
            self._amend(transaction, index, index.remove, keys)

    def tend(self, transaction: Transaction) -> None:
        """After additions, build the index that this size needs, or rebuild an outgrown one."""
        usual = self.usual_index(self.state(transaction).size)
        for index in self.indexes:
            if index.is_due(transaction) if self.is_fresh(transaction, index) else index is usual:
                self.rebuild(transaction, index)

    def usual_index(self, size: int) -> Index | None:
        if size <= SMALL:
            return None
        if self.has_short_vectors:
            return self.vectors
        return self.tree if self.database.kind.has_tree and size <= tree.MOST_SPEAKERS else None

    @property
    def has_short_vectors(self) -> bool:
        return self.system.dimensions <= _MOST_INDEXED_DIMENSIONS

    def is_fresh(self, transaction: Transaction, index: Index) -> bool:
        query = "SELECT 1 FROM indexes JOIN state USING (revision) WHERE name = ?"
        return bool(transaction.execute(query, (index.name,)).fetchone())

    def rebuild(self, transaction: Transaction, index: Index) -> None:
        self._drop(transaction, index)
        size = self.state(transaction).size
        if size and (index is self.vectors or size <= tree.MOST_SPEAKERS):
            index.build(transaction, lambda: map(self._routes, self.batches(transaction)))
            self._mark(transaction, index)

    def check(self, transaction: Transaction, other_arrays: int) -> list[str]:
        """Check the store. Raise at damage; return a warning for each index to be rebuilt."""
        keys = [key for key, blob in self.blobs(transaction) if from_blob(blob)]
        counts = self.state(transaction).size, VAULT.count(transaction) - other_arrays
        if counts != (len(keys), len(keys)):
            raise self.database.damaged("its records do not add up")
        stale = []
        held: Array | list[int]
        for index in self._built(transaction):
            try:
                held = np.sort(index.keys(transaction)) if self.is_fresh(transaction, index) else []
            except (DamagedBlobError, StaleIndexError):
                held = []
            stale += [] if np.array_equal(held, keys) else [index.name]
        return [
            f"{self.database.path}: its {name} will be built anew when needed" for name in stale
        ]

    def _routes(self, voiceprints: Mapping[int, Voiceprint]) -> Routes:
        return np.array([*voiceprints]), np.array(
            [*map(self.system.route_of, voiceprints.values())]
        )

    def _built(self, transaction: Transaction) -> list[Index]:
        names = {name for (name,) in transaction.execute("SELECT name FROM indexes")}
        return [index for index in self.indexes if index.name in names]

    def _fresh(self, transaction: Transaction) -> list[Index]:
        """Return the up-to-date indexes, and drop the rest, which might keep an erased voice."""
        fresh = [index for index in self.indexes if self.is_fresh(transaction, index)]
        for index in {*self.indexes} - {*fresh}:
            self._drop(transaction, index)
        return fresh

    def _amend(self, transaction: Transaction, index: Index, change: Any, what: object) -> None:
        try:
            change(transaction, what)
        except (DamagedBlobError, StaleIndexError):
            self._drop(transaction, index)
        else:
            (self._mark if self.state(transaction).size else self._drop)(transaction, index)

    @staticmethod
    def _mark(transaction: Transaction, index: Index) -> None:
        transaction.execute("REPLACE INTO indexes SELECT ?, revision FROM state", (index.name,))

    @staticmethod
    def _drop(transaction: Transaction, index: Index) -> None:
        transaction.execute("DELETE FROM indexes WHERE name = ?", (index.name,))
        index.clear(transaction)
