"""One user's folder."""

import os
import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from platformdirs import user_data_path

from convscope.errors import InputError, first_line
from convscope.quota import Quota
from convscope.workspace.database import Database, Shelf
from convscope.workspace.run import Status
from convscope.workspace.runs import Runs

if TYPE_CHECKING:
    from convscope.data.store import DataStore

DATABASE, VISITORS = "workspace.sqlite", "visitors"


def default_folder() -> Path:
    folder = os.environ.get("CONVSCOPE_HOME") or user_data_path("convscope", False)
    return Path(folder).expanduser().resolve()


class Workspace:
    """By default it is in `CONVSCOPE_HOME`, or else in the platform's folder for user data."""

    # A shared server turns this off, so that no forgotten argument opens the teacher's own.
    has_default: ClassVar[bool] = True
    takes_paths: ClassVar[bool] = True  # whether its user may name files on this machine
    quota: Quota | None = None

    def __init__(self, folder: str | Path | None = None) -> None:
        if not folder and not self.has_default:
            raise RuntimeError("A shared server has no default workspace. Pass the visitor's.")
        self.folder = Path(folder).expanduser().resolve() if folder else default_folder()
        self.home = self.folder  # where what is common to a server's visitors is kept
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            database = Database(self.folder / DATABASE)
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"The workspace `{self.folder}` cannot be opened: {first_line(error)}. "
                "Set CONVSCOPE_HOME to a folder that you can write to."
            ) from None
        self.runs = Runs(database, self.folder, self.require_room)
        self.networks = Shelf(database, "networks")  # YAML, by name
        self.choices = Shelf(database, "choices")  # the current network, data set and run
        self.latencies = Shelf(database, "latencies")  # JSON, by machine and structure
        self.policies = Shelf(database, "policies")  # JSON, by name
        self.photos = Shelf(database, "photos")  # JSON, by the name of the file
        self.libraries = Shelf(database, "libraries")  # bytes of a visitor's downloads, by name

    @property
    def data(self) -> "DataStore":
        from convscope.data.store import DataStore

        return DataStore(self.folder / "data")

    def require_room(self, more: int) -> None:
        """Refuses to store `more` bytes where that would pass the quota."""
        if self.quota:
            self.quota.require_room(self.folder, more)

    def machine_is_busy(self) -> bool:
        """Whether a run is running here, or for anybody else who shares the server."""
        visitors = (path.parent for path in self.home.glob(f"{VISITORS}/*/{DATABASE}"))
        everyone = map(Workspace, (self.home, *visitors))
        return any(run.status is Status.RUNNING for one in everyone for run in one.runs.active())

    def shown(self, text: str) -> str:
        """A message as this workspace's user may read it."""
        return text
