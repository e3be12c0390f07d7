"""Training images with their boxes, as a detector would be shown them."""

import numpy as np
import torch
from PIL import Image

from convscope.data.augmentation.batch import Augmentation
from convscope.data.augmentation.options import AugmentationOptions
from convscope.data.dataset import DataSet
from convscope.data.objects import present
from convscope.data.preprocessing import Preprocessing, detector_shape, to_image
from convscope.tasks.detection.collation import Batches

SIDE = 256


def augmented(
    data: DataSet, options: AugmentationOptions, count: int
) -> list[tuple[Image.Image, np.ndarray]]:
    """Each image's objects are rows of a class and a box in its pixels."""
    split = data.splits["train"]
    shape = detector_shape(data.outline.shape, SIDE)
    preprocessing = Preprocessing(shape=shape, letterbox=True)
    augmentation = Augmentation.of(options, data.outline).model_copy(
        update={"mixup": 0, "cutmix": 0}
    )
    size = min(count, len(split))
    batch = Batches(split, preprocessing, augmentation, size, 0, torch.device("cpu")).at(
        0, shape[1:]
    )
    pixels = batch.boxes * torch.tensor([shape[2], shape[1]] * 2)
    objects = torch.cat([batch.classes[..., None], pixels], dim=2).numpy()
    images = map(to_image, preprocessing.restore(batch.images))
    return [(image, present(own)) for image, own in zip(images, objects, strict=True)]
