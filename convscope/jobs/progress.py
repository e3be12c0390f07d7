"""The stretches of work that jobs share, each reporting as it goes and heeding orders to stop."""

import json
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait

from convscope.data.builtin.catalogue import BUILT_IN
from convscope.data.dataset import DataSet
from convscope.data.store import DataStore
from convscope.errors import InputError
from convscope.jobs.protocol import Event, File, Orders, Update
from convscope.training.callbacks import Callback
from convscope.training.loop import Training
from convscope.workspace.run import CHECKPOINT, Run, Status

REPORT_SECONDS = 0.4
CHECKPOINT_SECONDS = 4
CHECKPOINT_SHARE = 0.03  # of the time, at most, for networks that are slow to save
STOPPED = Update({"status": Status.STOPPED, "note": ""})


def load_data(
    store: DataStore | DataSet, run: Run, orders: Callable[[], Orders]
) -> Generator[Event, None, DataSet | None]:
    """Loads the run's data. Returns None if the run is stopped during a download."""
    name = run.data_reference
    if isinstance(store, DataSet):
        data = store
    elif store.needs_download(name):
        loading = ThreadPoolExecutor(1).submit(store.load, name)
        while not wait([loading], REPORT_SECONDS).done:
            if orders().stop:
                yield STOPPED
                return None
            total = BUILT_IN[name].megabytes
            done = min(total, store.downloaded_bytes(name) / 1e6)
            yield Update({"note": f"Downloading {name}: {done:.0f} of {total} MB"})
        data = loading.result()
    else:
        data = store.load(name)
    if run.fingerprint and run.fingerprint != data.fingerprint:
        raise InputError(
            f"`{run.data}` has changed since this run was planned. Import its images as they "
            "were and resume the run, or start a new one."
        )
    yield Update({"fingerprint": data.fingerprint, "data_warnings": data.warnings, "note": ""})
    return data


def follow(training: Training, orders: Callable[[], Orders]) -> Generator[Event, None, bool]:
    """Trains, reporting and saving as it goes. Returns whether it reached the end."""
    yield Update(
        {"setup": training.setup, "progress": training.progress, "note": ""}, tuple(training.curve)
    )
    report_at = 0.0
    save_at = time.monotonic() + CHECKPOINT_SECONDS
    written: dict[str, object] = {}
    for _ in training.steps():
        now = time.monotonic()
        told = orders()
        training.spare_core = told.spare_core
        if now >= save_at or told.stop:
            yield File(CHECKPOINT, training.checkpoint())
            save_at = now + max(CHECKPOINT_SECONDS, (time.monotonic() - now) / CHECKPOINT_SHARE)
        if now >= report_at or told.stop:
            report_at = now + REPORT_SECONDS
            yield from _new_states(training, written)
            changes = {"progress": training.progress, "seconds_left": training.seconds_left()}
            status = {"status": Status.STOPPED} if told.stop else {}
            yield Update(changes | status, tuple(training.curve))
        if told.stop:
            return False
    yield from map(_state_file, training.callbacks)
    return True


def _new_states(training: Training, written: dict[str, object]) -> Iterator[File]:
    for callback in training.callbacks:
        if written.get(callback.name) is not callback.state:
            written[callback.name] = callback.state
            yield _state_file(callback)


def _state_file(callback: Callback) -> File:
    return File(f"{callback.name}.json", json.dumps(callback.state).encode())
