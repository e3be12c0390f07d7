"""The runs of a workspace, and those that ship."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from convscope.errors import InputError, suggestion
from convscope.files import new_folder, write_atomically
from convscope.resources import ASSETS
from convscope.training.records import Point
from convscope.validation import located
from convscope.workspace.database import Database
from convscope.workspace.run import CHECKPOINT, START, Kind, Run, Status

SHIPPED = ASSETS / "runs"
CURVE = TypeAdapter(tuple[Point, ...])
ACTIVE = "status IN ('queued', 'running')"


@cache
def shipped_runs() -> dict[str, Run]:
    runs = (Run.model_validate_json(p.read_bytes()) for p in sorted(SHIPPED.glob("*/run.json")))
    return {run.id: run for run in runs}


class Runs:
    """An active run belongs to the process that queued it, which holds a lock file meanwhile.

    The system frees the lock however the process ends, so any other can tell that it is gone.
    """

    def __init__(
        self, database: Database, folder: Path, require_room: Callable[[int], None]
    ) -> None:
        self._database, self._folder, self._locks = database, folder / "runs", folder / "owners"
        self._require_room = require_room

    def all(self) -> list[Run]:
        """The runs that make a model: the user's, newest first, and then those that ship."""
        return [run for run in self._everything() if run.kind.makes_model]

    def of_kind(self, kind: Kind) -> list[Run]:
        return [run for run in self._everything() if run.kind is kind]

    def finished(self) -> list[Run]:
        return [run for run in self.all() if run.status is Status.FINISHED]

    def active(self) -> list[Run]:
        return self._select(ACTIVE)

    def find(self, run_id: str) -> Run | None:
        return shipped_runs().get(run_id) or next(iter(self._select("id = ?", run_id)), None)

    def get(self, run_id: str) -> Run:
        if run := self.find(run_id):
            return run
        nearest = suggestion(run_id, (run.id for run in self.all()))
        raise InputError(f"There is no run `{run_id}`.{nearest}")

    def curve(self, run_id: str) -> tuple[Point, ...]:
        if run_id in shipped_runs():
            return CURVE.validate_json(self.path(run_id, "curve.json").read_bytes())
        rows = self._database.read("SELECT curve FROM runs WHERE id = ?", run_id)
        return CURVE.validate_json(rows[0][0]) if rows else ()

    def path(self, run_id: str, name: str = "") -> Path:
        # An imported run may give anything as its parent's id.
        if not re.fullmatch(r"\w[\w@.-]*", run_id) or ".." in name or Path(name).anchor:
            raise InputError(f"There is no run `{run_id}`.")
        return (SHIPPED if run_id in shipped_runs() else self._folder) / run_id / name

    def read(self, run_id: str, name: str) -> bytes | None:
        path = self.path(run_id, name)
        return path.read_bytes() if path.exists() else None

    def write(self, run_id: str, name: str, content: bytes) -> None:
        path = self._folder / run_id / name
        if (growth := len(content) - (path.stat().st_size if path.exists() else 0)) > 0:
            self._require_room(growth)
        write_atomically(path, content)

    def add(self, runs: Sequence[tuple[Run, Mapping[str, bytes]]], owner: str | None) -> None:
        """Adds runs with their files: all of them, or none."""
        self._require_room(sum(len(content) for _, files in runs for content in files.values()))
        for run, files in runs:
            for name, content in files.items():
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
        curve: Sequence[Point] | None = None,
        owner: str | None = None,
    ) -> bool:
        """Changes a run if its status is one of `only_if`, and says whether it did."""
        with self._database.transaction() as connection:
            row = connection.execute("SELECT record FROM runs WHERE id = ?", (run_id,)).fetchone()
            if row is None or (run := Run.model_validate_json(row[0])).status not in only_if:
                return False
            with located():
                run = Run.model_validate(dict(run) | dict(changes))
            points = None if curve is None else CURVE.dump_json(tuple(curve)).decode()
            connection.execute(
                "UPDATE runs SET status = ?, record = ?, curve = coalesce(?, curve), "
                "owner = coalesce(?, owner), stop = stop AND ? WHERE id = ?",
                (run.status, run.model_dump_json(), points, owner, run.status.active, run_id),
            )
        if run.status is Status.FINISHED:
            for name in (CHECKPOINT, START):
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
        return self._select(f"{ACTIVE} AND owner = ?", owner, recover=False)

    def waiting(self, owner: str) -> list[str]:
        """Only the ids, oldest first, since the queue asks several times a second."""
        query = "SELECT id FROM runs WHERE status = 'queued' AND owner = ? ORDER BY rowid"
        return [id for (id,) in self._database.read(query, owner)]

    def stopping(self) -> set[str]:
        return {id for (id,) in self._database.read(f"SELECT id FROM runs WHERE {ACTIVE} AND stop")}

    def copy_out(self, run_id: str, record: Run, folder: Path) -> None:
        """Writes a run as a folder that stands alone, as those that ship do."""
        with new_folder(folder) as scratch:
            shutil.copytree(self.path(run_id), scratch, dirs_exist_ok=True)
            (scratch / "curve.json").write_bytes(CURVE.dump_json(self.curve(run_id)))
            (scratch / "run.json").write_bytes(record.model_dump_json(indent=1).encode())

    @contextmanager
    def ownership(self) -> Iterator[str]:
        """A name under which this process may own runs for as long as the block lasts."""
        owner = uuid4().hex
        try:
            with FileLock(self._locks / owner, thread_local=False):
                yield owner
        finally:
            (self._locks / owner).unlink(missing_ok=True)

    def _everything(self) -> list[Run]:
        return [*self._select("1")[::-1], *shipped_runs().values()]

    def _own(self, run_id: str) -> Run:
        run = self.get(run_id)
        if run.shipped:
            raise InputError(f"`{run_id}` ships with Convscope and cannot be changed.")
        return run

    def _select(self, condition: str, *values: Any, recover: bool = True) -> list[Run]:
        if recover:
            self._recover()
        query = f"SELECT record FROM runs WHERE {condition} ORDER BY rowid"
        return [Run.model_validate_json(text) for (text,) in self._database.read(query, *values)]

    def _recover(self) -> None:
        """Marks the runs of owners that have died."""
        for (owner,) in self._database.read(f"SELECT DISTINCT owner FROM runs WHERE {ACTIVE}"):
            try:
                with FileLock(self._locks / owner, timeout=0):
                    changes = {"status": Status.INTERRUPTED, "note": "The program ended."}
                    for run in self.owned_by(owner):
                        self.update(run.id, changes, only_if=[run.status])
            except Timeout:
                continue
            (self._locks / owner).unlink(missing_ok=True)
