"""Simulated studies of two networks, and how often they get a verdict.

`python -m tests.studies.simulation [STUDIES]` prints the table in docs/comparing.md.

A network is right on an image where a standard normal value falls below a threshold. The value is a
sum: the image's difficulty for all networks, its difficulty for this one, and this seed's luck.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from convscope.studies.statistics import Sample, difference, outcome_of, score_difference

SIZES = (30, 300, 5000)


@dataclass(frozen=True)
class Errors:
    """`shared` and `own` are shares of the variance. `seed` is how far a seed moves all images."""

    shared: float
    own: float
    seed: float = 0.0
    score: float = 0.85
    seeds: int = 3

    def values(self, random, shape, gain):
        """For each network, seeds × `shape`, negative where it is right."""
        difficulty = self.shared**0.5 * random.standard_normal(shape)
        for score in (self.score + gain, self.score):
            own = self.own**0.5 * random.standard_normal(shape)
            luck = random.standard_normal((self.seeds, *shape))
            shift = self.seed * random.standard_normal((self.seeds, *[1] * len(shape)))
            threshold = ndtri(score) * (1 + self.seed**2) ** 0.5
            yield difficulty + own + (1 - self.shared - self.own) ** 0.5 * luck + shift - threshold

    def study(self, random, images, gain):
        for values in self.values(random, (images,), gain):
            right = values < 0
            hits = [row.tobytes().decode() for row in right.astype("u1") + ord("0")]
            yield Sample((100 * right.mean(1)).tolist(), images, hits)


@dataclass(frozen=True)
class Detections(Errors):
    """mAP over classes of these shares. Each image has one object, and may draw one false box."""

    shares: tuple[float, ...] = (0.6, 0.3, 0.1)

    def study(self, random, images, gain):
        counts = [round(share * images) for share in self.shares]
        for values in self.values(random, (2, images), gain):
            classes = np.split(values, np.cumsum(counts)[:-1], axis=2)
            yield Sample((100 * np.mean([*map(_precision, classes)], 0)).tolist(), images)


def _precision(values):
    """Each seed's average precision, from its values for the true boxes and for the false ones."""
    confidence = np.hstack([ndtr(-values[:, 0]), ndtr(values[:, 1])])
    order = np.argsort(-confidence, axis=1)
    true = (order < values.shape[2]) & (np.take_along_axis(confidence, order, 1) > 0.5)
    precision = true.cumsum(1) / np.arange(1, true.shape[1] + 1)
    return (precision * true).sum(1) / values.shape[2]


MODELS = {
    "Near twins": Errors(shared=0.85, own=0.02, seed=0.01),
    "Different families": Errors(shared=0.6, own=0.2, seed=0.02),
    "Seeds agree, as on frozen features": Errors(shared=0.6, own=0.4, score=0.92),
    "Unrelated errors": Errors(shared=0, own=0.95, score=0.7),
    "Unstable training": Errors(shared=0.5, own=0.1, seed=0.2, score=0.7),
    "Near 100 %, two seeds": Errors(shared=0.7, own=0.15, seed=0.03, score=0.98, seeds=2),
    "Ten seeds": Errors(shared=0.7, own=0.1, seed=0.03, seeds=10),
    "Detectors": Detections(shared=0.6, own=0.25, seed=0.03),
}


def verdict_rates(model, images, studies, gain=0.0):
    """The share of studies with a verdict: by paired images, without hits, and by seeds alone."""
    random = np.random.default_rng(images)
    outcomes = []
    for _ in range(studies):
        first, second = model.study(random, images, gain)
        gaps = (
            score_difference(first, second),
            score_difference(replace(first, hits=()), second),
            difference(first.percentages, second.percentages),
        )
        outcomes.append([outcome_of(*gap) for gap in gaps])
    return np.isin(outcomes, ["better"] if gain else ["better", "worse"]).mean(0)


def _cell(rates):
    return " / ".join(f"{100 * rate:.1f}" for rate in rates)


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 2000
    for name, model in MODELS.items():
        cells = [_cell(verdict_rates(model, images, studies)) for images in SIZES]
        print("", name, *cells, "", sep=" | ")
    for name in ("Near twins", "Different families", "Detectors"):
        model = replace(MODELS[name], score=0.65)
        gains = zip(SIZES, (0.3, 0.1, 0.025), strict=True)
        cells = [_cell(verdict_rates(model, size, studies, gain)) for size, gain in gains]
        print("", f"{name}, with a real gain", *cells, "", sep=" | ")
