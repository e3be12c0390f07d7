"""The runs of a workspace, and those that ship."""

import json
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open

from convscope.errors import InputError, suggestion
from convscope.files import SCRATCH_SUFFIX, StorageError, new_folder, write_atomically
from convscope.resources import ASSETS
from convscope.training.records import Point
from convscope.validation import located
from convscope.workspace.database import Database
from convscope.workspace.locks import Locks
from convscope.workspace.run import CHECKPOINT, EMBEDDINGS, UNTIL_FINISHED, Kind, Run, Status

SHIPPED = ASSETS / "runs"
CURVE = TypeAdapter(tuple[Point, ...])
ACTIVE = "status IN ('queued', 'running')"
RUNS, OWNERS = "runs", "owners"  # folders of the workspace
RECORD_FILE, CURVE_FILE = "run.json", "curve.json"
# These change several times a second, and are not worth writing into the run's folder.
LIVE_FIELDS = {"progress", "seconds_left", "note"}
ORPHANED = {"status": Status.INTERRUPTED, "note": "The program ended."}


@cache
def shipped_runs() -> dict[str, Run]:
    paths = sorted(SHIPPED.glob(f"*/{RECORD_FILE}"))
    runs = (Run.model_validate_json(path.read_bytes()) for path in paths)
    return {run.id: run for run in runs}


_parse_record = lru_cache(maxsize=4096)(Run.model_validate_json)  # a page lists runs several times


