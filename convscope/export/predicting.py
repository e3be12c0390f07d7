"""The part of an exported Python file that turns an image file into probabilities."""

from convscope.data import images

# The app's own functions go into the file, so that both see the same pixels.
READERS = (images.as_shown, images.pixels_of)
IMPORTS = {
    "import contextlib",
    "import sys",
    "import torch",
    "from pathlib import Path",
    "from PIL import Image",
    "from safetensors.torch import load_file",
}
USAGE = """\
`build()` returns it untrained, and `load()` with the weights in the `.safetensors` file of the
same name. To classify images, give their paths on the command line, or write:

    network = load()
    probabilities = predict(network, "photo.jpg")

It needs torch, pillow, safetensors and whatever else is imported below; HEIC needs pillow-heif.
"""
FUNCTIONS = '''\
def load(weights: str | Path | None = None) -> nn.Module:
    network = build()
    network.load_state_dict(load_file(weights or Path(__file__).with_suffix(".safetensors")))
    return network.eval()


def preprocess(path: str | Path) -> torch.Tensor:
    """An image file as a batch of one."""
    with contextlib.suppress(ImportError):
        import pillow_heif

        pillow_heif.register_heif_opener()
    with Image.open(path) as image:
        pixels = torch.tensor(pixels_of(as_shown(image), INPUT_SHAPE))
    normalised = (pixels / 255 - torch.tensor(MEAN)) / torch.tensor(STD)
    return normalised.permute(2, 0, 1)[None]


def predict(network: nn.Module, path: str | Path) -> dict[str, float]:
    """Each label's probability, the best first."""
    with torch.no_grad():
        output = network(preprocess(path))
    logits = output if isinstance(output, torch.Tensor) else output[0]
    probabilities, order = logits[0].softmax(0).sort(descending=True)
    ranked: dict[str, float] = {}
    for index, probability in zip(order.tolist(), probabilities.tolist()):
        ranked.setdefault(LABELS[index], probability)
    return ranked


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        label, probability = next(iter(predict(load(), argument).items()))
        print(f"{argument}: {label} ({probability:.1%})")'''
