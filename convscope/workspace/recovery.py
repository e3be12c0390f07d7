"""Makes a workspace's database from its folders: at first, and again after damage."""

import json
import logging
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from convscope.files import SCRATCH_SUFFIX, sync_folder, writing_in
from convscope.recipe import Recipe
from convscope.training.records import Point
from convscope.workspace.database import BACKUP, SCHEMA, DamagedDatabaseError, connected
from convscope.workspace.run import BLUEPRINT, WEIGHTS, Run, Status
from convscope.workspace.runs import CURVE, CURVE_FILE, RECORD_FILE, RUNS

NOTICES = "notices"  # the shelf of what the user has yet to be told
UNKNOWN_DATA = "unknown data"
RECORD_LOST = "Its record was lost with the database, so its data, recipe and scores are unknown."


def rebuild(path: Path) -> None:
    """Replaces a missing or damaged database. A damaged file is kept beside the new one."""
    folder = path.parent
    with writing_in(folder), FileLock(path.with_suffix(".lock")):
        if _is_sound(path):  # another process was first
            return
        runs = sorted(_runs(path), key=lambda found: found[0].created)
        shelves = _shelves(path)
        stamp = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        has_content = path.exists() and path.stat().st_size > 0
        aside = path.with_suffix(f".damaged-{stamp}.sqlite") if has_content else None
        notice = _notice([run for run, _ in runs], aside) if runs or shelves or aside else ""
        if notice:
            shelves[NOTICES, stamp] = notice
        with tempfile.TemporaryDirectory(SCRATCH_SUFFIX, ".", folder) as scratch:
            _write(Path(scratch, path.name), runs, shelves)
            Path(f"{path}-journal").unlink(missing_ok=True)  # SQLite would play it into the new one
            if aside:
                path.replace(aside)
            Path(scratch, path.name).replace(path)
        sync_folder(folder)
    if notice:
        logging.getLogger(__name__).warning("%s: %s", folder, notice)


def _is_sound(path: Path) -> bool:
    with suppress(DamagedDatabaseError), connected(path) as connection:
        for table in ("runs", "shelves"):
            connection.execute(f"SELECT * FROM {table}").fetchall()
        return connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    return False


def _write(path: Path, runs: list[tuple[Run, str]], shelves: dict[tuple[str, str], str]) -> None:
    rows = [(run.id, run.status, run.model_dump_json(), curve) for run, curve in runs]
    items = [(shelf, key, value) for (shelf, key), value in shelves.items()]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("BEGIN")
        for statement in SCHEMA:
            connection.execute(statement)
        statement = "INSERT INTO runs (id, status, record, curve) VALUES (?, ?, ?, ?)"
        connection.executemany(statement, rows)
        connection.executemany("INSERT INTO shelves VALUES (?, ?, ?)", items)


def _salvage(path: Path, query: str, *values: str) -> Iterator[Any]:
    """Yields the rows that can be read from a damaged database, up to the first that cannot."""
    address = f"{path.as_uri()}?immutable=1&mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
        connection.execute("PRAGMA writable_schema = ON")  # or a truncated file is refused whole
        yield from connection.execute(query, values)


def _shelves(path: Path) -> dict[tuple[str, str], str]:
    rows = _salvage(path, "SELECT shelf, key, value FROM shelves")
    items = {(row[0], row[1]): row[2] for row in rows if all(isinstance(t, str) for t in row)}
    for backup in (path.parent / BACKUP).glob("*.json"):
        with suppress(OSError, ValueError):
            stored = json.loads(backup.read_bytes())
            items |= {(backup.stem, key): value for key, value in stored.items()}
    return items


def _runs(path: Path) -> Iterator[tuple[Run, str]]:
    """Yields each folder's run with its curve. Nobody owns them, so none stays active."""
    for folder in (path.parent / RUNS).glob("[!.]*/"):
        rows = _salvage(path, "SELECT record, curve FROM runs WHERE id = ?", folder.name)
        record, curve = next(rows, ("", ""))
        run = _record(folder, record) or _run_without_record(folder)
        if run is None:
            continue
        if run.status.active:
            run = run.model_copy(update={"status": Status.INTERRUPTED, "note": ""})
        yield run.model_copy(update={"id": folder.name}), _curve(folder, curve)


def _record(folder: Path, salvaged: str) -> Run | None:
    with suppress(OSError, ValueError):
        return Run.model_validate_json((folder / RECORD_FILE).read_bytes())
    with suppress(ValueError):
        return Run.model_validate_json(salvaged)
    return None


def _curve(folder: Path, salvaged: str) -> str:
    points: tuple[Point, ...] = ()
    with suppress(ValueError):
        points = CURVE.validate_json(salvaged)
    with suppress(OSError, ValueError):
        points = CURVE.validate_json((folder / CURVE_FILE).read_bytes())
    return CURVE.dump_json(points).decode()


def _run_without_record(folder: Path) -> Run | None:
    """Describes a run by its network alone. Release 0.2.0 kept no record in a run's folder."""
    from convscope.model import Blueprint
    from convscope.workspace.network_fields import network_fields

    try:
        blueprint = Blueprint.model_validate_json((folder / BLUEPRINT).read_bytes())
        fields = network_fields(blueprint)
    except (OSError, ValueError):
        return None
    return Run(
        name=f"{blueprint.name[:100]} (recovered)",
        status=Status.FINISHED if (folder / WEIGHTS).exists() else Status.FAILED,
        created=datetime.fromtimestamp((folder / BLUEPRINT).stat().st_mtime, UTC),
        note=RECORD_LOST,
        **fields,
        data=UNKNOWN_DATA,
        data_reference=UNKNOWN_DATA,
        recipe=Recipe(),
        seed=0,
    )


def _notice(runs: list[Run], aside: Path | None) -> str:
    sentences = [
        "The workspace's database was missing or damaged, and has been rebuilt from its folders.",
        f"Runs found: {len(runs)}.",
    ]
    if partial := sum(run.note == RECORD_LOST for run in runs):
        sentences.append(f"For {partial} of them, only the network and its weights are known.")
    if aside:
        sentences.append(f"The damaged file is kept as `{aside.name}`.")
    return " ".join(sentences)
