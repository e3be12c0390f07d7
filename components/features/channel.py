"""One channel: its nearest twins, and the images that excite it most."""

import streamlit as st
from PIL import Image

from components.common.model_picker import Chosen
from components.features.map_grid import MAP_COLOURS
from components.features.setting import Batch
from convscope.data.images import enlarged
from convscope.data.preprocessing import to_image
from convscope.explain.features.channels import FeatureMaps, mean_activations
from convscope.explain.memory import batch_size, pass_bytes
from convscope.explain.overlay import coloured

SHOWN = 6
WIDTH = 58


def show_channel(chosen: Chosen, maps: FeatureMaps, channel: int) -> None:
    tiles = maps.tiles()
    nearest = maps.nearest(channel, SHOWN - 1)
    with st.container(border=True):
        if nearest:
            st.markdown(f"**Channel {channel}** and its nearest, with their correlation")
            captions = {channel: f"no. {channel}"} | {k: f"no. {k}  \n{r:+.2f}" for k, r in nearest}
            _strip([coloured(tiles[k], MAP_COLOURS) for k in captions], list(captions.values()))
        else:
            st.markdown(f"**Channel {channel}** has nothing alike on this image.")
        batch = Batch(chosen.data)
        means = batch.measure(
            "Searching",
            ("mean_activations", chosen.key, maps.layer),
            lambda images, progress: mean_activations(chosen.model, maps.layer, images, progress),
            lambda: pass_bytes(chosen.model, batch_size(chosen.model)),
        )
        if means is not None:
            st.markdown(f"**Excited most by** these of {len(means)} images")
            best = means[:, channel].argsort(descending=True)[:SHOWN].tolist()
            _strip([to_image(batch.images[index]) for index in best], None)


def _strip(images: list[Image.Image], captions: list[str] | None) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for index, image in enumerate(images):
            st.image(
                enlarged(image), captions[index] if captions else None, WIDTH, output_format="PNG"
            )
