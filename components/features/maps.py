"""Two networks' maps of one image, side by side."""

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common import charts
from components.common.messages import plain
from components.common.model_picker import Chosen
from components.common.pictures import Picture
from components.common.working import reserving
from components.features.channel import show_channel
from components.features.figures import depth_chart
from components.features.map_grid import show_map_grid
from components.features.setting import Setting
from convscope.data.images import enlarged
from convscope.data.preprocessing import to_image
from convscope.explain.features.channels import FeatureMaps, ImageMaps, feature_maps
from convscope.explain.features.redundancy import twin_share
from convscope.explain.memory import maps_bytes
from convscope.explain.probing.layers import survey_of
from convscope.explain.recent import Recent
from convscope.units import shape_text

OPENING_LAYER = 1  # the starters share their stem, and differ from here on
FEW_CELLS = 50
Clicked = tuple[DeltaGenerator, Chosen, FeatureMaps, int]  # a channel, and where to show it

_kept = Recent[ImageMaps](most=16, most_bytes=500 * 10**6)  # for all visitors together


def show_maps(setting: Setting) -> None:
    models = [chosen.model for chosen in setting.networks]
    with reserving("Comparing the maps", lambda: sum(map(maps_bytes, models))):
        clicked = _show_maps(setting)
    for slot, chosen, maps, channel in clicked:  # this work makes its own reservation
        with slot:
            show_channel(chosen, maps, channel)


def _show_maps(setting: Setting) -> list[Clicked]:
    networks = setting.networks
    found = {chosen.label: _maps_of(chosen, setting.picture) for chosen in networks}
    clicked = []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = networks[0].model
        seen = first.preprocessing.pixels(setting.picture.seen_by(first))
        st.image(enlarged(to_image(seen)), width=66, output_format="PNG")
        names = _pick_layers(networks)
    for column, chosen, name in zip(
        st.columns(len(networks), gap="medium"), networks, names, strict=True
    ):
        with column:
            clicked += _show_layer(setting, chosen, found[chosen.label][name])
    shares = {
        label: {
            name: [100 * twin_share(one.correlations.nearest, setting.threshold)]
            for name, one in layers.items()
        }
        for label, layers in found.items()
    }
    st.markdown("**Near twins in every layer, on this image**")
    charts.show(depth_chart(shares, "Near twins (%)", height=220))
    return clicked


def _pick_layers(networks: list[Chosen]) -> list[str]:
    """Offers one choice for both networks where their layers have the same names."""
    lists = [tuple(layer.name for layer in survey_of(one.model).layers) for one in networks]
    picked = {
        names: st.selectbox(
            label, names, min(OPENING_LAYER, len(names) - 1), key=f"layer{hash(names)}", width=240
        )
        for label, names in zip(("Layer", "Against layer"), dict.fromkeys(lists), strict=False)
    }
    return [picked[names] for names in lists]


def _maps_of(chosen: Chosen, picture: Picture) -> dict[str, FeatureMaps]:
    def run() -> ImageMaps:
        return feature_maps(chosen.model, picture.seen_by(chosen.model))

    return _kept.get((chosen.key, picture.key), run).by_layer


def _show_layer(setting: Setting, chosen: Chosen, maps: FeatureMaps) -> list[Clicked]:
    groups = maps.groups(setting.threshold)
    layer = maps.layer
    twins = sum(map(len, groups.twins))
    st.markdown(
        f"**{plain(chosen.label)}**  \n"
        f":primary[**{100 * twins / layer.channels:.0f} % have a near twin**] "
        f":gray[· {twins} of {layer.channels} maps, {len(groups.dead)} dead here · "
        f"{shape_text(maps.sides)} cells]"
    )
    channel = show_map_grid(maps, groups, (chosen.name, layer), 1 / len(setting.networks))
    slot = st.container()
    if channel is None:
        chance = " Maps this small are often alike by chance." * (layer.cells < FEW_CELLS)
        slot.caption(f"Twins share a number and a colour. Click a map for more.{chance}")
    matrix = st.expander("Similarity matrix", key=f"matrix{hash(chosen.name)}", on_change="rerun")
    if matrix.open:
        with matrix:
            charts.show(_similarity_matrix(maps), key=f"similarity{hash(chosen.name)}", width=460)
    return [] if channel is None else [(slot, chosen, maps, channel)]


def _similarity_matrix(maps: FeatureMaps) -> go.Figure:
    order = maps.order
    percents = (100 * maps.correlations.matrix.abs()[order][:, order]).round().byte().numpy()
    axis = {"type": "category", "showticklabels": False, "title": "Channels, clustered"}
    chart = charts.figure(380, xaxis=axis, yaxis=axis | {"autorange": "reversed"})
    return chart.add_heatmap(
        z=percents,
        x=order,
        y=order,
        zmin=0,
        zmax=100,
        colorscale="Viridis",
        colorbar={"ticksuffix": " %", "thickness": 12},
        hovertemplate="Channels %{x} and %{y}: %{z} % alike<extra></extra>",
    )
