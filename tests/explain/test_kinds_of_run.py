"""Explain and Features on models that were made from other models."""

from types import SimpleNamespace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import convscope
from convscope.architecture import gallery
from convscope.architecture.branches import keep_branches
from convscope.compress.options import make_compression
from convscope.compress.plan import compressed
from convscope.data.preprocessing import to_image
from convscope.errors import InputError
from convscope.explain.features.channels import feature_maps
from convscope.explain.heatmaps.explanation import USUAL
from convscope.explain.heatmaps.methods import LAYER_CAM
from convscope.explain.heatmaps.tasks.classification import ClassExplainer
from convscope.jobs.kinds.train.planning import planned_run
from convscope.model import Blueprint, Model
from convscope.workspace import Status
from convscope.workspace.run import Kind

PARENT = "tiny-plain@fashion-mini"


def picker():
    import streamlit as st

    from components.common.choices import RUN, remember
    from components.explain.request import pick_subject

    remember(RUN, st.session_state.run)
    st.text(pick_subject().chosen.name)


def test_a_pruned_model_shows_the_channels_that_are_left(model_of, photo):
    whole = model_of(PARENT)
    pruned = Model.untrained(compressed(whole.blueprint, make_compression(channels=0.5)))
    before, after = (
        feature_maps(one, photo).by_layer["block5"].layer.channels for one in (whole, pruned)
    )
    assert after == before // 2
    assert not ClassExplainer(pruned, photo).heatmap(USUAL, LAYER_CAM).blank


def test_one_branch_is_explained_at_its_own_layers(photo):
    branch = Model.untrained(Blueprint.of(keep_branches(gallery.load("poss-cnn"), ["y2"])))
    assert {name[:2] for name in feature_maps(branch, photo).by_layer} == {"y2"}
    assert ClassExplainer(branch, photo).heatmap().layer.name == "y2_pool2"


def test_an_int8_run_is_refused_and_its_parent_is_shown(model_of, photo, workspace, monkeypatch):
    parent, whole = workspace.runs.get(PARENT), model_of(PARENT)
    blueprint = compressed(whole.blueprint, make_compression(int8=True))
    for look in (ClassExplainer, feature_maps):
        with pytest.raises(InputError, match="is an INT8 model"):
            look(Model(blueprint, whole.module), photo)

    fields = {key: getattr(parent, key) for key in ("data", "data_reference", "recipe", "seed")}
    fields |= {"name": "small", "kind": Kind.COMPRESS, "parent": PARENT, "status": Status.FINISHED}
    int8, files = planned_run(blueprint, fields, {})
    workspace.runs.add([(int8, files)], None)
    own = SimpleNamespace(workspace=workspace)
    monkeypatch.setattr("components.common.server.session", lambda: own)
    page = AppTest.from_function(picker, default_timeout=60)
    page.session_state.run = int8.id
    assert page.run().text[0].value == PARENT
    assert int8.label not in page.selectbox[0].options and "INT8" in page.caption[0].value


def test_a_runs_own_images_are_found_by_fingerprint_and_not_by_name(workspace, tmp_path):
    def keep(name, seed):
        random = np.random.default_rng(seed)
        for index in range(24):
            path = tmp_path / f"{name}{seed}" / "ab"[index % 2] / f"{index}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            to_image(random.integers(0, 256, (16, 16, 3), np.uint8)).save(path)
        return workspace.data.keep(tmp_path / f"{name}{seed}", name)

    def measured_on():
        return convscope.measure_redundancy(run, workspace=workspace)[0].measured_on

    (run,) = convscope.train("tiny-plain", keep("mine", 0), epochs=1, workspace=workspace)
    assert measured_on() == "mine"
    workspace.data.delete("mine")
    keep("mine", 1)
    assert measured_on() == "sample photos"
    keep("renamed", 0)
    assert measured_on() == "renamed"
