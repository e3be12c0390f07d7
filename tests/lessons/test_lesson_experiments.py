"""Every lesson is carried out at a token budget, and the probes are held to known answers."""

import math

import numpy as np
import pytest
import torch
from PIL import Image

from convscope.api.learning import open_lesson, run_lesson
from convscope.api.session import Session
from convscope.architecture import Architecture, gallery
from convscope.data.builtin import shapes
from convscope.errors import InputError
from convscope.explain.probing.layers import survey_of
from convscope.lessons import lesson as schema
from convscope.lessons.attempts import attempt_at
from convscope.lessons.bench import blueprints_of
from convscope.lessons.catalogue import find_lesson, lesson_files
from convscope.lessons.checking import find
from convscope.lessons.marks import SIDE, keep_marked, marked
from convscope.lessons.probes.fields import busiest, influence
from convscope.lessons.probes.gates import gating
from convscope.lessons.probes.reach import reach
from convscope.lessons.running import conclude, start
from convscope.model import Blueprint, Model
from convscope.workspace import Workspace
from convscope.workspace.lookup import find_model

TOKEN = {"epochs": 0.1, "batch": 30, "precision": "float32", "progressive": False}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """With a data set of 240 images, so that scoring costs nothing."""
    folder, train = tmp_path_factory.mktemp("lessons"), shapes.generate().splits["train"]
    for name, rows in (("train", slice(180)), ("test", slice(180, 240))):
        np.savez(folder / f"{name}.npz", images=train.images[rows], labels=train.labels[rows])
    with Session(Workspace(tmp_path_factory.mktemp("home"))) as opened:
        opened.few = opened.workspace.data.keep(folder, "few")
        yield opened


def carried_out(session, lesson, **options):
    experiment = lesson.experiment.changed(1, TOKEN | {"epochs": 0.01} if lesson.trains else {})
    if "marks" not in lesson.probes:
        experiment = experiment.model_copy(update={"data": session.few})
    if lesson.trains:
        session.wait(start(session.workspace, session.submit, lesson, experiment, **options))
    return conclude(session.workspace, session.workers, lesson, experiment)


@pytest.mark.parametrize("name", lesson_files())
def test_every_lesson_runs(session, name):
    lesson = find_lesson(name)
    outcome = carried_out(session, lesson)
    assert set(outcome.figures) == {n for probe in lesson.probes for n in schema.PROBES[probe]}
    assert math.isfinite(find(lesson.prediction, outcome).value)
    kept = attempt_at(Workspace(session.workspace.folder), lesson)
    assert (kept.outcome, kept.pending) == (outcome, {})
    listed = {run.id for run in session.workspace.runs.finished()}
    assert {one for ids in outcome.runs.values() for one in ids} <= listed


def test_more_seeds_join_the_earlier_ones(session):
    lesson = find_lesson("receptive-fields")
    (first,) = carried_out(session, lesson).runs["tiny-plain"]
    outcome = carried_out(session, lesson, adding=True)
    runs = [session.workspace.runs.get(one) for one in outcome.runs["tiny-plain"]]
    assert runs[0].id == first and runs[0].seed != runs[1].seed
    assert find(lesson.prediction, outcome).bounds


def test_the_kernel_and_the_image_decide_the_verdict():
    across = ((-1, 0, 1),) * 3
    bars = np.zeros((60, 60), np.uint8)
    bars[20:40, 20:40] = 200
    own = run_lesson("convolution", predict=3, kernel=across, image=Image.fromarray(bars))
    assert (own.verdict, own.shipped) == ("held", False)
    assert "Sum: 600" in own.outcome.figures["worked-sum"].grids
    turned = np.transpose(across).tolist()
    assert run_lesson("convolution", predict=3, kernel=turned).verdict == "failed"
    assert open_lesson("convolution", predict=1).verdict == "held"
    with pytest.raises(InputError, match="does not fit"):
        run_lesson("convolution", image=Image.new("L", (2, 40)))


def test_influence_fills_exactly_the_receptive_field(workspace):
    images = workspace.data.load("fashion-mini").splits["val"].images[:16]
    found = influence(find_model(workspace, "tiny-plain@fashion-mini"), images)
    assert [np.count_nonzero(found[name]) for name in ("stem", "block2", "block4")] == [9, 81, 441]
    assert busiest(np.ones((10, 10)), 0.5) == 50


def test_groups_hear_only_themselves_until_they_are_shuffled(workspace):
    def heard(blueprint):
        model = Model.untrained(blueprint)
        batch = torch.randn(4, *blueprint.shape, generator=torch.Generator().manual_seed(0))
        return int((reach(model, batch, survey_of(model).layers[-1]) > 0).sum(1).max())

    arms = blueprints_of(workspace, find_lesson("groups").experiment)
    assert heard(arms["groups"]) == 1 and heard(arms["groups and shuffle"]) > 8


def test_the_gates_are_those_that_the_network_uses(workspace):
    split = workspace.data.load("shapes").splits["val"].take(slice(6))
    model = Model.untrained(Blueprint.of(Architecture.from_data({"layers": ["se", "classifier"]})))
    (gates,) = gating(model, split).by_class.values()
    batch, unit = model.preprocessing.batch(split.images), next(model.module.children())
    assert torch.allclose(batch * gates[..., None, None], unit(batch), atol=1e-5)
    with pytest.raises(InputError, match="no SE gate"):
        gating(Model.untrained(Blueprint.of(gallery.load("tiny-plain"))), split)


def test_a_mark_gives_the_class_away_and_its_data_is_kept_once(session):
    store = session.workspace.data
    clean = store.load("shapes").splits["val"]
    split = marked(clean)
    assert ((split.images != clean.images).any(3).sum((1, 2)) <= SIDE**2).all()
    left, top = split.boxes[:, :2].astype(int).T + SIDE // 2
    colours = split.images[np.arange(len(split)), top, left]
    assert (
        len(np.unique(np.c_[colours, split.labels], axis=0)) == len(np.unique(colours, axis=0)) == 6
    )
    assert keep_marked(store, "shapes") == keep_marked(store, "shapes") == "shapes-marked"
    with pytest.raises(InputError, match="cannot be marked"):
        keep_marked(store, "fashion-mini")
