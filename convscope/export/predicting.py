"""The part of an exported Python file that turns an image file into a prediction."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from convscope.data import cropping, images, letterbox
from convscope.model import Blueprint
from convscope.tasks.detection import decoding

IMPORTS = frozenset(
    {
        "import contextlib",
        "import sys",
        "import torch",
        "from pathlib import Path",
        "from PIL import Image",
        "from safetensors.torch import load_file",
    }
)
USAGE = """\
`build()` returns it untrained, and `load()` with the weights in the `.safetensors` file of the
same name. To {verb} images, give their paths on the command line, or write:

    network = load()
    {result} = predict(network, "photo.jpg")

It needs torch, pillow, safetensors and whatever else is imported below; HEIC needs pillow-heif,
and 16-bit colour may need opencv-python-headless.
"""
DEPTH = "VALUE_RANGE = {!r}  # black and white in a 16-bit or float image\n\n\n"
LOADING = '''\
def load(weights: str | Path | None = None) -> nn.Module:
    network = build()
    network.load_state_dict(load_file(weights or Path(__file__).with_suffix(".safetensors")))
    return network.eval()


def read_image(path: str | Path) -> Image.Image:
    with contextlib.suppress(ImportError):
        import pillow_heif

        pillow_heif.register_heif_opener()
    with Image.open(path) as image:
        return as_shown(image, VALUE_RANGE).copy()


def preprocess(source: str | Path | Image.Image) -> torch.Tensor:
    """An image or its file as a batch of one."""
    is_image = isinstance(source, Image.Image)
    image = as_shown(source, VALUE_RANGE) if is_image else read_image(source)
    pixels = torch.tensor({fit}(image, INPUT_SHAPE))
    normalised = (pixels / 255 - torch.tensor(MEAN)) / torch.tensor(STD)
    return normalised.permute(2, 0, 1)[None]


'''
CLASSIFYING = '''\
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
DETECTING = '''\
def predict(network: nn.Module, path: str | Path, confidence: float = CONFIDENCE) -> list[dict]:
    """The objects, the surest first. A box is left, top, right and bottom, in pixels."""
    image = read_image(path)
    with torch.no_grad():
        boxes, logits, *_ = network(preprocess(image))
    found = select(boxes[0], logits[0], confidence)
    placed = in_image(found.boxes, *image.size, INPUT_SHAPE).tolist()
    return [
        {"label": LABELS[index], "probability": score, "box": box}
        for box, score, index in zip(placed, found.scores.tolist(), found.classes.tolist())
        if box[2] > box[0] and box[3] > box[1]
    ]


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        for thing in predict(load(), argument):
            box = [round(edge) for edge in thing["box"]]
            print(f"{argument}: {thing['label']} ({thing['probability']:.1%}) at {box}")'''


@dataclass(frozen=True)
class Part:
    readers: tuple[Callable[..., object], ...]  # the app's own, so that both get the same result
    usage: str
    functions: str
    imports: frozenset[str] = IMPORTS


PARTS = {
    "classification": Part(
        (images.as_shown, images.pixels_of),
        USAGE.format(verb="classify", result="probabilities"),
        LOADING.format(fit="pixels_of") + CLASSIFYING,
    ),
    "detection": Part(
        (images.as_shown, letterbox.letterboxed, decoding.select, decoding.in_image),
        USAGE.format(verb="find objects in", result="objects"),
        LOADING.format(fit="letterboxed") + DETECTING,
    ),
}


CROPPING = Part(
    (images.as_shown, cropping.centre_cropped),
    PARTS["classification"].usage,
    LOADING.format(fit="centre_cropped").replace("INPUT_SHAPE", "INPUT_SHAPE, CROP") + CLASSIFYING,
)


def part_for(blueprint: Blueprint) -> Part:
    preprocessing = blueprint.preprocessing
    part = CROPPING if preprocessing.crop else PARTS[blueprint.task]
    crop = f"CROP = {preprocessing.crop!r}\n" if preprocessing.crop else ""
    depth = DEPTH.format(preprocessing.value_range)
    return replace(part, functions=crop + depth + part.functions)
