"""One user's folder."""

import math
import sqlite3
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from convscope.errors import InputError, first_line
from convscope.files import StorageError, default_folder, writing_in
from convscope.quota import Quota
from convscope.workspace.database import BACKUP, DATABASE, Database, Shelf
from convscope.workspace.locks import Locks
from convscope.workspace.recovery import NOTICES, rebuild
from convscope.workspace.run import Status
from convscope.workspace.runs import Runs

if TYPE_CHECKING:
    from convscope.data.store import DataStore
    from convscope.model import Blueprint


class Workspace:
    """By default it is in `CONVSCOPE_HOME`, or else in the platform's folder for user data.

    It has no limits. The `require_…` methods and `shown` are hooks for a subclass that has some.
    """

    # A shared server turns this off, so that no forgotten argument opens the teacher's own.
    has_default: ClassVar[bool] = True
    takes_paths: ClassVar[bool] = True  # whether its user may name files on this machine
    quota: Quota | None = None  # what the queue and its workers hold the user's runs to
    memory_limit: float = math.inf  # in bytes, for one piece of work in the caller's own process

    def __init__(self, folder: str | Path | None = None) -> None:
        if not folder and not self.has_default:
            raise RuntimeError("A shared server has no default workspace. Pass the visitor's.")
        self.folder = Path(folder).expanduser().resolve() if folder else default_folder()
        self.home = self.folder  # where what is common to the machine's users is kept
        self._database = database = Database(self.folder / DATABASE, rebuild)
        self.runs = Runs(database, self.folder, self.require_room)
        self.networks = Shelf(database, "networks")  # YAML, by name
        self.policies = Shelf(database, "policies")  # JSON, by name
        self.photos = Shelf(database, "photos")  # JSON, by the name of the file
        self.choices = Shelf(database, "choices", backed_up=False)  # the user's place in the app
        self.latencies = Shelf(database, "latencies", backed_up=False)  # by machine and structure
        self.notices = Shelf(database, NOTICES, backed_up=False)  # what the app has yet to say
        try:
            self._open()
        except StorageError:
            raise
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"The workspace `{self.folder}` cannot be opened: {first_line(error)}. "
                "Set CONVSCOPE_HOME to a folder that you can write to."
            ) from None

    @property
    def data(self) -> "DataStore":
        from convscope.data.store import DataStore

        return DataStore(self.folder / "data")

    def occupying_machine(self, run_id: str) -> AbstractContextManager[None]:
        """Shows the other workspaces with the same `home` that a run is using the cores."""
        return self._running.hold(f"{self.folder.name}.{run_id}")

    def machine_is_busy(self) -> bool:
        """Whether a run is running here, or in another workspace with the same `home`."""
        if any(run.status is Status.RUNNING for run in self.runs.active()):
            return True
        # Our own lock outlasts its run by a moment.
        return any(not name.startswith(f"{self.folder.name}.") for name in self._running.held())

    def require_room(self, more: int) -> None:
        """Refuses to store `more` bytes, if they are more than the user may."""

    def require_memory(self, what: str, needed: int, way_out: str) -> None:
        """Refuses work that needs more than `memory_limit`. `what` begins the message."""

    def require_loadable(self, blueprint: "Blueprint") -> None:
        """Refuses a model that is too large to load and to run on one image."""

    def require_download(self, name: str) -> None:
        """Refuses a library network's weights, or counts them as the user's."""

    def shown(self, text: str) -> str:
        """Returns a message as this workspace's user may read it."""
        return text

    @property
    def _running(self) -> Locks:
        return Locks(self.home / "running")

    def _open(self) -> None:
        with writing_in(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        has_work = self._database.read("SELECT 1 FROM runs UNION ALL SELECT 1 FROM shelves LIMIT 1")
        if has_work and not (self.folder / BACKUP).exists():
            with suppress(StorageError):  # it can be read all the same
                self._back_up()

    def _back_up(self) -> None:
        """Writes what a rebuild needs. Release 0.2.0 kept it in the database alone."""
        with self._database.transaction() as connection:
            self.runs.back_up(connection)
            for shelf in (self.networks, self.policies, self.photos):
                shelf.back_up(connection)
