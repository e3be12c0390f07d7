"""The recipe's augmentation, tried out on the data."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common.choices import remember, remembered
from components.common.messages import showing_errors
from components.data.boxes import augmented_samples
from components.data.strips import A_ROW, strip
from components.train.recipe_form import CHANGES, current_recipe, policy_input
from convscope.data.augmentation.batch import Augmentation
from convscope.data.dataset import DataSet
from convscope.tasks import task_named
from convscope.tasks.classification.preview import augmented_examples
from convscope.tasks.recipe_defaults import DataSize, Setting

EPOCHS = 3
# Each slider's label, its end and its format.
SLIDERS: dict[str, tuple[str, float, str]] = {
    "crop": ("Shift", 16, "%d px"),
    "zoom": ("Zoom", 0.9, "percent"),
    "colour": ("Colour", 1.0, "percent"),
    "cutout": ("Cutout", 1.0, "percent"),
    "mixup": ("Mixup", 2.0, "α = %.2f"),  # noqa: RUF001
    "cutmix": ("CutMix", 2.0, "α = %.2f"),  # noqa: RUF001
    "mosaic": ("Mosaic", 1.0, "percent"),
}
FOR_CLASSES = ("crop", "zoom", "colour", "cutout", "mixup", "cutmix")
FOR_BOXES = ("crop", "zoom", "colour", "mosaic")
IN_THE_RECIPE = "These settings are part of the recipe on the Train page, where they can be reset."


def augmentation_preview(data: DataSet) -> None:
    options = _options(data)
    *columns, policy = st.columns([1, *[1.3] * len(FOR_CLASSES), 1.6], vertical_alignment="center")
    _controls(columns, FOR_CLASSES, options)
    with policy:
        policy_input("augment-policy")
    with st.container(gap="xsmall"):
        for epoch, images in enumerate(augmented_examples(data, options, A_ROW, EPOCHS)):
            strip(f"Epoch {epoch}" if epoch else "**Original**", images)
    st.caption(IN_THE_RECIPE)


def box_augmentation_preview(data: DataSet) -> None:
    with showing_errors():  # the recipe may hold an option that detectors refuse
        options = _options(data)
        columns = st.columns([1, *[2] * len(FOR_BOXES)], vertical_alignment="center")
        _controls(columns, FOR_BOXES, options)
        augmented_samples(data, options)
    st.caption(IN_THE_RECIPE)


def _options(data: DataSet) -> Augmentation:
    """The augmentation of a network that learns from scratch on this data."""
    task = data.outline.task
    size = DataSize.of(data.counts, data.outline)
    recipe = task_named(task).adapt_recipe(
        current_recipe(task), Setting(data.outline, size, size.side)
    )
    return Augmentation.of(recipe, data.outline)


def _controls(
    columns: Sequence[DeltaGenerator], names: Sequence[str], options: Augmentation
) -> None:
    with columns[0].container(gap=None):
        st.toggle("Mirror", **_setting("flip", options.flip))
        st.toggle("Turn", **_setting("turn", options.turn))
    for column, name in zip(columns[1:], names, strict=True):
        label, end, form = SLIDERS[name]
        number = type(end)
        value = getattr(options, name)
        column.slider(
            label, number(0), number(max(end, value)), format=form, **_setting(name, number(value))
        )


def _setting(name: str, value: Any) -> dict[str, Any]:
    key = f"augment-{name}"
    st.session_state[key] = value
    return {
        "key": key,
        "help": Augmentation.model_fields[name].description,
        "on_change": lambda: remember(
            CHANGES, remembered(CHANGES, {}) | {name: st.session_state[key]}
        ),
    }
