"""How models' scores fall as the same images are spoilt more and more."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from convscope.display import Displayed
from convscope.errors import InputError, suggestion
from convscope.inference.corruptions import CORRUPTIONS
from convscope.inference.matching import ClassMatch, some_of
from convscope.inference.selection import Selection
from convscope.model import Model
from convscope.progress import Progress, shared, silent
from convscope.tasks import task_infos
from convscope.tasks.inference import batches_of, inference_of

IMAGES = 500


class Point(NamedTuple):
    model: str
    corruption: str
    level: float
    score: float  # accuracy, or a detector's mAP50


@dataclass(frozen=True)
class Robustness(Displayed):
    data: str
    images: int
    measure: str
    points: list[Point]  # each curve includes the images as they are
    notes: list[str]

    @classmethod
    def of(
        cls,
        models: Mapping[str, Model],
        selection: Selection,
        images: int = IMAGES,
        corruptions: Sequence[str] = (),
        progress: Progress = silent,
    ) -> "Robustness":
        """All models get the same sample, from the classes that they all know."""
        corruptions = list(dict.fromkeys(corruptions or CORRUPTIONS))
        _check(images, corruptions)
        matches = {name: ClassMatch.of(model, selection.data) for name, model in models.items()}
        notes = []
        for name, match in matches.items():
            selection = match.known(selection)
            if match.only_in_data:
                notes.append(f"Left out, as `{name}` does not know: {some_of(match.only_in_data)}.")
        selection = selection.sample(images)
        points = []
        for name, part in shared(progress, list(models)):
            possible = [c for c in corruptions if _can_face(models[name], c)]
            points += _curves(name, matches[name], selection, possible, part)
            if possible != corruptions:
                notes.append(f"`{name}` runs in ONNX Runtime, which has no gradients for FGSM.")
        measure = task_infos()[selection.data.outline.task].main_metric.title
        return cls(selection.data.outline.name, len(selection), measure, points, notes)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(point.model for point in self.points))

    @property
    def corruptions(self) -> list[str]:
        return [name for name in CORRUPTIONS if any(p.corruption == name for p in self.points)]

    def curve(self, model: str, corruption: str) -> dict[float, float]:
        """The score at each level."""
        return {p.level: p.score for p in self.points if p[:2] == (model, corruption)}

    def as_data(self) -> list[dict[str, Any]]:
        return [point._asdict() | {"images": self.images} for point in self.points]


def _check(images: int, corruptions: Sequence[str]) -> None:
    if images < 1:
        raise InputError(f"There must be at least one image, not {images}.")
    for name in corruptions:
        if name not in CORRUPTIONS:
            raise InputError(f"There is no corruption `{name}`.{suggestion(name, CORRUPTIONS)}")


def _can_face(model: Model, corruption: str) -> bool:
    differentiable = any(weight.is_floating_point() for weight in model.module.parameters())
    return differentiable or not CORRUPTIONS[corruption].needs_gradients


def _curves(
    name: str,
    match: ClassMatch,
    selection: Selection,
    corruptions: Sequence[str],
    progress: Progress,
) -> list[Point]:
    model = match.model
    task = inference_of(model)
    clean = []
    spoilt: dict[tuple[str, float], list[Any]] = defaultdict(list)
    for batch in batches_of(model, match.split(selection), progress):
        clean += task.outcomes(model, batch)
        for key in corruptions:
            levels = CORRUPTIONS[key].levels
            versions = CORRUPTIONS[key].spoil(model, batch, levels)
            for level, version in zip(levels, versions, strict=True):
                spoilt[key, level] += task.outcomes(model, version)
    clean_score = task.score(clean)
    points = [Point(name, key, CORRUPTIONS[key].clean, clean_score) for key in corruptions]
    points += [Point(name, *key, task.score(outcomes)) for key, outcomes in spoilt.items()]
    return sorted(points, key=lambda point: (corruptions.index(point.corruption), point.level))
