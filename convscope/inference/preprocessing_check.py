"""Tries the usual kinds of preprocessing on labelled images, since a wrong one raises no error."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import binomtest

from convscope.data.dataset import DataSet, Split
from convscope.data.memory.values import USUAL, Normalisation
from convscope.data.preprocessing import Preprocessing
from convscope.inference.matching import ClassMatch
from convscope.inference.selection import Selection
from convscope.model import Model
from convscope.progress import Progress, silent

IMAGES = 100
BATCH = 20
SIGNIFICANCE = 0.05
CAFFE = Normalisation((0.485, 0.458, 0.408), (1 / 255,) * 3)


@dataclass(frozen=True)
class Trial:
    name: str
    mean: tuple[float, ...]
    std: tuple[float, ...]
    swapped: bool  # red and blue, from how the model takes them now
    accuracy: float


@dataclass(frozen=True)
class PreprocessingCheck:
    images: int
    own: Trial
    better: Trial | None  # the best other, if its gain is more than luck
    above_chance: bool
    trials: tuple[Trial, ...]

    @property
    def text(self) -> str:
        own = f"It gets {100 * self.own.accuracy:.0f} % of {self.images} images right"
        if better := self.better:
            return (
                f"{own}, but {100 * better.accuracy:.0f} % with {better.name}. Its "
                "preprocessing is probably wrong."
            )
        if not self.above_chance:
            return f"{own}, which could be guessing. Check the labels' order and the input's size."
        return f"{own}, and no other usual preprocessing is clearly better."


def check_preprocessing(
    model: Model, data: DataSet, progress: Progress = silent
) -> PreprocessingCheck:
    match = ClassMatch.of(model, data)
    split = match.split(match.known(Selection.of(data)).sample(IMAGES))
    own = model.preprocessing
    channels = own.shape[0]
    candidates = [("its own", own.mean, own.std, False)]
    usual = (USUAL | {"Caffe's": CAFFE}).items()
    candidates += [(k, *values, False) for k, values in usual if len(values.mean) in (1, channels)]
    if channels == 3:
        candidates.append(("red and blue swapped", own.mean, own.std, True))
        candidates.append(("Caffe's, red and blue swapped", *CAFFE, True))
    hits = {}
    for number, (name, mean, std, swapped) in enumerate(candidates):
        progress(number / len(candidates))
        right = _hits(model, split, own.model_copy(update={"mean": mean, "std": std}), swapped)
        hits[Trial(name, mean, std, swapped, float(right.mean()))] = right
    first, *others = hits
    best = max(others, key=lambda trial: trial.accuracy)
    wins = int((hits[best] & ~hits[first]).sum())
    changes = int((hits[best] != hits[first]).sum())
    chance = np.bincount(split.labels).max() / len(split)
    return PreprocessingCheck(
        images=len(split),
        own=first,
        better=best if _is_more_than_luck(wins, changes, 0.5) else None,
        above_chance=_is_more_than_luck(int(hits[first].sum()), len(split), chance),
        trials=tuple(hits),
    )


def _hits(model: Model, split: Split, preprocessing: Preprocessing, swapped: bool) -> np.ndarray:
    batches = (preprocessing.batch(np.asarray(part.images)) for part in split.batches(BATCH))
    logits = torch.cat([model.logits(batch.flip(1) if swapped else batch) for batch in batches])
    return logits.argmax(1).numpy() == split.labels


def _is_more_than_luck(successes: int, tries: int, chance: float) -> bool:
    return bool(tries and binomtest(successes, tries, chance, "greater").pvalue < SIGNIFICANCE)
