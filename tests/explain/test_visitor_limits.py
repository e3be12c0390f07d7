"""What the pages do in the server's own process stays within a visitor's quota."""

import threading
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

from components.common.choices import RUN, remember
from components.common.working import reserving
from convscope.explain import memory
from convscope.explain.features.redundancy import model_batches
from convscope.explain.heatmaps.methods import METHODS
from convscope.explain.heatmaps.tasks.classification import default_layer
from convscope.explain.recent import Recent
from convscope.quota import Quota
from convscope.sharing.visitor import Visitor
from convscope.workspace.photos import all_photos

PAGES = Path(__file__).parents[2] / "pages"


@pytest.fixture
def visitor_with(home, monkeypatch):
    def admit(memory_gb):
        visitor = Visitor(home, "a", Quota(memory_gb=memory_gb))
        own = SimpleNamespace(workspace=visitor)
        monkeypatch.setattr("components.common.server.session", lambda: own)
        return visitor

    return admit


def refusal_of(page, run, **state):
    app = AppTest.from_file(str(PAGES / page), default_timeout=120)
    for key, value in state.items():
        app.session_state[key] = value

    remember(RUN, run)
    return " ".join(one.message for one in app.run().exception)


@pytest.mark.parametrize("view", ["Maps", "By depth", "Replace twins", "Between networks"])
def test_each_view_of_features_is_refused_past_the_quota(visitor_with, view):
    visitor_with(memory_gb=0.002)
    said = refusal_of("features.py", "tiny-se@fashion-mini", **{"features-view": view})
    assert "your quota is 2" in said


def test_a_heatmap_is_refused_past_the_quota(visitor_with):
    visitor_with(memory_gb=0.001)
    assert "A heatmap would need" in refusal_of("explain.py", "tiny-shuffle@fashion-mini")


def test_an_upload_past_the_quota_is_refused_and_the_others_are_kept(visitor_with):
    def upload():
        import streamlit as st

        from components.common.image_picker import _read, pick_image

        _read(st.session_state.files)
        pick_image()

    def png(side):
        Image.new("L", (side, side)).save(file := BytesIO(), "PNG")
        return file.getvalue()

    visitor = visitor_with(memory_gb=0.016)
    app = AppTest.from_function(upload, default_timeout=60)
    app.session_state.files = [("huge.png", png(1001)), ("fine.png", png(1000))]
    assert "huge.png" in app.run().error[0].value
    assert [photo.name for photo in all_photos(visitor)] == ["fine.png"]


def test_a_very_wide_layer_is_past_the_default_quota_for_maps_but_not_for_heatmaps(made_of):
    model = made_of({"block": "conv", "channels": 16_384}, "classifier")
    assert min(memory.maps_bytes(model), memory.correlation_bytes(model, 1)) > Quota().memory
    for method in METHODS.values():
        assert memory.heatmap_bytes(model, method, default_layer(model)) < Quota().memory


def test_large_layers_get_small_batches(made_of, model_of):
    images = np.zeros((64, 16, 16, 3), np.uint8)
    wide = made_of({"block": "conv", "channels": 16_384}, "classifier")
    assert len(next(model_batches(wide, images))) == 4
    assert len(next(model_batches(model_of("tiny-plain"), images))) == 64


def test_a_visitors_tabs_share_one_quota(visitor_with):
    visitor_with(memory_gb=1)
    order = []

    def work(name, gigabytes):
        with reserving(name, lambda: int(gigabytes * 10**9)):
            order.append(name)

    with reserving("first", lambda: 6 * 10**8):
        large = threading.Thread(target=work, args=("large", 0.6))
        large.start()
        large.join(0.2)
        work("small", 0.4)
        order.append("first")
    large.join()
    assert order == ["small", "first", "large"]


def test_a_cache_keeps_the_latest_values_that_fit():
    cache, made = Recent(most=3, most_bytes=100), []

    def get(key, size):
        return cache.get(key, lambda: made.append(key) or np.zeros(size, np.uint8))

    for key, size in [("a", 40), ("b", 40), ("a", 40), ("c", 40), ("a", 40), ("b", 40)]:
        get(key, size)
    assert get("huge", 500) is get("huge", 500)
    get("b", 40)
    assert made == ["a", "b", "c", "b", "huge", "b"]
