"""How many planted label errors Review finds, after a short training and after a long one.

python -m benchmarks.label_errors
"""

import tempfile
from pathlib import Path

import numpy as np

import convscope

SHARE_CHANGED = 0.05


def write_noisy(folder: Path, workspace: convscope.Workspace) -> set[bytes]:
    """Writes a part of `fashion-mini`, and returns the images whose labels were changed."""
    data = convscope.load_data("fashion-mini", workspace=workspace)
    train = data.splits["train"].sample(1500)
    test = data.splits["test"].sample(300)
    random = np.random.default_rng(0)
    changed = random.random(len(train)) < SHARE_CHANGED
    labels = np.array(train.labels)
    labels[changed] = (labels[changed] + random.integers(1, 10, changed.sum())) % 10
    folder.mkdir()
    np.savez(folder / "train.npz", images=train.images, labels=labels, classes=data.classes)
    np.savez(folder / "test.npz", images=test.images, labels=test.labels, classes=data.classes)
    return {image.tobytes() for image in train.images[changed]}


def main(scratch: Path) -> None:
    workspace = convscope.Workspace(scratch / "home")
    planted = write_noisy(scratch / "noisy", workspace)
    for epochs in (5, 40):
        (run,) = convscope.train(
            "tiny-plain", scratch / "noisy", epochs=epochs, workspace=workspace
        )
        found = convscope.find_label_errors(run, workspace=workspace)
        images = found.searched.split.images
        hits = [images[suspect.row].tobytes() in planted for suspect in found.suspects]
        print(
            f"{epochs} epochs: {len(hits)} of {len(images):,} images are listed, with {sum(hits)} "
            f"of the {len(planted)} planted errors; {sum(hits[:50])} are among the first 50"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
