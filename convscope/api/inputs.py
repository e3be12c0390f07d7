"""Takes what a Python program holds: modules, arrays, tensors and torch `Dataset`s."""

import inspect
import os
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
from PIL import Image
from torch import nn

from convscope.adding.options import AddOptions
from convscope.adding.preparing import Prepared, prepare
from convscope.data.dataset import DataSet
from convscope.data.images import as_shown, read_image
from convscope.data.memory.arrays import named_layout
from convscope.data.memory.datasets import Held, HeldData
from convscope.data.memory.images import ImageReader, Images, OneImage, Picture
from convscope.data.memory.values import TO_255, UNCHANGED, Normalisation
from convscope.errors import InputError
from convscope.model import Model
from convscope.notebook.progress import ProgressBar
from convscope.sources.own.adapting import unwrapped
from convscope.units import shape_text
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import InMemory, Name, find_model

Named = str | Path
Data = Named | DataSet | HeldData
Opened = Named | DataSet | Held
Shape = tuple[int, int, int]


class AssumedPreprocessing(UserWarning):
    """A bare module does not say how its images are prepared, and nor did its input."""


def to_images(
    images: Images,
    *,
    layout: str | None = None,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
) -> list[Image.Image]:
    """Reads arrays, tensors, files or a `Dataset` as RGB images, as every function here does.

    `layout` is `HW`, `HWC` or `CHW`, and `mean` and `std` are what floats were normalised with.
    They are needed only where the shape or the values leave a doubt.
    """
    reader = ImageReader(named_layout(layout), Normalisation.of(mean, std))
    return [upright_image(picture) for picture in reader.read(images)]


def upright_image(image: OneImage, model: Model | None = None) -> Image.Image:
    """Reads one image. A 16-bit or float one is scaled as the model's training images were."""
    preprocessing = model.preprocessing if model else None
    value_range = preprocessing.value_range if preprocessing else None
    picture = only_picture(list(ImageReader(model=preprocessing).read(image)))
    if isinstance(picture, Image.Image):
        return as_shown(picture, value_range)
    source = picture if isinstance(picture, bytes) else Path(picture)
    return read_image(source, value_range=value_range)


def only_picture(pictures: Sequence[Picture]) -> Picture:
    if len(pictures) != 1:
        raise InputError(f"Give one image, not {len(pictures):,}. Pick one, as in `batch[0]`.")
    return pictures[0]


def model_and_pictures(
    workspace: Workspace, model: Name, images: Images, *, allow_untrained: bool = False
) -> tuple[Model, list[Picture]]:
    """A model says how to read doubtful arrays, and tensors say how to feed a bare module."""
    if isinstance(model, nn.Module):
        reader = ImageReader()
        pictures = list(reader.read(images))
        return _model_fed(model, reader.normalisation, reader.shape), pictures
    network = find_model(workspace, model, allow_untrained=allow_untrained)
    return network, list(ImageReader(model=network.preprocessing).read(images))


def opened(data: Data | Held, **options: Any) -> Opened:
    """Reads data that is in memory. `options` are those of `Held.of`."""
    if isinstance(data, Opened):
        return data
    if isinstance(data, os.PathLike):
        return Path(data)
    with ProgressBar("Reading the images") as bar:
        return Held.of(data, progress=bar.show_share, **options)


def reference_of(workspace: Workspace, data: Data | Held) -> str | Path:
    """A name or a path that a worker can open. Data in memory is kept, unless it is already."""
    found = opened(data)
    if isinstance(found, Named):
        return found
    whole = loaded(workspace, found)
    known = workspace.data.find(whole.fingerprint, whole.classes, whole.outline.name)
    return known or workspace.data.keep_loaded(whole)


def loaded(workspace: Workspace, data: Opened) -> DataSet:
    if isinstance(data, Named):
        return workspace.data.load(data)
    return data.data_set() if isinstance(data, Held) else data


def run_id_of(run: str | Run) -> str:
    if isinstance(run, InMemory):
        raise InputError(
            "A model in memory has no scores yet. Give the run that `train` returns, or keep it "
            "with `add_model`, `evaluate` that name on the same test images, and give the name."
        )
    return run if isinstance(run, str) else run.id


def described(model: Name, data: Opened | None = None) -> Name:
    """A bare module as a model that is fed as `data` feeds it. Any other name stays as it is."""
    if not isinstance(model, nn.Module):
        return model
    if isinstance(data, Held):
        return _model_fed(model, data.normalisation, data.shape)
    return _model_fed(model, None, data.outline.shape if isinstance(data, DataSet) else None)


def _model_fed(module: nn.Module, fed: Normalisation | None, shape: Shape | None) -> Model:
    """Plain floats prove nothing, since a photo is held that way too."""
    name = type(unwrapped(module)).__name__[:80]
    stated = fed._asdict() if fed and fed not in (UNCHANGED, TO_255) else {}
    options = AddOptions(name=name, **stated)
    prepared = _prepared(module, options, shape)
    used = prepared.model.preprocessing
    normalisation = Normalisation(used.mean, used.std)
    assumed = []
    if "input" in prepared.report.assumed:
        assumed.append(f"the input is {shape_text(used.shape)}")
    if "mean" in prepared.report.assumed and normalisation != fed:
        assumed.append(f"values from 0 to 1 are normalised with {normalisation}")
    if assumed:
        message = (
            f"For `{name}` it is assumed that {', and that '.join(assumed)}. To say otherwise, "
            "use `convscope.load_model(module, input=…, mean=…, std=…, labels=…)`."
        )
        warnings.warn(message, AssumedPreprocessing, stacklevel=_callers_level())
    return prepared.model


def _callers_level() -> int:
    """The first frame outside the package, which Python 3.11's `warn` cannot find by itself."""
    frames = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    return len(list(takewhile(lambda name: name.startswith("convscope."), modules)))


def _prepared(module: nn.Module, options: AddOptions, shape: Shape | None) -> Prepared:
    if shape:
        with suppress(InputError):  # then the images are resized to a size that it takes
            return prepare(module, options.model_copy(update={"input": shape}))
    return prepare(module, options)
