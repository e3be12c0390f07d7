"""What all kinds of job share in turning a request into runs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self
from uuid import uuid4

import psutil
from pydantic import BaseModel

from convscope.analysis.memory import training_bytes
from convscope.data.dataset import Outline
from convscope.errors import InputError
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint
from convscope.recipe import Recipe
from convscope.tasks.recipe_defaults import DataSize
from convscope.units import bytes_text
from convscope.workspace import Run, Workspace
from convscope.workspace.network_fields import network_fields
from convscope.workspace.run import BLUEPRINT

MAX_SEED = 2**31
MEMORY_SHARE = 0.8

Content = bytes | Callable[[], bytes]


class Planned(NamedTuple):
    """A run that is not yet queued, with the files that it begins with."""

    run: Run
    files: Mapping[str, bytes]

    @property
    def blueprint(self) -> Blueprint:
        return Blueprint.model_validate_json(self.files[BLUEPRINT])


class Request(Protocol):
    """What a user asks for, in the same terms from the app, the command line and Python."""

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        """The runs that it means. Refuses what could not be done, and stores nothing.

        `workers` are for a plan that must time networks. There are none for a cluster.
        """


class Files(Mapping[str, bytes]):
    """A file may be given as a function, so that a form's preview reads no weights."""

    def __init__(self, contents: Mapping[str, Content]) -> None:
        self._contents = dict(contents)

    def __getitem__(self, name: str) -> bytes:
        content = self._contents[name]
        if callable(content):
            content = self._contents[name] = content()
        return content

    def __iter__(self) -> Iterator[str]:
        return iter(self._contents)

    def __len__(self) -> int:
        return len(self._contents)


@dataclass(frozen=True)
class TrainingData:
    """What planning must know of a data set. Nothing is downloaded for it."""

    reference: str
    outline: Outline
    size: DataSize
    fingerprint: str = ""
    warnings: tuple[str, ...] = ()

    @classmethod
    def find(cls, workspace: Workspace, data: str | Path, task: str) -> Self:
        store = workspace.data
        reference = store.for_task(store.resolve(data), task)
        outline = store.outline(reference)
        size = DataSize.of(store.counts(reference), outline)
        if store.needs_download(reference):
            return cls(reference, outline, size)
        loaded = store.load(reference)
        return cls(reference, outline, size, loaded.fingerprint, loaded.warnings)

    @property
    def run_fields(self) -> dict[str, Any]:
        return {
            "data": self.outline.name,
            "data_reference": self.reference,
            "fingerprint": self.fingerprint,
            "data_warnings": self.warnings,
        }

    def resolve(self, recipe: Recipe, *, trained: bool) -> Recipe:
        return recipe.resolved(self.size.training_images, self.outline.flips, trained=trained)


def planned_run(
    blueprint: Blueprint,
    fields: Mapping[str, Any],
    files: Mapping[str, Content],
    settings: BaseModel | None = None,
) -> Planned:
    """A run of this network. `settings` are what its kind of job needs beside the recipe."""
    run = Run(
        **network_fields(blueprint),
        settings=settings.model_dump(mode="json") if settings else {},
        **fields,
    )
    return Planned(run, Files({**files, BLUEPRINT: blueprint.model_dump_json().encode()}))


def new_study() -> str:
    """An id for runs that are queued together."""
    return uuid4().hex[:8]


def require_seed(seed: int) -> None:
    if not 0 <= seed < MAX_SEED:
        raise InputError(f"A seed must be from 0 to {MAX_SEED - 1}.")


def require_machine_memory(blueprint: Blueprint, batch: int) -> None:
    needed = training_bytes(blueprint, batch)
    total = psutil.virtual_memory().total
    if needed > MEMORY_SHARE * total:
        raise InputError(
            f"Training `{blueprint.name}` would need about {bytes_text(needed)} of memory, and "
            f"this machine has {bytes_text(total)}. Use a smaller batch, image size or network."
        )
