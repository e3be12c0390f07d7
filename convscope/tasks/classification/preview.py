"""Training images as the network gets them."""

import numpy as np
import torch

from convscope.data.augmentation.batch import Augmentation
from convscope.data.augmentation.options import AugmentationOptions
from convscope.data.dataset import DataSet
from convscope.data.preprocessing import Preprocessing
from convscope.tasks.classification.collation import Batches


def augmented_examples(
    data: DataSet, options: AugmentationOptions, images: int, epochs: int
) -> list[np.ndarray]:
    """Some images as they are, and then as they come in each epoch, from the real pipeline."""
    split = data.splits["train"].sample(images)
    preprocessing = Preprocessing(shape=data.outline.shape)
    augmentation = Augmentation.of(options, data.outline)
    batches = Batches(split, preprocessing, augmentation, len(split), 0, torch.device("cpu"))
    rows = [np.asarray(split.images)]
    for epoch in range(epochs):
        batch = batches.at(epoch, preprocessing.shape[1:])
        rows.append(preprocessing.restore(batch.images)[np.argsort(batches.rows_at(epoch))])
    return rows
