"""Pascal VOC as detectors are compared on it: trained on 2007 and 2012, and tested on 2007."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from convscope.data.dataset import Outline
from convscope.data.importers.annotations import voc
from convscope.data.importers.annotations.importing import import_annotated
from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.listing import Files, open_file
from convscope.data.importers.target import Target
from convscope.files import new_folder

CLASSES = (
    "aeroplane",
    "bicycle",
    "bird",
    "boat",
    "bottle",
    "bus",
    "car",
    "cat",
    "chair",
    "cow",
    "diningtable",
    "dog",
    "horse",
    "motorbike",
    "person",
    "pottedplant",
    "sheep",
    "sofa",
    "train",
    "tvmonitor",
)
OUTLINE = Outline(name="voc", shape=(3, 240, 320), classes=CLASSES, task="detection")
PARTS = (("2007", "trainval", "train"), ("2012", "trainval", "train"), ("2007", "test", "test"))


@dataclass(frozen=True)
class Devkit:
    """The unpacked download. It is larger than memory may be, so it is imported file by file."""

    root: Path
    splits: dict[Path, str]  # of each image and each label file

    def save(self, folder: Path) -> None:
        paths = {PurePosixPath(p.relative_to(self.root).as_posix()): p for p in self.splits}
        files = Files({name: partial(open_file, path) for name, path in paths.items()})
        found = voc.read(files, Pictures(files))
        assert found
        for image, labels in found.images.items():
            labels.split = self.splits[paths[image]]
        with new_folder(folder) as scratch:
            import_annotated(files, found, Target(OUTLINE.name, scratch), OUTLINE)


def fetch(root: str) -> Devkit:
    from torchvision import datasets

    splits: dict[Path, str] = {}
    for year, image_set, split in PARTS:
        part = datasets.VOCDetection(root, year, image_set, download=True)
        splits |= dict.fromkeys(map(Path, [*part.images, *part.annotations]), split)
    return Devkit(Path(root), splits)
