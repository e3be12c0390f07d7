"""Where a trained classifier is right and wrong, and its scores by scikit-learn."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from convscope.data.dataset import Split
from convscope.data.preprocessing import to_image
from convscope.display import Displayed
from convscope.model import Model
from convscope.progress import Progress, silent
from convscope.tasks.classification.features import embeddings_on, linear_head
from convscope.tasks.classification.metrics import logits_on
from convscope.tasks.inference import batches_of, require_numbers

CONFIDENCE_BINS = 10
MOST_ON_MAP = 800
MAP_DIMENSIONS = 30
MOST_DIMENSIONS = 4096
MOST_MISTAKES = 10
CURVE_POINTS = 200
TOP = 5


def accuracy_interval(accuracy: float, images: int) -> tuple[float, float]:
    """Wilson's 95 % interval, which holds for few images and near 100 % too."""
    from scipy.stats import binomtest

    low, high = binomtest(round(accuracy * images), images).proportion_ci(method="wilson")
    return float(low), float(high)


def hashed(embeddings: Tensor, dimensions: int) -> Tensor:
    """Adds each feature to a random column with a random sign, which roughly keeps distances."""
    count, features = embeddings.shape
    if features <= dimensions:
        return embeddings
    random = torch.Generator().manual_seed(0)
    columns = torch.randperm(features, generator=random) % dimensions
    signs = 2 * torch.randint(2, (features,), generator=random) - 1
    return torch.zeros(count, dimensions).index_add_(1, columns, embeddings * signs)


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray

    @classmethod
    def thinned(cls, x: np.ndarray, y: np.ndarray) -> "Curve":
        kept = np.unique(np.linspace(0, len(x) - 1, CURVE_POINTS).round().astype(int))
        return cls(x[kept], y[kept])


@dataclass(frozen=True)
class Calibration:
    """One entry for each band of confidence that has images."""

    confidence: np.ndarray
    accuracy: np.ndarray
    images: np.ndarray

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(abs(self.confidence - self.accuracy), weights=self.images))


