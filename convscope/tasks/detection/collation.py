"""Training batches in which boxes follow every change to their images."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from convscope.data.letterbox import GROUND
from convscope.data.objects import COLUMNS, CROWD, FLAG, present
from convscope.tasks.classification.collation import resized
from convscope.tasks.sampler import Sampler

Window = tuple[int, int, int, int]  # left, top, right, bottom
LEAST_VISIBLE = 0.25  # of an object's area; with less in view it is no longer asked for
MOSAIC_MIDDLE = (0.25, 0.75)


@dataclass(frozen=True)
class Batch:
    images: Tensor
    classes: Tensor  # images × objects; -1 in unused rows
    boxes: Tensor  # images × objects × 4, as shares of the width and height
    crowds: Tensor  # images × objects: whether the box holds many objects that have none

    @classmethod
    def of(cls, images: Tensor, objects: list[np.ndarray]) -> "Batch":
        """Each image's `objects` are rows as in `Split.objects`."""
        rows = [torch.tensor(own, dtype=torch.float32) for own in objects]
        table = pad_sequence(rows, batch_first=True, padding_value=-1).to(images.device)
        height, width = images.shape[2:]
        shares = table[..., 1:5] / table.new_tensor([width, height] * 2)
        return cls(images, table[..., 0].long(), shares, table[..., FLAG] == CROWD)

    def __len__(self) -> int:
        return len(self.images)

    def shards(self, count: int) -> list["Batch"]:
        tensors = (self.images, self.classes, self.boxes, self.crowds)
        parts = (tensor.tensor_split(count) for tensor in tensors)
        return [Batch(*part) for part in zip(*parts, strict=True)]


class Batches(Sampler[Batch]):
    def at(self, step: int, sides: tuple[int, int]) -> Batch:
        random = np.random.default_rng([self.seed, step])
        rows = self.rows_at(step)
        pixels = torch.full((len(rows), *sides, self.split.images.shape[3]), GROUND).byte()
        objects = []
        for canvas, row, mirrored in zip(pixels, rows, self.mirrored_at(step), strict=True):
            own = self._scene(canvas, row, random)
            across, down = random.random(2) < 0.5 if self.augmentation.turn else (False, False)
            objects.append(_reflect(canvas, own, mirrored ^ across, down))
        images = self.preprocessing.normalise(pixels.to(self.device).permute(0, 3, 1, 2))
        images, _ = self.augmentation.model_copy(update={"zoom": 0}).blend(images, random)
        return Batch.of(images.contiguous(memory_format=torch.channels_last), objects)

    def _scene(self, canvas: Tensor, row: int, random: np.random.Generator) -> np.ndarray:
        """One image, or a mosaic of four (Bochkovskiy et al., "YOLOv4", 2020)."""
        height, width = canvas.shape[:2]
        if random.random() >= self.augmentation.mosaic:
            return self._paste(canvas, row, (0, 0, width, height), random)
        x, y = (round(side * random.uniform(*MOSAIC_MIDDLE)) for side in (width, height))
        windows = [(0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)]
        rows = random.permutation([row, *random.integers(len(self.split), size=3)])
        return np.concatenate(
            [self._paste(canvas, *pair, random) for pair in zip(rows, windows, strict=True)]
        )

    def _paste(
        self, canvas: Tensor, row: int, window: Window, random: np.random.Generator
    ) -> np.ndarray:
        """Fills a window with some part of an image at some scale, and returns its objects."""
        assert self.split.objects is not None
        image = self.split.images[row]
        options = self.augmentation
        size = np.array(image.shape[1::-1])
        room = np.subtract(window[2:], window[:2])
        scale = min(np.array(canvas.shape[1::-1]) / size)
        scale *= (1 - options.zoom) ** random.uniform(-1, 1)
        slack = room - size * scale
        offset = slack * (random.random(2) if options.zoom or min(slack) < -1 else 0.5)
        offset += random.integers(-options.crop, options.crop + 1, 2).clip(-room // 2, room // 2)
        # Both rectangles are whole pixels, and the boxes follow the very map between them.
        shown = np.round([offset, offset + size * scale]).clip(0, room).astype(int)
        taken = np.round((shown - offset) / scale).clip(0, size).astype(int)
        if min(*(shown[1] - shown[0]), *(taken[1] - taken[0])) < 1:
            return np.empty((0, COLUMNS))
        shown += window[:2]
        part = torch.tensor(image[taken[0, 1] : taken[1, 1], taken[0, 0] : taken[1, 0]])
        target = canvas[shown[0, 1] : shown[1, 1], shown[0, 0] : shown[1, 0]]
        sides = target.shape[0], target.shape[1]
        target.copy_(resized(part[None].permute(0, 3, 1, 2), sides)[0].permute(1, 2, 0))
        return moved(self.split.objects[row], taken, shown)


def moved(objects: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The objects that stay in view when the rectangle `source` is drawn into `target`."""
    objects = present(objects)
    stretch = (target[1] - target[0]) / (source[1] - source[0])
    whole = (objects[:, 1:5].reshape(-1, 2, 2) - source[0]) * stretch + target[0]
    cut = whole.clip(target[0], target[1])
    cut_area, whole_area = (np.diff(boxes, axis=1).prod((1, 2)) for boxes in (cut, whole))
    least = np.where(objects[:, FLAG] == CROWD, 0, LEAST_VISIBLE)  # any part of a crowd is a crowd
    visible = cut_area > least * whole_area
    return np.column_stack([objects[:, 0], cut.reshape(-1, 4), objects[:, FLAG]])[visible]


def _reflect(canvas: Tensor, objects: np.ndarray, across: bool, down: bool) -> np.ndarray:
    for wanted, axis, columns in ((across, 1, [1, 3]), (down, 0, [2, 4])):
        if wanted:
            canvas.copy_(torch.from_numpy(np.flip(canvas.numpy(), axis).copy()))
            objects[:, columns] = canvas.shape[axis] - objects[:, columns[::-1]]
    return objects
