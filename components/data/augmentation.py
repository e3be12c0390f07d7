"""The recipe's augmentation, tried out on the data."""

from typing import Any

import streamlit as st

from components.common.choices import remember, remembered
from components.data.strips import A_ROW, strip
from components.train.recipe_form import CHANGES, current_recipe
from convscope.data.augmentation import POLICIES, Augmentation
from convscope.data.dataset import DataSet
from convscope.tasks.classification.preview import augmented_examples
from convscope.training.adaptation import Amount, for_scratch

EPOCHS = 3
# Each slider's label, its end and its format.
SLIDERS: dict[str, tuple[str, float, str]] = {
    "crop": ("Shift", 16, "%d px"),
    "zoom": ("Zoom", 0.9, "percent"),
    "colour": ("Colour", 1.0, "percent"),
    "cutout": ("Cutout", 1.0, "percent"),
    "mixup": ("Mixup", 2.0, "α = %.2f"),  # noqa: RUF001
    "cutmix": ("CutMix", 2.0, "α = %.2f"),  # noqa: RUF001
}


def augmentation_preview(data: DataSet) -> None:
    recipe = for_scratch(current_recipe(), Amount.of(data.counts, data.outline), own_side=0)
    options = Augmentation.of(recipe, data.outline)
    flip, *columns, policy = st.columns(
        [1, *[1.3] * len(SLIDERS), 1.6], vertical_alignment="center"
    )
    with flip.container(gap=None):
        st.toggle("Mirror", **_setting("flip", options.flip))
        st.toggle("Turn", **_setting("turn", options.turn))
    for column, (name, (label, end, form)) in zip(columns, SLIDERS.items(), strict=True):
        number, value = type(end), getattr(options, name)
        column.slider(
            label, number(0), number(max(end, value)), format=form, **_setting(name, number(value))
        )
    policy.selectbox("Policy", ["none", *POLICIES], **_setting("policy", options.policy))
    with st.container(gap="xsmall"):
        for epoch, images in enumerate(augmented_examples(data, options, A_ROW, EPOCHS)):
            strip(f"Epoch {epoch}" if epoch else "**Original**", images)
    st.caption("These settings are part of the recipe on the Train page, where they can be reset.")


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