class Runs:
    """The database lists the runs, and each one's folder has its files and a copy of its record.

    An active run belongs to the process that queued it, which holds a lock meanwhile, so that any
    other process can tell when it is gone.
    """

    def __init__(
        self, database: Database, folder: Path, require_room: Callable[[int], None]
    ) -> None:
        self._database = database
        self._folder = folder / RUNS
        self._owners = Locks(folder / OWNERS)
        self._require_room = require_room

    def all(self) -> list[Run]:
        """The runs that make a model: the user's, newest first, and then those that ship."""
        return [run for run in self._everything() if run.kind.makes_model]

    def of_kind(self, kind: Kind) -> list[Run]:
        return [run for run in self._everything() if run.kind is kind]

    def finished(self) -> list[Run]:
        return [run for run in self.all() if run.status is Status.FINISHED]

    def active(self) -> list[Run]:
        return [run for run in self._select(ACTIVE) if run.status.active]

    def find(self, run_id: str) -> Run | None:
        return shipped_runs().get(run_id) or next(iter(self._select("id = ?", run_id)), None)

    def get(self, run_id: str) -> Run:
        if run := self.find(run_id):
            return run
        nearest = suggestion(run_id, (run.id for run in self.all()))
        raise InputError(f"There is no run `{run_id}`.{nearest}")

    def curve(self, run_id: str) -> tuple[Point, ...]:
        if run_id in shipped_runs():
            return CURVE.validate_json(self.path(run_id, CURVE_FILE).read_bytes())
        rows = self._database.read("SELECT curve FROM runs WHERE id = ?", run_id)
        return CURVE.validate_json(rows[0][0]) if rows else ()

    def path(self, run_id: str, name: str = "") -> Path:
        # An imported run may give anything as its parent's id.
        if not re.fullmatch(r"\w[\w@.-]*", run_id) or ".." in name or Path(name).anchor:
            raise InputError(f"There is no run `{run_id}`.")
        return (SHIPPED if run_id in shipped_runs() else self._folder) / run_id / name

    def read(self, run_id: str, name: str) -> bytes | None:
        """Returns one of a run's files, or None if it has none. Truncated tensors are refused."""
        return self.check(run_id, name).read_bytes() if self.path(run_id, name).exists() else None

    def check(self, run_id: str, name: str) -> Path:
        """Returns a file's path without reading it. Refuses a missing one, or truncated tensors."""
        path = self.path(run_id, name)
        if not path.exists():
            raise _unusable(run_id, name, "missing")
        if path.suffix == ".safetensors" and not _holds_whole_tensors(path):
            raise _unusable(run_id, name, "damaged")
        return path

    def require(self, run_id: str, name: str) -> bytes:
        """Returns a file that the run cannot do without. A missing or damaged one is refused."""
        content = self.check(run_id, name).read_bytes()
        try:
            if name.endswith(".json"):
                json.loads(content)
        except ValueError:
            raise _unusable(run_id, name, "damaged") from None
        return content

    def write(self, run_id: str, name: str, content: bytes) -> None:
        path = self._folder / run_id / name
        growth = len(content) - (path.stat().st_size if path.exists() else 0)
        if growth > 0:
            self._require_room(growth)
        write_atomically(path, content)

    def discard_damaged_checkpoint(self, run_id: str) -> None:
        """Removes saved progress that cannot be read, and says that the run has to start again."""
        for path in (self.path(run_id, CHECKPOINT), self.path(run_id, EMBEDDINGS)):
            if path.exists() and not _holds_whole_tensors(path):
                path.unlink()
                raise InputError("Its checkpoint was damaged. Resume to start from the beginning.")

    def add(self, runs: Sequence[tuple[Run, Mapping[str, bytes]]], owner: str | None) -> None:
        """Adds runs with their files: all of them, or none."""
        self._require_room(sum(len(content) for _, files in runs for content in files.values()))
        for run, files in runs:
            for name, content in {**files, RECORD_FILE: run.model_dump_json().encode()}.items():
                write_atomically(self._folder / run.id / name, content)
        rows = [(run.id, run.status, owner, run.model_dump_json()) for run, _ in runs]
        with self._database.transaction() as connection:
            statement = "INSERT INTO runs (id, status, owner, record) VALUES (?, ?, ?, ?)"
            connection.executemany(statement, rows)

    def update(
        self,
        run_id: str,
        changes: Mapping[str, Any],
        *,
        only_if: Sequence[Status] = tuple(Status),
        only_of: str | None = None,
        curve: Sequence[Point] | None = None,
        owner: str | None = None,
    ) -> bool:
        """Changes a run, and says whether it did.

        It must have a status among `only_if` and, if that is given, the owner `only_of`.
        """
        with self._database.transaction() as connection:
            query = "SELECT record, curve FROM runs WHERE id = ? AND owner IS coalesce(?, owner)"
            row = connection.execute(query, (run_id, only_of)).fetchone()
            before = row and self._parse(run_id, row[0])
            if not before or before.status not in only_if:
                return False
            with located():
                run = Run.model_validate(dict(before) | dict(changes))
            record = run.model_dump_json()
            points = row[1] if curve is None else CURVE.dump_json(tuple(curve)).decode()
            connection.execute(
                "UPDATE runs SET status = ?, record = ?, curve = ?, "
                "owner = coalesce(?, owner), stop = stop AND ? WHERE id = ?",
                (run.status, record, points, owner, run.status.active, run_id),
            )
            if changes.keys() - LIVE_FIELDS or not run.status.active:
                self._write_record(run_id, record, points)
        if run.status is Status.FINISHED:
            for name in UNTIL_FINISHED:
                self.path(run_id, name).unlink(missing_ok=True)
        return True

    def rename(self, run_id: str, name: str) -> None:
        self.update(self._own(run_id).id, {"name": name.strip()})

    def delete(self, run_id: str) -> None:
        self._own(run_id)
        with self._database.transaction() as connection:
            statement = f"DELETE FROM runs WHERE id = ? AND NOT {ACTIVE}"
            if not connection.execute(statement, (run_id,)).rowcount:
                raise InputError(f"Stop `{run_id}` before deleting it.")
        shutil.rmtree(self.path(run_id), ignore_errors=True)

    def stop(self, run_id: str) -> None:
        """A running run saves a checkpoint and stops within a step or two."""
        stopped = {"status": Status.STOPPED, "note": ""}
        if not self.update(self.get(run_id).id, stopped, only_if=[Status.QUEUED]):
            self._database.write(f"UPDATE runs SET stop = 1 WHERE id = ? AND {ACTIVE}", run_id)

    def owned_by(self, owner: str) -> list[Run]:
        return self._read(f"{ACTIVE} AND owner = ?", owner)

    def waiting(self, owner: str) -> list[str]:
        """Only the ids, oldest first, since the queue asks several times a second."""
        query = "SELECT id FROM runs WHERE status = 'queued' AND owner = ? ORDER BY rowid"
        return [id for (id,) in self._database.read(query, owner)]

    def stopping(self) -> set[str]:
        """The runs that were told to stop, or that a rebuilt database took from their owner."""
        query = f"SELECT id FROM runs WHERE ({ACTIVE} AND stop) OR status = 'interrupted'"
        return {id for (id,) in self._database.read(query)}

    def back_up(self, connection: sqlite3.Connection) -> None:
        """Writes the record of each run whose folder has none."""
        for run_id, record, curve in connection.execute("SELECT id, record, curve FROM runs"):
            if not self.path(run_id, RECORD_FILE).exists():
                self._write_record(run_id, record, curve)

    def copy_out(self, run_id: str, record: Run, folder: Path) -> None:
        """Writes a run as a folder that stands alone, as those that ship do."""
        with new_folder(folder) as scratch:
            shutil.copytree(self.path(run_id), scratch, dirs_exist_ok=True)
            (scratch / CURVE_FILE).write_bytes(CURVE.dump_json(self.curve(run_id)))
            (scratch / RECORD_FILE).write_bytes(record.model_dump_json(indent=1).encode())

    @contextmanager
    def ownership(self) -> Iterator[str]:
        """Yields a name under which this process may own runs for as long as the block lasts."""
        owner = uuid4().hex
        with self._owners.hold(owner):
            yield owner

    def _everything(self) -> list[Run]:
        return [*self._select("1")[::-1], *shipped_runs().values()]

    def _own(self, run_id: str) -> Run:
        run = self.get(run_id)
        if run.shipped:
            raise InputError(f"`{run_id}` ships with Convscope and cannot be changed.")
        return run

    def _write_record(self, run_id: str, record: str, curve: str) -> None:
        if curve != "[]":
            write_atomically(self.path(run_id, CURVE_FILE), curve.encode())
        write_atomically(self.path(run_id, RECORD_FILE), record.encode())

    def _select(self, condition: str, *values: Any) -> list[Run]:
        orphans = self._interrupt_orphans()
        runs = self._read(condition, *values)
        return [run.model_copy(update=ORPHANED) if run.id in orphans else run for run in runs]

    def _read(self, condition: str, *values: Any) -> list[Run]:
        query = f"SELECT id, record FROM runs WHERE {condition} ORDER BY rowid"
        return [self._parse(*row) for row in self._database.read(query, *values)]

    def _parse(self, run_id: str, record: str) -> Run:
        """Reads a record, or the copy in the run's folder if the database has garbled it."""
        with suppress(ValueError):
            return _parse_record(record)
        with located(prefix=f"The run `{run_id}` is damaged, or is from a newer Convscope. "):
            return _parse_record(self.read(run_id, RECORD_FILE) or record)

    def _interrupt_orphans(self) -> set[str]:
        """Marks the runs of owners that have died. Returns those that a read-only disk leaves."""
        unmarked = set()
        for (owner,) in self._database.read(f"SELECT DISTINCT owner FROM runs WHERE {ACTIVE}"):
            if owner is None or self._owners.is_held(owner):
                continue
            for run in self.owned_by(owner):
                # Listed first, since the run may be resumed as soon as it is marked.
                half_written = list(self.path(run.id).glob(f".*{SCRATCH_SUFFIX}"))
                try:
                    self.update(run.id, ORPHANED, only_if=[run.status], only_of=owner)
                except StorageError:
                    unmarked.add(run.id)
                    continue
                for path in half_written:
                    path.unlink(missing_ok=True)
        return unmarked


def _holds_whole_tensors(path: Path) -> bool:
    """Checks a safetensors file's header against its length, without reading the tensors."""
    try:
        with safe_open(path, "numpy"):
            return True
    except SafetensorError:
        return False


def _unusable(run_id: str, name: str, state: str) -> InputError:
    return InputError(
        f"The file `{name}` of the run `{run_id}` is {state}. Restore it from a backup, or delete "
        "the run and train or import it again."
    )
