"""Rows of thumbnails. One picture a row reaches the browser far sooner than a dozen."""

import numpy as np
import streamlit as st
from PIL import Image

from convscope.data.preprocessing import to_image

TILE = 112
GAP = 6
A_ROW = 14


def strip(label: str, images: np.ndarray, slots: int = A_ROW) -> None:
    """`label` is Markdown."""
    words, pictures = st.columns([1, 7], vertical_alignment="center")
    words.markdown(label)
    pictures.image(_side_by_side(images, slots), width="stretch", output_format="PNG")


def _side_by_side(images: np.ndarray, slots: int) -> Image.Image:
    height, width = images.shape[1:3]
    scale = TILE / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    method = Image.Resampling.NEAREST if scale >= 2 else Image.Resampling.BILINEAR
    sheet = Image.new("RGBA", (slots * (TILE + GAP) - GAP, size[1]))
    for slot, pixels in enumerate(images[:slots]):
        sheet.paste(to_image(pixels).resize(size, method), (slot * (TILE + GAP), 0))
    return sheet
