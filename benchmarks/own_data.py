"""Importing and transfer learning, against their targets.

python -m benchmarks.own_data path/to/eurosat.zip
"""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image

from benchmarks.targets import Targets, command, run_parts, seconds_of
from convscope.workspace import Workspace

NETWORK = "timm:resnet18"
PHOTOS = 150
PHOTO_SIZE = (4000, 3000)
CLASSES = 3
FEW = 2000
MANY = 20_000
MAPPED_IMAGES = 10_000  # 1.5 GB at 224 pixels


def transfer(targets: Targets, folder: Path, eurosat: Path) -> None:
    """Times are those of the whole command, with Python's start and the final test."""
    _, seconds, _ = command(folder, "data", eurosat)
    targets.at_most("EuroSAT, import", seconds, 5, "s")
    for recipe, accuracy, limit in (("frozen", 90, 20), ("fine-tune", 95, 180)):
        chosen = ["--recipe", recipe] if recipe == "frozen" else []
        (run,), seconds, _ = command(folder, "train", NETWORK, "--data", eurosat, *chosen)
        targets.at_least(f"{recipe}, test accuracy", 100 * run["test_accuracy"], accuracy, "%")
        targets.at_most(f"{recipe}, whole command", seconds, limit, "s")
        targets.note(f"{recipe}, training alone", run["train_seconds"], "s")


def photos(targets: Targets, folder: Path, _: Path) -> None:
    from torchvision import datasets, transforms

    random = np.random.default_rng(0)
    grain = Image.effect_noise(PHOTO_SIZE, 60).convert("RGB")
    for index in range(PHOTOS):
        path = folder / "photos" / f"class {index % CLASSES}" / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.blend(clouds(random, PHOTO_SIZE), grain, 0.1).save(path, quality=90)
    targets.note("a 12-megapixel photo", path.stat().st_size / 1e6, "MB")
    baseline = datasets.ImageFolder(folder / "photos", transforms.Resize((224, 224)))
    theirs = seconds_of(lambda: [baseline[index] for index in range(PHOTOS)])
    _result, ours, memory = command(folder, "data", folder / "photos")
    targets.note("150 photos, one pass of ImageFolder", theirs, "s")
    targets.note("150 photos, import", ours, "s")
    targets.at_least("150 photos, speed-up", theirs / ours, 2, "×")
    targets.at_most("150 photos, peak memory", memory / 1e9, 1, "GB")


def scaling(targets: Targets, folder: Path, _: Path) -> None:
    seconds = {}
    for count in (FEW, MANY):
        archive = generated_zip(folder / f"{count}.zip", count, 64)
        seconds[count] = command(folder, "data", archive)[1]
        targets.note(f"{count:,} images, import", seconds[count], "s")
    targets.at_most("ten times the images", seconds[MANY] / seconds[FEW], 10, "× the time")


def mapping(targets: Targets, folder: Path, _: Path) -> None:
    """Memory that does not grow with the data shows that the data may be larger than memory."""
    memory = {}
    size = {}
    for count in (MAPPED_IMAGES // 10, MAPPED_IMAGES):
        archive = generated_zip(folder / f"{count}.zip", count, 224)
        imported = command(folder, "data", archive)[2]
        options = "--epochs", "1", "--set", "size=32", "--set", "batch=60"
        trained = command(folder, "train", "tiny-pdconv", "--data", archive, *options)[2]
        splits = Workspace(folder / "home").data.load(archive).splits.values()
        memory[count] = np.array([imported, trained])
        size[count] = sum(split.images.nbytes for split in splits)
    few, many = sorted(size)
    targets.note("the larger cache", size[many] / 1e9, "GB")
    growth = 100 * (memory[many] - memory[few]) / (size[many] - size[few])
    for step, share in zip(("importing", "training"), growth, strict=True):
        targets.at_most(f"{step}, added data that is held in memory", share, 10, "%")


def clouds(random: np.random.Generator, size: tuple[int, int]) -> Image.Image:
    coarse = Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8))
    return coarse.resize(size, Image.Resampling.BILINEAR)


def generated_zip(path: Path, count: int, side: int) -> Path:
    random = np.random.default_rng(0)
    with ZipFile(path, "w") as archive:
        for index in range(count):
            content = BytesIO()
            clouds(random, (side, side)).save(content, "JPEG")
            archive.writestr(f"class {index % CLASSES}/{index}.jpg", content.getvalue())
    return path


PARTS = {"transfer": transfer, "photos": photos, "scaling": scaling, "mapping": mapping}

if __name__ == "__main__":
    run_parts(PARTS, "a ZIP of EuroSAT's class folders")
