"""The workspace's SQLite file, which threads and processes may use at once."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from convscope.errors import InputError

FORMAT = 1
WAIT_SECONDS = 30
SCHEMA = (
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, status TEXT NOT NULL, owner TEXT, stop INTEGER NOT NULL DEFAULT 0,
        record TEXT NOT NULL, curve TEXT NOT NULL DEFAULT '[]')""",
    "CREATE INDEX runs_by_status ON runs (status)",
    "CREATE TABLE shelves (shelf TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (shelf, key))",
    f"PRAGMA user_version = {FORMAT}",
)


class Database:
    """It keeps SQLite's rollback journal: unlike WAL, that can be read while the disk is full."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if self.read("PRAGMA user_version") == [(0,)]:
            with self.transaction() as connection:
                if connection.execute("PRAGMA user_version").fetchone() == (0,):
                    for statement in SCHEMA:
                        connection.execute(statement)
        if self.read("PRAGMA user_version") != [(FORMAT,)]:
            raise InputError(f"`{path.parent}` was made by a newer Convscope. Upgrade to open it.")

    def read(self, query: str, *values: Any) -> list[Any]:
        with closing(self._connect()) as connection:
            return connection.execute(query, values).fetchall()

    def write(self, statement: str, *values: Any) -> None:
        with self.transaction() as connection:
            connection.execute(statement, values)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(self._connect()) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=WAIT_SECONDS, isolation_level=None)


class Shelf:
    """Texts by key: saved networks, the user's place in the app, measured latencies."""

    def __init__(self, database: Database, name: str) -> None:
        self._database, self._name = database, name

    def all(self) -> dict[str, str]:
        query = "SELECT key, value FROM shelves WHERE shelf = ? ORDER BY key"
        return dict(self._database.read(query, self._name))

    def get(self, key: str) -> str | None:
        query = "SELECT value FROM shelves WHERE shelf = ? AND key = ?"
        return next((value for (value,) in self._database.read(query, self._name, key)), None)

    def put(self, key: str, value: str) -> None:
        self._database.write("REPLACE INTO shelves VALUES (?, ?, ?)", self._name, key, value)

    def delete(self, key: str) -> None:
        self._database.write("DELETE FROM shelves WHERE shelf = ? AND key = ?", self._name, key)
