"""How much memory it takes to look into a network, and how many images to run at once.

The estimates are in bytes and include the weights. `benchmarks/visitor_memory.py` checks them.
"""

import math

from convscope.analysis.memory import peak_bytes
from convscope.analysis.summary import BYTES_A_VALUE, summarise
from convscope.data.preprocessing import Preprocessing
from convscope.explain.heatmaps.methods import EIGEN_CAM, GUIDED, Method
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.model import Model

PIXELS_A_BATCH = 2**16
LARGEST_BATCH_BYTES = 2**26  # of one module's output
MAP_BYTES_A_PIXEL = 64  # to resize, compare and colour a heatmap
ROAD_BYTES_A_PIXEL = 3000  # to solve for the removed pixels
COPIES_OF_LAYER = 6  # the gradient, and a formula's intermediate products
COPIES_FOR_SVD = 14  # it works in double precision
COPIES_OF_MATRIX = 8  # the correlations, their similarities, and an ordering or eigenvalues
TILE_BYTES_A_CHANNEL = 10**5  # to draw its map
CKA_SAMPLE_BYTES = 6 * 10**8  # a minibatch's sampled values, and their places


def images_at_once(model: Model, wanted: int) -> int:
    """Lowers a batch size until no module's output is too large."""
    largest = max(survey_of(model).output_bytes.values())
    return max(1, min(wanted, LARGEST_BATCH_BYTES // largest))


def cached_batch_size(preprocessing: Preprocessing) -> int:
    """Returns a batch size that stays in the processor's cache, for an ordinary network."""
    return max(2, PIXELS_A_BATCH // math.prod(preprocessing.shape[1:]))


def batch_size(model: Model) -> int:
    return images_at_once(model, cached_batch_size(model.preprocessing))


def pass_bytes(model: Model, batch: int) -> int:
    """Estimates a forward pass that keeps nothing."""
    return _weight_bytes(model) + _batch_bytes(model, batch)


def replay_bytes(model: Model) -> int:
    """Estimates an explainer: every block's output, and a backward pass to any layer."""
    taped = summarise(model.blueprint).activation_bytes
    return pass_bytes(model, 1) + _filter_bytes(model) + _block_bytes(model) + taped


def heatmap_bytes(model: Model, method: Method, layer: MapLayer) -> int:
    copies = COPIES_FOR_SVD if method is EIGEN_CAM else COPIES_OF_LAYER
    formula = copies * BYTES_A_VALUE * math.prod(layer.shape)
    batches = _batch_bytes(model, images_at_once(model, 32)) if method.slow else 0
    guided = summarise(model.blueprint).activation_bytes if method is GUIDED else 0
    return replay_bytes(model) + max(formula + guided, batches) + MAP_BYTES_A_PIXEL * _pixels(model)


def faithfulness_bytes(model: Model, method: Method, layer: MapLayer) -> int:
    """Estimates a heatmap beside ROAD's solver, or beside a copy with shuffled weights."""
    order = max((weight.nbytes for weight in model.module.parameters()), default=0)
    shuffling = _weight_bytes(model) + _filter_bytes(model) + _block_bytes(model) + order
    return heatmap_bytes(model, method, layer) + max(shuffling, ROAD_BYTES_A_PIXEL * _pixels(model))


def correlation_bytes(model: Model, batch: int) -> int:
    """Estimates the correlations of every layer's channels, over batches of this size."""
    layers = survey_of(model).layers
    matrices = [BYTES_A_VALUE * layer.channels**2 for layer in layers]
    cells = 3 * batch * BYTES_A_VALUE * max(math.prod(layer.shape) for layer in layers)
    return pass_bytes(model, batch) + cells + 2 * sum(matrices) + COPIES_OF_MATRIX * max(matrices)


def maps_bytes(model: Model) -> int:
    """Estimates one image's maps in every layer, with their correlations."""
    tiles = TILE_BYTES_A_CHANNEL * max(layer.channels for layer in survey_of(model).layers)
    return correlation_bytes(model, 1) + _block_bytes(model) + tiles


def cka_bytes(first: Model, second: Model) -> int:
    """Estimates the two networks, of which one runs at a time."""
    running = max(_batch_bytes(model, batch_size(model)) for model in (first, second))
    return sum(map(_weight_bytes, {first, second})) + running + CKA_SAMPLE_BYTES


def _batch_bytes(model: Model, batch: int) -> int:
    # A convolution copies its input and output into a layout of its own.
    return 2 * batch * (peak_bytes(model.blueprint) - _weight_bytes(model))


def _weight_bytes(model: Model) -> int:
    return sum(tensor.nbytes for tensor in model.module.state_dict().values())


def _filter_bytes(model: Model) -> int:
    """Counts the convolutions' weights, which folding copies."""
    return sum(weight.nbytes for weight in model.module.parameters() if weight.ndim == 4)


def _block_bytes(model: Model) -> int:
    survey = survey_of(model)
    return sum(survey.output_bytes[name] for name in survey.blocks)


def _pixels(model: Model) -> int:
    return math.prod(model.blueprint.shape[1:])
