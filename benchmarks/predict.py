"""`predict` beside a tuned PyTorch loop, and its memory as the number of images grows.

python -m benchmarks.predict [photos | small | memory] [--model NAME]
"""

import argparse
import copy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import numpy as np
import psutil
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

import convscope
from convscope.data.builtin.photos import sample_photos
from convscope.model import Model, first_output

STARTER = "tiny-residual"
MODELS = (STARTER, "timm:resnet18.a1_in1k")
PHOTO_SIZE = (4000, 3000)
PHOTOS = 64
ROUNDS = 3


def write_photos(folder: Path, count: int) -> None:
    """The sample photos, enlarged and given a sensor's noise, so that they are a phone's size."""
    noise = np.random.default_rng(0).standard_normal((*PHOTO_SIZE[::-1], 1), np.float32)
    files = []
    for path in list(sample_photos().values())[:4]:
        large = np.asarray(Image.open(path).convert("RGB").resize(PHOTO_SIZE))
        grainy = Image.fromarray((large + 3 * noise).clip(0, 255).astype(np.uint8))
        file = BytesIO()
        grainy.save(file, "JPEG", quality=90)
        files.append(file.getvalue())
    print(f"each photo takes about {np.mean(list(map(len, files))) / 1e6:.1f} MB")
    _write(folder, files, count, "jpg")


def write_small(folder: Path, count: int) -> None:
    """32×32 PNGs, cut from the sample photos."""
    files = []
    for path in sample_photos().values():
        photo = Image.open(path).convert("RGB").resize((128, 128))
        for corner in range(0, 96, 4):
            file = BytesIO()
            photo.crop((corner, corner, corner + 32, corner + 32)).save(file, "PNG")
            files.append(file.getvalue())
    _write(folder, files, count, "png")


def _write(folder: Path, files: list[bytes], count: int, suffix: str) -> None:
    (folder / "all").mkdir(parents=True)
    for number in range(count):
        (folder / "all" / f"{number:05}.{suffix}").write_bytes(files[number % len(files)])


def tuned_loop(model: Model, folder: Path, batch_size: int) -> list[str]:
    preprocessing = model.preprocessing
    steps = [
        transforms.Resize(preprocessing.shape[1:]),
        transforms.ToTensor(),
        transforms.Normalize(preprocessing.mean, preprocessing.std),
    ]
    images = datasets.ImageFolder(folder, transforms.Compose(steps))
    network = copy.deepcopy(model.module).to(memory_format=torch.channels_last)
    labels = []
    with torch.inference_mode():
        for batch, _ in DataLoader(images, batch_size, num_workers=2):
            logits = first_output(network(batch.contiguous(memory_format=torch.channels_last)))
            labels += [model.labels[index] for index in logits.softmax(1).argmax(1).tolist()]
    return labels


def timed(work: Callable[[], list]) -> tuple[float, list]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(name: str, folder: Path, batch_size: int, target: float) -> None:
    """The two take turns, and each is given its median round."""
    model = convscope.load_model(name)
    convscope.predict(name, next((folder / "all").iterdir()))
    theirs = []
    ours = []
    for _ in range(ROUNDS):
        seconds, expected = timed(lambda: tuned_loop(model, folder, batch_size))
        theirs.append(len(expected) / seconds)
        seconds, rows = timed(lambda: convscope.predict(name, folder))
        ours.append(len(rows) / seconds)
    same = np.mean([row.label == label for row, label in zip(rows, expected, strict=True)])
    loop, own = statistics.median(theirs), statistics.median(ours)
    print(
        f"{name}, {len(rows):,} images: the loop {loop:,.1f} a second, predict {own:,.1f}; "
        f"{own / loop:.2f}× (target {target}×), {same:.1%} the same labels",
        flush=True,
    )


def photos(names: list[str], scratch: Path) -> None:
    write_photos(scratch, PHOTOS)
    for name in names:
        race(name, scratch, 8, 3)


def small(names: list[str], scratch: Path) -> None:
    for number, name in enumerate(names):
        is_light = convscope.summarise(name).macs < 10**8
        write_small(scratch / str(number), 10_000 if is_light else 256)
        race(name, scratch / str(number), 128 if is_light else 16, 1.5)


def memory(names: list[str], scratch: Path) -> None:
    """The peak of the whole command, with its CSV."""
    for count in (1_000, 10_000):
        write_small(scratch / str(count), count)
        command = ["predict", names[0], f"{scratch}/{count}", "--out", f"{scratch}/out.csv"]
        process = psutil.Popen(
            [sys.executable, "-m", "convscope", *command], stdout=subprocess.DEVNULL
        )
        peak = 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        print(f"{names[0]}, {count:,} images: {peak / 1e6:,.0f} MB at the peak", flush=True)


PARTS = {"photos": photos, "small": small, "memory": memory}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS)
    parser.add_argument("--model", action="append")
    options = parser.parse_args()
    for part in [options.part] if options.part else PARTS:
        print(f"{part}, on {torch.get_num_threads()} threads")
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](options.model or list(MODELS), Path(folder))
