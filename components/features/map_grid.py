"""All of a layer's maps, twins first, each of which can be clicked."""

import math
from collections.abc import Hashable
from itertools import cycle

import numpy as np
import streamlit as st

from components.common.browser_parts import component_beside
from convscope.explain.features.channels import FeatureMaps, Groups
from convscope.explain.overlay import coloured
from convscope.explore.encoding import data_url
from convscope.palette import SERIES

MAP_COLOURS = "viridis"
GROUP_COLOURS = [SERIES[index] for index in (5, 3, 1, 4, 2)]  # those that stand out from a map
AREA = 800 * 210  # in pixels
SMALLEST_TILE, LARGEST_TILE = 36, 72
_grid = component_beside(__file__)


def show_map_grid(
    maps: FeatureMaps, groups: Groups, key: Hashable, width_share: float
) -> int | None:
    """Returns the channel that the user has clicked."""
    pixels = maps.tiles()
    name = f"maps{hash(key)}"
    count, height, width = pixels.shape
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    padded = np.pad(pixels, ((0, rows * columns - count), (0, 0), (0, 0)))
    sheet = padded.reshape(rows, columns, height, width).swapaxes(1, 2).reshape(rows * height, -1)
    tiles: list[dict[str, object]] = [
        {"channel": channel, "group": number, "colour": colour}
        for number, (group, colour) in enumerate(zip(groups.twins, cycle(GROUP_COLOURS)), 1)
        for channel in group
    ]
    tiles += [{"channel": channel} for channel in groups.single]
    tiles += [{"channel": channel, "dead": True} for channel in groups.dead]
    selected = st.session_state.get(name, {}).get("channel")
    data = {
        "sheet": data_url(coloured(sheet, MAP_COLOURS)),
        "columns": columns,
        "rows": rows,
        "aspect": width / height,
        "tiles": tiles,
        "selected": selected,
        "side": min(LARGEST_TILE, max(SMALLEST_TILE, math.isqrt(int(AREA * width_share / count)))),
    }
    _grid(key=name, data=data, on_channel_change=lambda: None)
    return selected
