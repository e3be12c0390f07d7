"""The workspace's SQLite file, which threads and processes may use at once."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from convscope.errors import InputError
from convscope.files import FULL, READ_ONLY, StorageError, write_atomically

DATABASE, FORMAT = "workspace.sqlite", 1
BACKUP = "backup"  # a folder beside the database, with a JSON file for each shelf
WAIT_SECONDS = 30
SCHEMA = (
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, status TEXT NOT NULL, owner TEXT, stop INTEGER NOT NULL DEFAULT 0,
        record TEXT NOT NULL, curve TEXT NOT NULL DEFAULT '[]')""",
    "CREATE INDEX runs_by_status ON runs (status)",
    "CREATE TABLE shelves (shelf TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (shelf, key))",
    f"PRAGMA user_version = {FORMAT}",
)
ITEMS = "SELECT key, value FROM shelves WHERE shelf = ? ORDER BY key"
DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
WAYS_OUT = {
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: READ_ONLY,
    sqlite3.SQLITE_FULL: FULL,
}


class DamagedDatabaseError(InputError):
    """The file is missing, empty or corrupt."""


class Database:
    """It keeps SQLite's rollback journal: unlike WAL, that can be read while the disk is full.

    `rebuild` is called whenever the file is found missing or damaged, and puts a sound one there.
    """

    def __init__(self, path: Path, rebuild: Callable[[Path], None]) -> None:
        self.path = path
        self._rebuild = rebuild

    def read(self, query: str, *values: Any) -> list[Any]:
        try:
            return self._read(query, values)
        except DamagedDatabaseError:
            self._rebuild(self.path)
            return self._read(query, values)

    def write(self, statement: str, *values: Any) -> None:
        with self.transaction() as connection:
            connection.execute(statement, values)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        self.read("SELECT 1")  # mends most damage while nothing has been done yet
        try:
            with connected(self.path) as connection, connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        except DamagedDatabaseError:
            self._rebuild(self.path)
            raise

    def _read(self, query: str, values: tuple[Any, ...]) -> list[Any]:
        with connected(self.path) as connection:
            return connection.execute(query, values).fetchall()


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens a database of our format, and turns SQLite's errors into ours."""
    damaged = DamagedDatabaseError(f"The database of `{path.parent}` was damaged. Try again.")
    if not path.exists():
        raise damaged
    try:
        with closing(sqlite3.connect(path, WAIT_SECONDS, isolation_level=None)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version == 0:
                raise damaged
            if version != FORMAT:
                message = f"`{path.parent}` was made by a newer Convscope. Upgrade to open it."
                raise InputError(message)
            yield connection
    except sqlite3.Error as error:
        # The low byte is the primary result code. Text that is not UTF-8 comes without any.
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in DAMAGED or "Could not decode" in str(error):
            raise damaged from None
        if code in WAYS_OUT:
            raise StorageError.of(path.parent, str(error), WAYS_OUT[code]) from None
        raise


class Shelf:
    """Texts by key: saved networks, the user's place in the app, measured latencies.

    One that is `backed_up` keeps a copy of itself, from which a damaged database is rebuilt.
    """

    def __init__(self, database: Database, name: str, *, backed_up: bool = True) -> None:
        self._database = database
        self._name = name
        self._backup = database.path.parent / BACKUP / f"{name}.json" if backed_up else None

    def all(self) -> dict[str, str]:
        return dict(self._database.read(ITEMS, self._name))

    def get(self, key: str) -> str | None:
        query = "SELECT value FROM shelves WHERE shelf = ? AND key = ?"
        return next((value for (value,) in self._database.read(query, self._name, key)), None)

    def put(self, key: str, value: str) -> None:
        self._change("REPLACE INTO shelves VALUES (?, ?, ?)", key, value)

    def delete(self, key: str) -> None:
        self._change("DELETE FROM shelves WHERE shelf = ? AND key = ?", key)

    def back_up(self, connection: sqlite3.Connection) -> None:
        if self._backup:
            items = dict(connection.execute(ITEMS, (self._name,)))
            write_atomically(self._backup, json.dumps(items).encode())

    def _change(self, statement: str, *values: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(statement, (self._name, *values))
            self.back_up(connection)
