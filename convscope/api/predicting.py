import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from convscope.api.inputs import model_and_pictures
from convscope.data.memory.images import Images
from convscope.display import Results
from convscope.errors import InputError
from convscope.files import new_file
from convscope.inference.inputs import listed
from convscope.inference.predicting import predict_files
from convscope.inference.results import ImageResult, Prediction, writer_for
from convscope.progress import Progress, silent
from convscope.tasks.inference import inference_of
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name


def predict(
    model: Name,
    images: Images,
    *,
    top: int | None = None,
    confidence: float | None = None,
    out: str | Path | None = None,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> Results[Prediction]:
    """Each image's class, or each of its boxes. A file that cannot be read gets an `error`.

    `images` are files, folders, ZIPs, or whatever `to_images` reads. An image gets its `top`
    answers: by default one class, or all boxes surer than `confidence`, which is by default 0.5.
    `out` names a `.csv` or `.json` file to write as well.
    """
    rows = Results[Prediction]()
    predict_each(
        model,
        images,
        lambda result: rows.extend(result.rows()),
        top=top,
        confidence=confidence,
        out=out,
        progress=progress,
        workspace=workspace,
    )
    return rows


def predict_each(
    model: Name,
    images: Images,
    receive: Callable[[ImageResult], object] | None = None,
    *,
    top: int | None = None,
    confidence: float | None = None,
    out: str | Path | None = None,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> None:
    """As `predict`, but keeps nothing: each image's result goes to `receive` and to `out`."""
    workspace = workspace or Workspace()
    path = Path(out).expanduser() if out else None
    write = writer_for(path) if path else None
    network, pictures = model_and_pictures(workspace, model, images)
    with listed(pictures, workspace.takes_paths) as files:
        results = predict_files(
            network,
            files,
            top=top,
            confidence=confidence,
            memory=workspace.memory_limit,
            progress=progress,
        )
        rows = _rows(results, receive)
        if path and write:
            with new_file(path) as file:
                text = io.TextIOWrapper(file, "utf-8", newline="")
                write(text, rows, inference_of(network).columns)
                text.detach()
        else:
            for _ in rows:
                pass


def _rows(
    results: Iterable[ImageResult], receive: Callable[[ImageResult], object] | None
) -> Iterator[Prediction]:
    """Ends in an error if no file at all can be read."""
    any_read = False
    for result in results:
        any_read |= not result.error
        if receive:
            receive(result)
        yield from result.rows()
    if not any_read:
        raise InputError(f"None of the images can be read. {result.error}")
