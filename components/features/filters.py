"""The first layer's filters."""

import math

import numpy as np
import streamlit as st
from PIL import Image

from components.common.messages import plain
from components.features.setting import Setting
from convscope.explain.features.channels import first_filters
from convscope.units import shape_text

TILE, GAP = 96, 8  # in pixels
FEWEST_COLUMNS = 8
MOST_SHOWN = 256


def show_filters(setting: Setting) -> None:
    columns = st.columns(2, gap="medium")
    for column, chosen in zip(columns, setting.networks, strict=False):
        filters = first_filters(chosen.model)
        column.markdown(f"**{plain(chosen.label)}**")
        if not len(filters):
            column.info("This network has no convolution.")
            continue
        column.image(_sheet(filters[:MOST_SHOWN]), width="stretch")
        some = f", the first {MOST_SHOWN} shown" * (len(filters) > MOST_SHOWN)
        column.caption(
            f"{len(filters)} filters of {shape_text(filters.shape[1:3])} px{some}. Mid-grey is a "
            "weight of zero, and each filter has its own scale."
        )


def _sheet(filters: np.ndarray) -> Image.Image:
    columns = max(FEWEST_COLUMNS, math.ceil(math.sqrt(len(filters))))
    rows = math.ceil(len(filters) / columns)
    step = TILE + GAP
    sheet = Image.new("RGBA", (columns * step - GAP, rows * step - GAP))
    for index, pixels in enumerate(filters):
        tile = Image.fromarray(pixels).resize((TILE, TILE), Image.Resampling.NEAREST)
        sheet.paste(tile, (index % columns * step, index // columns * step))
    return sheet
