"""The job that reads a model which is being added, so that a bad file cannot harm the server."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from convscope.adding.options import AddOptions, Report
from convscope.adding.preparing import prepare
from convscope.errors import InputError
from convscope.jobs.protocol import Event, File, Orders
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint
from convscope.workspace.added import Added


@dataclass(frozen=True)
class AddJob:
    """The source and the weights may name one of the `uploads`, in place of a path."""

    source: str
    options: AddOptions
    uploads: Mapping[str, bytes]

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "uploads")  # code's neighbours are also looked for one level up
            folder.mkdir()
            for name, content in self.uploads.items():
                if name in ("", "..") or "\\" in name or PurePosixPath(name).name != name:
                    raise InputError(f"`{name}` cannot be a file's name. Rename it.")
                (folder / name).write_bytes(content)
            is_upload = self.source.partition(":")[0] in self.uploads
            source = str(folder / self.source) if is_upload else self.source
            options = self.options
            if str(options.weights) in self.uploads:
                options = options.model_copy(update={"weights": folder / str(options.weights)})
            prepared = prepare(source, options)
        yield File("blueprint", prepared.model.blueprint.model_dump_json().encode())
        yield File("weights", prepared.model.weights())
        yield File("report", prepared.report.model_dump_json().encode())


def prepare_in_worker(workers: LocalWorkers, job: AddJob) -> Added:
    files = workers.files_from(job)
    blueprint = Blueprint.model_validate_json(files["blueprint"])
    return Added(blueprint, files["weights"], Report.model_validate_json(files["report"]))
