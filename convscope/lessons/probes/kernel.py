"""One 3×3 kernel, slid over a photo's brightness."""

import numpy as np
from PIL import Image
from scipy.ndimage import sobel
from scipy.signal import correlate2d

from convscope.data.builtin.photos import sample_photos
from convscope.data.images import read_image
from convscope.errors import InputError, suggestion
from convscope.explain.overlay import coloured
from convscope.lessons.bench import Bench
from convscope.lessons.outcome import Figures, Grids, Measure, Picture, Pictures
from convscope.progress import Progress

LONG_SIDE = 360  # in a larger image, three pixels span too little to show an edge
KEPT_SHARE = 0.05  # of the pixels, for each kind of place
UPRIGHT, LEVEL, FLAT = "upright edges", "level edges", "flat areas"


def probe(bench: Bench, _: Progress) -> Figures:
    grey = (bench.image or _photo(bench.experiment.photo)).convert("L")
    grey.thumbnail((LONG_SIDE, LONG_SIDE))
    if min(grey.size) < 3:
        raise InputError("A 3×3 kernel does not fit on this image. Choose a larger one.")
    pixels = np.asarray(grey, dtype=float)
    kernel = np.array(bench.experiment.kernel)
    response = correlate2d(pixels, kernel, "valid")  # unmirrored, as networks do it
    pictures = Picture.of(grey, "The image's brightness"), _drawn(response)
    sizes = {name: (abs(response.flat[at]).mean(),) for name, at in _places(pixels).items()}
    return {
        "filtered": Pictures(rows={"": pictures}),
        "worked-sum": _worked_sum(pixels, kernel, response),
        "response": Measure(axis="Mean size of the output", repeat=None, values=sizes),
    }


def _photo(name: str) -> Image.Image:
    photos = sample_photos()
    if name not in photos:
        raise InputError(f"There is no sample photo `{name}`.{suggestion(name, photos)}")
    return read_image(photos[name])


def _places(pixels: np.ndarray) -> dict[str, np.ndarray]:
    """Returns the positions in the output that are the clearest cases of each kind."""
    across, down = (abs(sobel(pixels, axis)[1:-1, 1:-1]).ravel() for axis in (1, 0))
    count = max(1, round(KEPT_SHARE * len(across)))
    merits = {UPRIGHT: across - down, LEVEL: down - across, FLAT: -across - down}
    return {name: np.argsort(merit, kind="stable")[-count:] for name, merit in merits.items()}


def _drawn(response: np.ndarray) -> Picture:
    reach = max(float(np.percentile(abs(response), 99)), 1e-6)
    if response.mean() > response.std():  # it is still a picture of the scene
        return Picture.of(coloured((response / reach).clip(0, 1), "gray"), "The output")
    image = coloured((response / reach).clip(-1, 1) / 2 + 0.5, "RdBu_r")
    return Picture.of(image, "The output: red is positive, blue negative, white zero")


def _worked_sum(pixels: np.ndarray, kernel: np.ndarray, response: np.ndarray) -> Grids:
    row, column = np.unravel_index(abs(response).argmax(), response.shape)
    patch = pixels[row : row + 3, column : column + 3]
    total = f"{response[row, column]:.4g}".replace("-", "−")
    grids = {"Nine pixels": patch, "× the kernel": kernel, f"Sum: {total}": patch * kernel}
    return Grids(grids={name: (grid.round(2) + 0).tolist() for name, grid in grids.items()})
