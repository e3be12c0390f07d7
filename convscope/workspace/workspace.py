"""One user's folder."""

import os
import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from convscope.errors import InputError, first_line
from convscope.workspace.database import Database, Shelf
from convscope.workspace.runs import Runs

if TYPE_CHECKING:
    from convscope.data.store import DataStore


class Workspace:
    """By default it is in `CONVSCOPE_HOME`, or else in the platform's folder for user data."""

    def __init__(self, folder: str | Path | None = None) -> None:
        folder = folder or os.environ.get("CONVSCOPE_HOME") or user_data_path("convscope", False)
        self.folder = Path(folder).expanduser().resolve()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            database = Database(self.folder / "workspace.sqlite")
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"The workspace `{self.folder}` cannot be opened: {first_line(error)}. "
                "Set CONVSCOPE_HOME to a folder that you can write to."
            ) from None
        self.runs = Runs(database, self.folder)
        self.networks = Shelf(database, "networks")  # YAML, by name
        self.choices = Shelf(database, "choices")  # the current network, data set and run
        self.latencies = Shelf(database, "latencies")  # JSON, by machine and structure

    @property
    def data(self) -> "DataStore":
        from convscope.data.store import DataStore

        return DataStore(self.folder / "data")
