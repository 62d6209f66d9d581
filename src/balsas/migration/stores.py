"""Galleries, their exports and archives of format 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from balsas.core.arrays import Arrays
from balsas.formats.archive import read_archive
from balsas.formats.blobs import DamagedBlobError, to_blob
from balsas.migration.systems import OldSystem
from balsas.store.database import Database, Transaction
from balsas.store.recordings import ARCHIVE, SINCE_FORMAT_2
from balsas.store.voiceprints import VAULT, read_systems


@dataclass(frozen=True)
class StoreUpgrade:
    """What a store's systems and voiceprints become."""

    old: OldSystem
    archives: dict[str, bytes]

    @classmethod
    def of(cls, holder: Path, archives: Mapping[str, bytes]) -> Self:
        systems = {
            role: OldSystem(holder, *read_archive(holder, "system", content))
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


def upgrade_store(database: Database, transaction: Transaction) -> str:
    """Within the caller's transaction. The indexes go stale, and are built anew when needed."""
    upgrade = StoreUpgrade.of(database.path, read_systems(database, transaction))
    transaction.executemany("REPLACE INTO systems VALUES (?, ?)", upgrade.archives.items())
    for key, old in transaction.execute("SELECT id, arrays FROM voiceprints").fetchall():
        blob = to_blob(upgrade.voiceprint(VAULT.get(transaction, old)))
        VAULT.erase(transaction, old)
        row = VAULT.put(transaction, blob), key
        transaction.execute("UPDATE voiceprints SET arrays = ? WHERE id = ?", row)
    if database.kind is not ARCHIVE:
        return upgrade.notice
    # One by one, as a script would end the transaction.
    columns = [f"ALTER TABLE contents ADD {name} TEXT" for name in ("diarizer", "reading")]
    for statement in SINCE_FORMAT_2.split(";") + columns:
        transaction.execute(statement)
    transaction.execute("INSERT INTO outdated SELECT id FROM contents")
    return f"{upgrade.notice}; `balsas index` will analyse its recordings again"
