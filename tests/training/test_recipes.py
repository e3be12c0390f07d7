"""A run's recipe holds the values that it really uses."""

import pytest

from convscope.api.requests import ExtendRequest, TrainRequest
from convscope.recipe import Recipe, make_recipe
from convscope.training.factory import make_training
from convscope.workspace.lookup import recipe_used
from tests.data.pictures import class_files, write_zip
from tests.release.conftest import VALUES


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    files = class_files({"red": 50, "green": 50, "blue": 50}, (32, 32))
    return write_zip(tmp_path_factory.mktemp("photos") / "discs.zip", files)


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        ("tiny-plain", {}, {"batch": 10, "zoom": 0.3, "flip": True, "rate": 0.16, "momentum": 0.7}),
        ("tiny-plain", {"zoom": 0, "batch": 64}, {"batch": 64, "zoom": 0, "colour": 0.2}),
        ("tiny-plain", {"optimiser": "sgd"}, {"rate": 0.1, "momentum": 0.9}),
        ("tiny-plain", {"transfer": "fine-tune"}, {"optimiser": "adamw", "rate": 0.0015}),
        ("tiny-plain", {"transfer": "fine-tune", "rate": 0.01}, {"rate": 0.01}),
        ("tiny-plain", {"transfer": "frozen", "zoom": 0.5}, {"zoom": 0, "rate": 0.003}),
        ("tiny-pdnet", {}, {"batch": 20, "mosaic": 0.5, "zoom": 0.3}),
        ("tiny-pdnet", {"mosaic": 0}, {"mosaic": 0}),
    ],
    ids=str,
)
def test_the_plan_holds_what_the_loop_uses(workspace, photos, model, options, expected):
    data = "shapes-boxes" if model == "tiny-pdnet" else photos
    recipe = make_recipe(precision="float32", **options)
    (planned,) = TrainRequest([model], data, recipe).plan(workspace)
    shown = planned.run.recipe
    assert {key: getattr(shown, key) for key in expected} == expected
    stored = Recipe.model_validate_json(shown.model_dump_json())
    loaded = workspace.data.load(planned.run.data_reference)
    network = planned.blueprint.build(training=True)
    fresh = not planned.run.earlier
    training = make_training(network, planned.blueprint, loaded, stored, 0, fresh=fresh)
    groups = (group for one in training.learn.optimisers.all for group in one.param_groups)
    assert (training.batches.size, max(g["peak"] for g in groups)) == (shown.batch, shown.rate)
    assert dict(training.batches.augmentation).items() <= dict(shown).items()


def test_resolving_adds_no_departure_and_is_undone_for_other_data():
    few = make_recipe(cutout=0.1).resolved(100, flips=True)
    assert (few.batch, few.departures) == (10, {"cutout": 0.1})
    many = make_recipe(few).resolved(50_000, flips=False)
    assert (many.batch, many.flip) == (240, False)


def test_a_run_of_an_earlier_release_shows_and_passes_on_what_it_used(released):
    run = released.runs.get(VALUES["ids"]["finished"])
    used = recipe_used(released, run)
    assert used.batch < run.recipe.batch and (used.rate, run.recipe.rate) == (0.16, None)
    ((child, _),) = ExtendRequest(run, 1).plan(released)
    assert (child.recipe.batch, child.recipe.rate) == (used.batch, 0.048)
    assert child.recipe.departures == run.recipe.departures
