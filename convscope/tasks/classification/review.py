"""Where a trained classifier is right and wrong."""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from PIL import Image

from convscope.data.dataset import Split
from convscope.data.preprocessing import to_image
from convscope.model import Model
from convscope.tasks.classification.features import embeddings_on, linear_head

CONFIDENCE_BINS = 10
MOST_ON_MAP, MAP_DIMENSIONS = 800, 30


def accuracy_interval(accuracy: float, images: int) -> tuple[float, float]:
    """Wilson's 95 % interval, which stays honest for few images and near 100 %."""
    from scipy.stats import binomtest

    low, high = binomtest(round(accuracy * images), images).proportion_ci(method="wilson")
    return float(low), float(high)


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
class Review:
    classes: tuple[str, ...]
    split: Split
    predicted: np.ndarray
    confidence: np.ndarray
    embeddings: np.ndarray

    @classmethod
    def of(cls, model: Model, split: Split) -> "Review":
        network = copy.deepcopy(model.module)  # the model's own is shared, and must not be hooked
        head = linear_head(network, model.blueprint.shape)
        batches = embeddings_on(network, head, split, model.preprocessing)
        embeddings, logits = map(torch.cat, zip(*batches, strict=True))
        confidence, predicted = logits.softmax(1).max(1)
        return cls(model.labels, split, predicted.numpy(), confidence.numpy(), embeddings.numpy())

    @property
    def right(self) -> np.ndarray:
        return self.predicted == self.split.labels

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
        """Up to `count` classes, in their own order: those in most mistakes."""
        wrong = ~self.right
        involved = self._per_class(self.split.labels[wrong]) + self._per_class(
            self.predicted[wrong]
        )
        return np.sort(np.argsort(-involved, kind="stable")[:count])

    def confusion(self, classes: np.ndarray) -> np.ndarray:
        """Counts among some classes: the truth in rows and the prediction in columns."""
        rows = [self._per_class(self.predicted[self.split.labels == truth]) for truth in classes]
        return np.stack(rows)[:, classes]

    @property
    def support(self) -> np.ndarray:
        return self._per_class(self.split.labels)

    @property
    def precision(self) -> np.ndarray:
        """Not a number for a class that is never predicted."""
        return self._hits_over(self._per_class(self.predicted))

    @property
    def recall(self) -> np.ndarray:
        return self._hits_over(self.support)

    @cached_property
    def calibration(self) -> Calibration:
        bands = np.minimum((self.confidence * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
        _, band, images = np.unique(bands, return_inverse=True, return_counts=True)
        confidence, accuracy = (
            np.bincount(band, v) / images for v in (self.confidence, self.right)
        )
        return Calibration(confidence, accuracy, images)

    @cached_property
    def map(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions in the split, and their places on a t-SNE map of the embeddings."""
        from sklearn.decomposition import PCA
        from sklearn.manifold import TSNE

        shown = np.sort(np.random.default_rng(0).permutation(len(self.split))[:MOST_ON_MAP])
        points = self.embeddings[shown]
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

    def _per_class(self, labels: np.ndarray) -> np.ndarray:
        return np.bincount(labels, minlength=len(self.classes))

    def _hits_over(self, totals: np.ndarray) -> np.ndarray:
        return self._per_class(self.predicted[self.right]) / np.where(totals, totals, np.nan)

    def _by_confidence(self, chosen: np.ndarray) -> np.ndarray:
        positions = np.flatnonzero(chosen)
        return positions[np.argsort(-self.confidence[positions], kind="stable")]