@dataclass(frozen=True, eq=False)
class Review(Displayed):
    """A classifier's predictions on labelled images. Macro averages are over `present` classes."""

    classes: tuple[str, ...]
    split: Split
    probabilities: np.ndarray  # images × classes
    embed: Callable[[Split], np.ndarray]

    @classmethod
    def of(cls, model: Model, split: Split, progress: Progress = silent) -> "Review":
        parts = batches_of(model, split, progress)
        logits = torch.cat([logits_on(model.module, part, model.preprocessing) for part in parts])
        probabilities = logits.softmax(1)
        require_numbers(model, probabilities)
        return cls(model.labels, split, probabilities.numpy(), partial(_embeddings, model))

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(1)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(1)

    @cached_property
    def embeddings(self) -> np.ndarray:
        return self.embed(self.split)

    @property
    def right(self) -> np.ndarray:
        return self.predicted == self.split.labels

    @property
    def present(self) -> np.ndarray:
        """The classes that have images."""
        return np.flatnonzero(self.support)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        return accuracy_interval(self.accuracy, len(self.split))

    @cached_property
    def scores(self) -> dict[str, float | None]:
        """The areas under the curves are None if all images are of one class."""
        return {
            "accuracy": self.accuracy,
            "top5": self._top_accuracy(),
            "f1": float(self.f1[self.present].mean()),
            "auc": _known(self.auc[self.present].mean()),
            "average_precision": _known(self.average_precision[self.present].mean()),
        }

    @property
    def headline(self) -> str:
        low, high = self.interval
        return (
            f"accuracy {100 * self.accuracy:.1f} % (95 % interval {100 * low:.1f} % to "
            f"{100 * high:.1f} %, from {len(self.split):,} images)"
        )

    def image(self, index: int) -> Image.Image:
        return to_image(self.split.images[index])

    def name(self, index: int) -> str:
        names = self.split.names
        return f"test image {index + 1}" if names is None else str(names[index])

    def mistakes(self) -> np.ndarray:
        """Positions in the split, the most confident first."""
        return self._by_confidence(~self.right)

    def cell(self, truth: int, predicted: int) -> np.ndarray:
        return self._by_confidence((self.split.labels == truth) & (self.predicted == predicted))

    def most_confused(self, count: int) -> np.ndarray:
        """Up to `count` classes that are true or predicted, in order: those in most mistakes."""
        wrong = ~self.right
        involved = self._per_class(np.append(self.split.labels[wrong], self.predicted[wrong]))
        seen = np.union1d(self.split.labels, self.predicted)
        return np.sort(seen[np.argsort(-involved[seen], kind="stable")[:count]])

    def confusion(self, classes: np.ndarray) -> np.ndarray:
        """Counts among some classes: the truth in rows and the prediction in columns."""
        from sklearn.metrics import confusion_matrix

        # A spare class keeps scikit-learn from warning about a matrix of one cell.
        labels = [*classes, len(self.classes)]
        return confusion_matrix(self.split.labels, self.predicted, labels=labels)[:-1, :-1]

    @property
    def support(self) -> np.ndarray:
        return self._per_class(self.split.labels)

    @property
    def precision(self) -> np.ndarray:
        """Not a number for a class that is never predicted."""
        return self._precision_recall_f1[0]

    @property
    def recall(self) -> np.ndarray:
        return self._precision_recall_f1[1]

    @property
    def f1(self) -> np.ndarray:
        return self._precision_recall_f1[2]

    @cached_property
    def auc(self) -> np.ndarray:
        """The area under each class's ROC curve."""
        from sklearn.metrics import roc_auc_score

        return self._areas(roc_auc_score)

    @cached_property
    def average_precision(self) -> np.ndarray:
        """The area under each class's precision-recall curve."""
        from sklearn.metrics import average_precision_score

        return self._areas(average_precision_score)

    @property
    def with_curves(self) -> np.ndarray:
        """The classes that have a curve, which needs images of the class and of others."""
        return np.flatnonzero((self.support > 0) & (self.support < len(self.split)))

    def roc_curve(self, label: int) -> Curve:
        """The true positive rate by the false positive rate."""
        from sklearn.metrics import roc_curve

        return Curve.thinned(*roc_curve(*self._against_the_rest(label))[:2])

    def precision_recall_curve(self, label: int) -> Curve:
        """Precision by recall."""
        from sklearn.metrics import precision_recall_curve

        pairs = self._against_the_rest(label)
        precision, recall, _ = precision_recall_curve(*pairs, drop_intermediate=True)
        return Curve.thinned(recall[::-1], precision[::-1])

    @cached_property
    def calibration(self) -> Calibration:
        bands = np.minimum((self.confidence * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
        _, band, images = np.unique(bands, return_inverse=True, return_counts=True)
        confidence = np.bincount(band, self.confidence) / images
        return Calibration(confidence, np.bincount(band, self.right) / images, images)

    @cached_property
    def map(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions in the split, and their places on a t-SNE map of the embeddings."""
        from sklearn.decomposition import PCA
        from sklearn.manifold import TSNE

        shown = np.sort(np.random.default_rng(0).permutation(len(self.split))[:MOST_ON_MAP])
        points = self.embed(self.split.take(shown))
        if len(points) < 4 or not points.var(0).any():
            return shown, points[:, [0, -1]]
        points = PCA(min(MAP_DIMENSIONS, *points.shape), random_state=0).fit_transform(points)
        perplexity = min(30, (len(points) - 1) / 3)
        start = "pca" if points.shape[1] > 1 else "random"
        mapper = TSNE(perplexity=perplexity, max_iter=500, init=start, random_state=0)
        return shown, mapper.fit_transform(points)

    def near(self, place: tuple[float, float], count: int) -> np.ndarray:
        """The images nearest to a place on the map."""
        shown, places = self.map
        return shown[np.argsort(np.linalg.norm(places - place, axis=1))[:count]]

    def by_class(self, classes: np.ndarray) -> list[dict[str, Any]]:
        figures = {
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "auc": self.auc,
            "average_precision": self.average_precision,
        }
        support = self.support
        return [
            {"label": self.classes[index], "images": int(support[index])}
            | {key: _known(values[index]) for key, values in figures.items()}
            for index in classes
        ]

    def as_data(self, curves: bool = False) -> dict[str, Any]:
        seen = self.most_confused(len(self.classes))
        mistakes = [
            {
                "image": self.name(index),
                "truth": self.classes[self.split.labels[index]],
                "predicted": self.classes[self.predicted[index]],
                "probability": float(self.confidence[index]),
            }
            for index in self.mistakes()[:MOST_MISTAKES]
        ]
        labels = [self.classes[index] for index in seen]
        return {
            "images": len(self.split),
            **self.scores,
            "interval": list(self.interval),
            "calibration_error": self.calibration.error,
            "classes": self.by_class(np.arange(len(self.classes))),
            "confusion": {"labels": labels, "counts": self.confusion(seen).tolist()},
            "mistakes": mistakes,
        } | ({"curves": list(map(self._curves, self.with_curves))} if curves else {})

    def _curves(self, label: int) -> dict[str, Any]:
        false_positives, true_positives = self.roc_curve(label)
        recall, precision = self.precision_recall_curve(label)
        return {
            "label": self.classes[label],
            "false_positive_rate": false_positives.tolist(),
            "true_positive_rate": true_positives.tolist(),
            "recall": recall.tolist(),
            "precision": precision.tolist(),
        }

    @cached_property
    def _precision_recall_f1(self) -> tuple[np.ndarray, ...]:
        from sklearn.metrics import precision_recall_fscore_support

        every = np.arange(len(self.classes))
        return precision_recall_fscore_support(
            self.split.labels, self.predicted, labels=every, zero_division=np.nan
        )

    def _top_accuracy(self) -> float:
        from sklearn.metrics import top_k_accuracy_score

        if len(self.classes) <= TOP:
            return 1.0
        every = np.arange(len(self.classes))
        return top_k_accuracy_score(self.split.labels, self.probabilities, k=TOP, labels=every)

    def _against_the_rest(self, label: int) -> tuple[np.ndarray, np.ndarray]:
        return self.split.labels == label, self.probabilities[:, label]

    def _areas(self, area: Callable[[np.ndarray, np.ndarray], float]) -> np.ndarray:
        areas = np.full(len(self.classes), np.nan)
        for label in self.with_curves:
            areas[label] = area(*self._against_the_rest(label))
        return areas

    def _per_class(self, labels: np.ndarray) -> np.ndarray:
        return np.bincount(labels, minlength=len(self.classes))

    def _by_confidence(self, chosen: np.ndarray) -> np.ndarray:
        positions = np.flatnonzero(chosen)
        return positions[np.argsort(-self.confidence[positions], kind="stable")]


def _embeddings(model: Model, split: Split) -> np.ndarray:
    network = copy.deepcopy(model.module)  # the model's own is shared, and must not be hooked
    head = linear_head(network, model.blueprint.shape)
    batches = [
        hashed(embeddings, MOST_DIMENSIONS)
        for part in batches_of(model, split)
        for embeddings, _ in embeddings_on(network, head, part, model.preprocessing)
    ]
    return torch.cat(batches).numpy()


def _known(share: float) -> float | None:
    return None if np.isnan(share) else float(share)
