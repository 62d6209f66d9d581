"""Upgrading galleries, their exports and archives from format 1."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from balsas.core.arrays import Arrays
from balsas.core.names import searchable
from balsas.formats.blobs import DamagedBlobError, to_blob
from balsas.formats.npz import read_npz
from balsas.migration.systems import OldSystem
from balsas.store.database import Database, Transaction
from balsas.store.voiceprints import VAULT, read_systems


@dataclass(frozen=True)
class StoreUpgrade:
    """Converts a store's systems and voiceprints to the current format."""

    old: OldSystem
    archives: dict[str, bytes]

    @classmethod
    def of(cls, holder: Path, archives: Mapping[str, bytes]) -> Self:
        systems = {
            role: OldSystem(holder, *read_npz(holder, "system", content))
            for role, content in archives.items()
        }
        return cls(systems["system"], {role: one.upgraded() for role, one in systems.items()})

    def voiceprint(self, arrays: Arrays) -> Arrays:
        try:
            return self.old.voiceprint(arrays)
        except (LookupError, ValueError) as error:
            raise DamagedBlobError from error

    @property
    def notice(self) -> str:
        change = (
            "now uses today's neural system"
            if self.old.is_replaced
            else "keeps its own system, converted to today's back end"
        )
        return f"was upgraded from format 1 and {change}, so its scores and thresholds have changed"


def _add_missing(transaction: Transaction, schema: str) -> list[str]:
    """Create the tables and columns of today's `schema` that a store lacks. Returns the tables."""
    added = []
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(schema)
        for table, sql in model.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
            query = "SELECT name, type FROM pragma_table_info(?)", (table,)
            if not (held := dict(transaction.execute(*query))):
                transaction.execute(sql)
                added.append(table)
            for name, kind in model.execute(*query) if held else ():
                if name not in held:
                    transaction.execute(f"ALTER TABLE {table} ADD {name} {kind}")
    return added


def upgrade_store(database: Database, transaction: Transaction) -> str:
    """Upgrade a store within the caller's transaction, and return a notice for the user.

    The indexes go stale, and are built anew when needed.
    """
    upgrade = StoreUpgrade.of(database.path, read_systems(database, transaction))
    transaction.executemany("REPLACE INTO systems VALUES (?, ?)", upgrade.archives.items())
    for key, old in transaction.execute("SELECT id, arrays FROM voiceprints").fetchall():
        blob = to_blob(upgrade.voiceprint(VAULT.get(transaction, old)))
        VAULT.erase(transaction, old)
        row = VAULT.put(transaction, blob), key
        transaction.execute("UPDATE voiceprints SET arrays = ? WHERE id = ?", row)
    if "outdated" not in _add_missing(transaction, database.kind.schema):  # only an archive has it
        transaction.create_function("searchable", 1, searchable)
        transaction.execute("UPDATE speakers SET folded = searchable(name)")
        return upgrade.notice
    transaction.execute("INSERT INTO outdated SELECT id FROM contents")
    return f"{upgrade.notice}; `balsas index` will analyse its recordings again"
