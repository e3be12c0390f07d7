import json

import numpy as np
import pytest
import torch
from PIL import Image

import convscope
from convscope import cli
from convscope.data.augmentation.batch import Augmentation
from convscope.data.augmentation.operations import apply_policy
from convscope.data.augmentation.policy import (
    OPERATION_NAMES,
    WITHOUT_MAGNITUDE,
    Change,
    Policy,
    read_policy,
    shipped_policies,
)
from convscope.errors import InputError
from convscope.recipe import Recipe, make_recipe
from convscope.search.augmentation.record import example
from convscope.workspace.policies import with_free_name, with_whole_policy
from tests.data.pictures import picture

PIXELS = np.stack([picture(seed, size=(32, 24)) for seed in range(8)])
IMAGES = torch.tensor(PIXELS).permute(0, 3, 1, 2) // 2 + 40
NEVER = Change(operation="invert", probability=0, magnitude=0)


def only(operation, magnitude=9, probability=1, name="mine"):
    change = Change(operation=operation, probability=probability, magnitude=magnitude)
    return Policy(name=name, sub_policies=((change, NEVER),))


def applied(policy, images=IMAGES):
    return apply_policy(policy.sub_policies, images, np.random.default_rng(0))


def distance(images):
    return (images.float() - IMAGES).abs().mean()


@pytest.mark.parametrize("operation", OPERATION_NAMES)
def test_an_operation_grows_with_its_magnitude_and_takes_grey_images(operation):
    none, some, most = (distance(applied(only(operation, level))) for level in (0, 4, 9))
    if operation in WITHOUT_MAGNITUDE:
        assert none == most > 0
    else:
        assert none == 0 < some < most
    for odd in (IMAGES[:, :1], IMAGES[:1, :, :2, :1]):
        changed = applied(only(operation), odd)
        assert (changed.shape, changed.dtype) == (odd.shape, torch.uint8)


def test_an_image_gets_one_sub_policy_whose_changes_come_in_turn_and_by_chance():
    invert, posterise = (only(name).sub_policies[0][0] for name in ("invert", "posterise"))
    sometimes = invert.model_copy(update={"probability": 0.2})
    policy = Policy(name="two", sub_policies=((invert, posterise), (sometimes, NEVER)))
    values = applied(policy, torch.ones(4000, 1, 1, 1, dtype=torch.uint8))
    shares = {value: (values == value).float().mean().item() for value in (240, 254, 1)}
    assert shares == pytest.approx({240: 0.5, 254: 0.1, 1: 0.4}, abs=0.03)


def test_a_recipe_holds_the_policy_itself(workspace):
    convscope.save_policy(only("invert"))
    recipe = make_recipe(**with_whole_policy(workspace, {"policy": "mine"}))
    convscope.delete_policy("mine")
    stored = Recipe.model_validate_json(recipe.model_dump_json())
    assert Augmentation(policy=stored.policy).pixels(IMAGES).equal(255 - IMAGES)
    label = str(stored.departures["policy"])
    assert len(label) < 12 and label != str(only("rotate"))
    with pytest.raises(InputError, match=r"no policy `autoagment`\. Did you mean `autoaugment`"):
        make_recipe(policy="autoagment")


def test_the_policy_that_ships_is_the_example_searchs():
    assert example().done == example().total
    assert shipped_policies() == {"cifar10-ppo": example().policy()}
    assert len(make_recipe(policy="cifar10-ppo").policy.sub_policies) == 25


def test_saving_never_replaces_another_policy(workspace):
    convscope.save_policy(only("invert"))
    for name in ("mine", "none", "cifar10-ppo"):
        with pytest.raises(InputError, match="Another policy is called"):
            convscope.save_policy(only("rotate"), name)
    assert convscope.load_policy("mine") == only("invert")
    assert with_free_name(workspace, only("rotate")).name == "mine-2"
    assert with_free_name(workspace, only("invert")).name == "mine"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (b'"format": 1', b'"format": 2', "reads format 1, not `2`"),
        (b'"rotate"', b'"spin"', "Sub-policy 1: `operation` is not valid"),
        (b'"magnitude": 9', b'"magnitude": 10', "Sub-policy 1: `magnitude` is not valid"),
        (b'"probability": 1.0', b'"probability": NaN', "`probability` is not valid"),
        (b'"mine"', b'"\\u001b[2J"', "printable characters"),
        (b'"about": "",', b'"about": ""', "Line 5 is not valid JSON"),
        (b"sub_policies", b"layers", "no list of `sub_policies`"),
        (b"{", b"[" * 10_000, "JSON"),
        (b"{", b" " * 10**5, "past the limit of 100 kB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_the_reason(old, new, reason):
    with pytest.raises(InputError, match=f"`p.json` cannot be read as a policy.*{reason}"):
        read_policy(only("rotate").file().replace(old, new, 1), "p.json")


def test_a_policy_goes_through_a_file_on_the_command_line(tmp_path, capsys):
    file, sheet = str(tmp_path / "policy.json"), str(tmp_path / "sheet.png")
    assert cli.run(["policy", "show", "cifar10-ppo", "--out", file]) == 0
    assert cli.run(["policy", "save", file, "copy"]) == 0
    assert cli.run(["policy", "show", "copy", "--out", sheet]) == 0
    assert Image.open(sheet).size == (10 * 100 - 4, 26 * 100 - 4)
    capsys.readouterr()
    assert cli.run(["policy", "list", "--json"]) == 0
    shipped, copy = json.loads(capsys.readouterr().out)["policies"]
    assert copy == shipped | {"name": "copy"}
    for arguments, reason in (
        (["delete", "cifar10-ppo"], "ships with Convscope"),
        (["show", "cpy"], "Did you mean `copy`"),
        (["show", "tiny-plain@cifar10"], "is not a search for a policy"),
    ):
        assert cli.run(["policy", *arguments]) == 2
        assert reason in capsys.readouterr().err
