"""From `add` to the first heatmap, for a ResNet-18 as code, as a library network and as ONNX."""

from functools import partial
from pathlib import Path

import timm
import torch

from benchmarks.targets import Targets, command, run_parts

LIMIT_SECONDS = 15
CODE = "import torchvision\n\n\ndef network():\n    return torchvision.models.resnet18()\n"


def first_heatmap(kind: str, targets: Targets, folder: Path, photo: Path) -> None:
    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    weights = ["--weights", str(folder / "best.pt")]
    torch.save({"state_dict": network.state_dict()}, weights[1])
    (folder / "net.py").write_text(CODE)
    if kind == "onnx":
        torch.onnx.export(
            network, (torch.zeros(1, 3, 224, 224),), folder / "net.onnx", verbose=False
        )
    source = {
        "code": [f"{folder / 'net.py'}:network", *weights],
        "library": ["timm:resnet18", *weights],
        "onnx": [str(folder / "net.onnx")],
    }
    _, adding, _ = command(folder, "add", *source[kind], "--name", "mine")
    _, explaining, _ = command(folder, "explain", "mine", photo, "--out", folder / "heatmap.png")
    targets.note(f"{kind}: add", adding, "s")
    targets.at_most(f"{kind}: add and explain", adding + explaining, LIMIT_SECONDS, "s")


if __name__ == "__main__":
    kinds = ("code", "library", "onnx")
    run_parts({kind: partial(first_heatmap, kind) for kind in kinds}, "a photo")
