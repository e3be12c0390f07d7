from collections.abc import Sequence
from typing import Any

from torch import nn

from convscope.adding.preparing import model_of
from convscope.analysis import summary
from convscope.architecture import Architecture
from convscope.architecture.schema import MAX_CLASSES, read_input_shape
from convscope.errors import InputError
from convscope.model import Model
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, find_blueprint, find_model, find_source


def load_architecture(model: Name, *, workspace: Workspace | None = None) -> Architecture:
    return find_source(workspace or Workspace(), model).require_architecture()


def load_model(model: Name, *, workspace: Workspace | None = None, **options: Any) -> Model:
    """A model with its trained weights. Its `module` is shared: copy it before changing it.

    For an `nn.Module`, `options` may give its `input`, `mean`, `std`, `crop`, `labels` and `name`.
    """
    if isinstance(model, nn.Module):
        return model_of(model, **options)
    if options:
        raise InputError(f"Only an `nn.Module` takes `{next(iter(options))}`. Leave it out.")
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
    if isinstance(model, nn.Module):
        model = model_of(model, input=input)  # it may take no other size
    own = find_blueprint(workspace or Workspace(), model)
    shape = own.shape if input is None else read_input_shape(input)
    return summary.summarise(own.resized(shape, classes))
