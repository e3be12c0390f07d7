"""Networks, images and workspaces that nothing in the app was tuned to."""

from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from convscope.architecture import Architecture, gallery, to_yaml
from convscope.workspace import Workspace
from convscope.workspace.run import BLUEPRINT, WEIGHTS
from tests.data import exports, pictures

BLOCKS = ("residual", "ghost", "eca", "separable", "cbam", "pdconv", "conv", "inception")
COPIED, SEEDS = "tiny-shuffle@fashion-mini", 5


class Timing(NamedTuple):
    what: str
    seconds: float
    silence: float = 0  # the longest stretch in which nothing showed progress


@dataclass(frozen=True)
class Size:
    network: int | str  # a number of blocks, or a gallery name
    detector: str
    images: int
    sides: tuple[int, int]
    photo: tuple[int, int]
    runs: int


SIZES = {
    "small": Size(8, "poss-detector", 150, (320, 240), (1280, 960), 30),
    "large": Size("resnet18", "yolov8n", 150, (1600, 1200), (4000, 3000), 30),
    "tenfold": Size(80, "poss-detector", 1500, (320, 240), (4000, 3000), 300),
}


@dataclass(frozen=True)
class Inputs:
    size: Size
    folder: Path
    network: Path
    classes: Path
    boxes: Path
    photo: Path

    @classmethod
    def make(cls, size: Size, folder: Path) -> "Inputs":
        names = ("mine.yaml", "classes.zip", "boxes.zip", "photo.jpg")
        inputs = cls(size, folder, *(folder / name for name in names))
        inputs.network.write_text(to_yaml(_network(size.network).replace(name="mine")))
        counts = dict.fromkeys(("red", "green", "blue"), size.images // 3)
        pictures.write_zip(inputs.classes, pictures.class_files(counts, size.sides))
        scenes = [exports.photo(seed, size.sides) for seed in range(size.images // 3)]
        pictures.write_zip(inputs.boxes, exports.images(scenes) | exports.vocs(scenes))
        grain = Image.effect_noise(size.photo, 60).convert("RGB")  # for a camera's file size
        Image.blend(pictures.picture(0, 0, size.photo), grain, 0.15).save(inputs.photo, quality=92)
        return inputs

    def workspace(self, name: str) -> Workspace:
        """A new one, which holds as many finished runs as the size says."""
        workspace = Workspace(self.folder / name)
        model = workspace.runs.get(COPIED)
        files = {
            name: workspace.runs.path(COPIED, name).read_bytes() for name in (BLUEPRINT, WEIGHTS)
        }
        copies = (
            model.model_copy(
                update={
                    "id": f"copy{n}",
                    "name": f"net{n // SEEDS}",
                    "structure": f"s{n // SEEDS}",
                    "seed": n % SEEDS,
                    "shipped": False,
                    "macs": model.macs + 10**5 * (n // SEEDS),
                    "test_accuracy": 0.8 + n * 37 % 101 / 1000,
                }
            )
            for n in range(self.size.runs)
        )
        workspace.runs.add([(copy, files) for copy in copies], None)
        return workspace


def _network(wanted: int | str) -> Architecture:
    if isinstance(wanted, str):
        return gallery.load(wanted)
    stem = [{"block": "conv", "channels": channels, "stride": 2} for channels in (20, 32)]
    body = islice(cycle(BLOCKS), wanted - len(stem) - 1)
    return Architecture.from_data({"layers": [*stem, *body, "classifier"]})
