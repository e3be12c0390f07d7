from collections.abc import Sequence

from torch import nn

from convscope.analysis.winograd import TILES, Winograd, winograd
from convscope.api.networks import load_architecture, load_model, summarise
from convscope.architecture import Architecture, psnc
from convscope.architecture.schema import read_input_shape
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, find_blueprint


def apply_psnc(
    model: Name,
    *,
    grow: int = psnc.GROW,
    widen: float = psnc.WIDEN,
    workspace: Workspace | None = None,
) -> Architecture:
    """The network with kernels larger by `grow`, and its last hidden layer `widen` times wider."""
    return psnc.psnc(load_architecture(model, workspace=workspace), grow, widen)


def count_winograd(
    model: Name,
    *,
    tile: int = TILES[0],
    input: str | Sequence[int] | None = None,
    classes: int | None = None,
    workspace: Workspace | None = None,
) -> Winograd:
    """Each layer's multiplications, direct and under Winograd convolution: a calculation."""
    if isinstance(model, nn.Module):
        model = load_model(model, input=input)
    blueprint = find_blueprint(workspace or Workspace(), model)
    if input is not None or classes is not None:
        checked = summarise(model, input=input, classes=classes, workspace=workspace)
        blueprint = blueprint.resized(read_input_shape(checked.input), classes)
    return winograd(blueprint, tile)
