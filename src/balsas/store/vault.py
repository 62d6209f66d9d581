"""A table of arrays that can really be erased.

SQLite's `secure_delete` misses the copies that stay behind when it rebalances pages. So these
rows are only ever appended or overwritten in place, and an erased row waits to be used again.
"""

from dataclasses import dataclass

from balsas.core.arrays import Array
from balsas.formats.blobs import DamagedBlobError, from_blob
from balsas.store.database import Transaction

_SIZE_BITS = 6  # rows are padded by at most 3%, so that others of about their size fit later


@dataclass(frozen=True)
class Vault:
    table: str

    @property
    def schema(self) -> str:
        return f"""
        CREATE TABLE {self.table} (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
        CREATE TABLE {self.table}_erased (size INTEGER, id INTEGER, PRIMARY KEY (size, id))
            WITHOUT ROWID;
        """

    def put(self, transaction: Transaction, blob: bytes) -> int:
        step = 1 << max(len(blob).bit_length() - _SIZE_BITS, 0)
        data = blob.ljust(len(blob) + -len(blob) % step, b"\0")
        find = f"SELECT size, id FROM {self.table}_erased WHERE size = ? LIMIT 1"
        if not (vacant := transaction.execute(find, (len(data),)).fetchone()):
            insert = f"INSERT INTO {self.table} (data) VALUES (?)"
            return transaction.execute(insert, (data,)).lastrowid or 0
        transaction.execute(f"DELETE FROM {self.table}_erased WHERE size = ? AND id = ?", vacant)
        with transaction.blobopen(self.table, "data", vacant[1]) as row:
            row.write(data)
        return int(vacant[1])

    def get(self, transaction: Transaction, key: int) -> dict[str, Array]:
        row = transaction.execute(f"SELECT data FROM {self.table} WHERE id = ?", (key,)).fetchone()
        if row is None:
            raise DamagedBlobError
        return from_blob(row[0])

    def erase(self, transaction: Transaction, key: int) -> None:
        if not transaction.execute(f"SELECT 1 FROM {self.table} WHERE id = ?", (key,)).fetchone():
            raise DamagedBlobError
        with transaction.blobopen(self.table, "data", key) as row:
            row.write(bytes(size := len(row)))
        transaction.execute(f"INSERT INTO {self.table}_erased VALUES (?, ?)", (size, key))

    def clear(self, transaction: Transaction) -> None:
        """Delete every row. That is safe, since SQLite zeroes the pages that it frees whole."""
        transaction.execute(f"DELETE FROM {self.table}")
        transaction.execute(f"DELETE FROM {self.table}_erased")

    def count(self, transaction: Transaction) -> int:
        """Count the rows in use."""
        counts = f"(SELECT count(*) FROM {self.table}) - (SELECT count(*) FROM {self.table}_erased)"
        return int(transaction.execute(f"SELECT {counts}").fetchone()[0])
