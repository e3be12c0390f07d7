"""What the objects of a detection data set are like."""

from dataclasses import dataclass

import numpy as np

from convscope.data.dataset import SPLITS, DataSet, Split
from convscope.data.objects import NO_CLASS, present

GRID = 16  # cells along the longer side


@dataclass(frozen=True)
class BoxSurvey:
    classes: np.ndarray  # of each object
    sizes: np.ndarray  # its width and height, in stored pixels
    centres: np.ndarray  # how many objects have theirs in each cell of a grid
    crowding: np.ndarray  # how many images have no object, one, two and so on
    unscored: int

    @classmethod
    def of(cls, data: DataSet) -> "BoxSurvey":
        splits = [objects_of(data.splits[name]) for name in SPLITS]
        rows = np.concatenate([present(objects) for objects in splits])
        an_image = np.concatenate([(objects[..., 0] != NO_CLASS).sum(1) for objects in splits])
        _, height, width = data.outline.shape
        cells = [max(1, round(GRID * side / max(height, width))) for side in (height, width)]
        across, down = (rows[:, 1:3] + rows[:, 3:5]).T / 2
        return cls(
            classes=rows[:, 0].astype(int),
            sizes=rows[:, 3:5] - rows[:, 1:3],
            centres=np.histogram2d(down, across, cells, ((0, height), (0, width)))[0],
            crowding=np.bincount(an_image),
            unscored=int(np.count_nonzero(rows[:, 5])),
        )

    def sizes_of(self, label: int, most: int) -> np.ndarray:
        """The sizes of up to `most` of a class's objects, evenly picked."""
        own = self.sizes[self.classes == label]
        return own[:: max(1, -(-len(own) // most))]


def images_with(split: Split, label: int) -> np.ndarray:
    """The positions of the images that show a class, or with `NO_CLASS` of those that show none."""
    matches = objects_of(split)[..., 0] == label
    return np.flatnonzero(matches.all(1) if label == NO_CLASS else matches.any(1))


def objects_of(split: Split) -> np.ndarray:
    assert split.objects is not None, "only a detection data set has objects"
    return split.objects
