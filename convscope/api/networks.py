from collections.abc import Sequence

from convscope.analysis import summary
from convscope.architecture import Architecture
from convscope.architecture.schema import MAX_CLASSES, read_input_shape
from convscope.errors import InputError
from convscope.model import Model
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, find_blueprint, find_model, find_source


def load_architecture(model: Name, *, workspace: Workspace | None = None) -> Architecture:
    return find_source(workspace or Workspace(), model).require_architecture()


def load_model(model: Name, *, workspace: Workspace | None = None) -> Model:
    """A model with its trained weights. Its `module` is shared: copy it before changing it."""
    return find_model(workspace or Workspace(), model)


def summarise(
    model: Name,
    *,
    input: str | Sequence[int] | None = None,
    classes: int | None = None,
    workspace: Workspace | None = None,
) -> summary.Summary:
    """Shapes, parameters and MACs. No weights are allocated or downloaded."""
    if classes is not None and not 1 <= classes <= MAX_CLASSES:
        raise InputError(f"There must be from 1 to {MAX_CLASSES:,} classes, not {classes}.")
    own = find_blueprint(workspace or Workspace(), model)
    shape = own.shape if input is None else read_input_shape(input)
    return summary.summarise(own.resized(shape, classes))
