import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from convscope.architecture import Architecture, gallery
from convscope.data.store import DataStore
from convscope.errors import InputError
from convscope.model import Blueprint, weights_of
from convscope.recipe import PRESETS, make_recipe
from convscope.tasks.classification.collation import Batch
from convscope.tasks.classification.loss import HeadsLoss, Loss
from convscope.training import progression
from convscope.training.backends import Cpu
from convscope.training.factory import make_training
from convscope.training.gradients import Gradients
from convscope.training.kernels import use_fast_kernels
from convscope.training.muon import orthogonalised
from convscope.training.schedules import SCHEDULES, plateau_factor
from convscope.training.structure import probe

STEM = {"block": "conv", "channels": 8, "stride": 2}
SMALL = Architecture.from_data(
    {"layers": [STEM, {"block": "pdconv", "kernel": 3, "stride": 2}, "classifier"]}
)
DROPPING = SMALL.replace(layers=[*SMALL.layers[:-1], {"block": "classifier", "dropout": 0.2}])


@pytest.fixture(scope="module")
def data(small_data, tmp_path_factory):
    return DataStore(tmp_path_factory.mktemp("store")).load(small_data)


def start(data, source=SMALL, seed=0, threads=1, resume=None, preset="fast", **options):
    blueprint = Blueprint.for_data(source, data.outline)
    recipe = make_recipe(preset, **{"epochs": 1, "precision": "float32", "device": "cpu"} | options)
    torch.manual_seed(seed)
    network = blueprint.build(training=True)
    return make_training(network, blueprint, data, recipe, seed, threads=threads, resume=resume)


def finish(training):
    for _ in training.steps():
        pass
    return training


def same_weights(first, second):
    a, b = weights_of(first.network), weights_of(second.network)
    return all(torch.equal(a[name], b[name]) for name in a)


def test_the_default_recipe_learns_the_shapes(data):
    training = finish(start(data, gallery.load("tiny-plain"), epochs=8, precision="auto"))
    assert training.evaluate(data.splits["test"]).value > 0.8
    assert training.curve[-1].progress == 1 and training.curve[-1].val_accuracy > 0.7


@pytest.mark.parametrize("source", [SMALL, DROPPING], ids=["sharded", "dropout"])
def test_the_seed_fixes_the_result(data, source):
    first = finish(start(data, source, crop=2, mixup=0.2))
    assert same_weights(first, finish(start(data, source, crop=2, mixup=0.2)))
    assert not same_weights(first, finish(start(data, source, seed=1, crop=2, mixup=0.2)))


def test_a_second_core_changes_only_the_time(data):
    assert same_weights(finish(start(data)), finish(start(data, threads=2)))


@pytest.mark.parametrize("optimiser", ["muon", "sgd", "adamw", "rmsprop"])
def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(data, optimiser):
    options = {"optimiser": optimiser, "epochs": 1.5, "cutout": 0.3}
    broken = start(data, DROPPING, **options)
    for _ in broken.steps():
        if broken.progress > 0.6:
            break
    resumed = finish(start(data, DROPPING, resume=broken.checkpoint(), **options))
    assert same_weights(resumed, finish(start(data, DROPPING, **options)))


@pytest.mark.parametrize(
    "options",
    [
        *({"preset": name} for name in ("sgd", "google2net", "pdnet", "poss-cnn", "survey")),
        {"preset": "condensenext-v2"},
        *({"optimiser": name} for name in ("sgd", "adam", "adamw", "rmsprop")),
        {"sam": 0.05},
        {"clipping": 0.05},
        {"cutmix": 1, "policy": "randaugment"},
        {"precision": "bfloat16", "schedule": "cosine", "weight_decay": 0.01},
    ],
    ids=str,
)
def test_every_recipe_and_option_lowers_the_loss(data, options):
    training, sample = start(data, epochs=2, **options), data.splits["train"].sample(300)
    images = training.blueprint.preprocessing.batch(sample.images)

    def loss():
        with torch.no_grad():
            return F.cross_entropy(training.network.train()(images), torch.tensor(sample.labels))

    before = loss()
    finish(training)
    assert loss() < before


@pytest.mark.parametrize("option", ["sam", "clipping", "cutmix", "mixup", "cutout", "weight_decay"])
def test_an_option_changes_the_result(data, option):
    plain, changed = (finish(start(data, epochs=0.2, **{option: value})) for value in (0, 0.05))
    assert not same_weights(plain, changed)


def plain_sgd_step(data, **options):
    """One step of size 1 without momentum, which moves each weight by its gradient."""
    options |= {"optimiser": "sgd", "rate": 1, "momentum": 0, "schedule": "constant", "batch": 20}
    training = start(data, **options)
    before = copy.deepcopy(training.network)
    batch = training.batches.at(0, (32, 32))
    training.learn(batch, 0.5, 1, parallel=False)
    pairs = zip(before.parameters(), training.network.parameters(), strict=True)

    def gradients():
        loss = F.cross_entropy(before(batch.images), batch.labels, label_smoothing=0.1)
        return torch.autograd.grad(loss, list(before.parameters()))

    return before, gradients, [(old - new).detach() for old, new in pairs]


def test_sam_steps_by_the_gradient_at_the_worst_nearby_weights(data):
    network, gradients, moves = plain_sgd_step(data, sam=0.5)
    here = gradients()
    length = nn.utils.get_total_norm(here)
    for parameter, gradient in zip(network.parameters(), here, strict=True):
        parameter.data += 0.5 * gradient / length
    torch.testing.assert_close(moves, list(gradients()), atol=1e-4, rtol=1e-2)
    assert not torch.allclose(moves[0], here[0], atol=1e-4, rtol=1e-2)


def test_clipping_bounds_each_filters_gradient_by_its_weights(data):
    network, gradients, moves = plain_sgd_step(data, clipping=0.001)
    limits = 0.001 * next(network.parameters()).flatten(1).norm(dim=1)
    assert (gradients()[0].flatten(1).norm(dim=1) > limits).all()
    torch.testing.assert_close(moves[0].flatten(1).norm(dim=1), limits, atol=0, rtol=0.01)


def test_cutmix_weighs_the_labels_by_the_pixels_that_it_pastes(data):
    plain, mixed = (start(data, cutmix=alpha).batches.at(1, (32, 32)) for alpha in (0, 1))
    own, other = (mixed.images == images for images in (plain.images, plain.images.roll(1, 0)))
    assert (own | other).all() and torch.equal(mixed.others, plain.labels.roll(1))
    assert 0 < mixed.own < 1
    assert own.all(0).all(0).float().mean() == pytest.approx(mixed.own)


def test_budgets_are_fractions_of_epochs_or_seconds(data):
    half = finish(start(data, epochs=0.5))
    assert half.step == round(half.batches.per_epoch / 2)
    timed = finish(start(data, epochs=10_000, seconds=0.5))
    assert timed.seconds >= 0.5 and timed.step < timed.total_steps


def test_divergence_stops_the_run_and_says_what_to_change(data):
    with pytest.raises(InputError, match=r"diverged.*Lower the learning rate from 100000 to 10000"):
        finish(start(data, gallery.load("lenet5"), preset="sgd", rate=1e5))


def test_auxiliary_heads_learn(data):
    outputs = [
        {"name": "a", "from": "classifier1"},
        {"name": "b", "from": "aux", "training_only": True},
    ]
    aux = {"block": "classifier", "from": "conv1", "id": "aux"}
    training = start(data, SMALL.replace(layers=[*SMALL.layers, aux], outputs=outputs))
    before = training.network.aux.linear.weight.clone()
    assert not torch.equal(before, finish(training).network.aux.linear.weight)


def test_tricks_switch_on_by_structure():
    lenet, plain = (Blueprint.of(gallery.load(name)) for name in ("lenet5", "tiny-plain"))
    assert progression.plan(lenet.build(), lenet).sides(0) == (32, 32)
    assert progression.plan(plain.build(), plain).sides(0) == (16, 16)
    assert not probe(lenet.build(), torch.zeros(2, *lenet.shape)).normalised
    assert len(probe(plain.build(), torch.zeros(2, *plain.shape)).normalised) == 6


@pytest.mark.parametrize("name", ["tiny-inception", "tiny-shuffle", "tiny-se"])
def test_fast_kernels_and_shards_give_the_plain_gradients(name):
    torch.manual_seed(0)
    plain = Blueprint.of(gallery.load(name)).build().to(memory_format=torch.channels_last).eval()
    use_fast_kernels(fast := copy.deepcopy(plain))
    images, labels = torch.randn(30, 3, 16, 16), torch.randint(10, (30,))
    F.cross_entropy(plain(images), labels).backward()
    gradients = Gradients(fast, HeadsLoss(Loss(labels.numpy(), 10, 0, False)), Cpu(), shards=2)
    gradients.compute(Batch(images, labels, labels), parallel=True)
    gradients.close()
    for ours, theirs in zip(fast.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-5, rtol=1e-3)


def test_the_folded_norm_agrees_with_the_plain_one_even_on_striped_maps():
    torch.manual_seed(0)
    plain, folded = nn.BatchNorm2d(4), nn.Sequential(nn.BatchNorm2d(4))
    use_fast_kernels(folded)
    maps = torch.randn(120, 4, 16, 16) + torch.arange(16) % 4
    torch.testing.assert_close(folded(maps), plain(maps), atol=0.2, rtol=0)
    torch.testing.assert_close(folded[0].running_var, plain.running_var, atol=1e-3, rtol=0)


def test_the_folded_norm_has_the_gradients_of_a_norm_over_each_share_of_the_pixels():
    folded = nn.Sequential(nn.BatchNorm2d(4)).double().train()
    use_fast_kernels(folded)
    weight, bias = (nn.init.normal_(parameter) for parameter in folded.parameters())
    maps = torch.randn(30, 4, 8, 8, dtype=torch.double, requires_grad=True)
    upstream = torch.randn_like(maps)
    shares = maps.permute(0, 2, 3, 1).reshape(-1, 15, 4)
    normalised = (shares - shares.mean(0)) / (shares.var(0, correction=0) + 1e-5).sqrt()
    expected = (normalised * weight + bias).view(30, 8, 8, 4).permute(0, 3, 1, 2)
    found = folded(maps)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(one, (maps, weight, bias), upstream) for one in (found, expected))
    )


@pytest.mark.parametrize("shape", [(2, 16, 72), (2, 64, 9)])
def test_muons_update_is_nearly_orthogonal(shape):
    torch.manual_seed(0)
    skewed = torch.randn(shape) * torch.linspace(0.3, 3, shape[1])[:, None]
    values = torch.linalg.svdvals(orthogonalised(skewed))
    assert values.min() > 0.6 and values.max() < 1.25


def test_the_focal_loss_favours_rare_classes_and_hard_images():
    loss = Loss(np.array([0] * 90 + [1] * 10), 2, 0, True)
    rare, common = (torch.tensor([label]) for label in (1, 0))
    even = torch.zeros(1, 2)
    ratio = loss(even, Batch(even, rare, rare)) / loss(even, Batch(even, common, common))
    assert ratio == pytest.approx(9, rel=0.01)
    assert loss(even, Batch(even, rare, rare)) == pytest.approx(1.8 * 0.25 * np.log(2), rel=0.01)


def test_schedules():
    assert [SCHEDULES["step"](p) for p in (0.1, 0.6, 0.9)] == pytest.approx([1, 0.1, 0.01])
    assert [SCHEDULES[name](1) for name in ("linear", "cosine", "one-cycle")] == pytest.approx(
        [0] * 3
    )
    assert plateau_factor([(epoch, 1.0) for epoch in range(22)]) == 0.25
    assert plateau_factor([(epoch, 1 / (epoch + 1)) for epoch in range(22)]) == 1


def test_recipes_refuse_what_they_do_not_know():
    assert PRESETS["google2net"][1].batch == 64
    for preset, options, expected in [
        ("fsat", {}, "Did you mean `fast`"),
        ("fast", {"smothing": 0}, "Did you mean `smoothing`"),
        ("fast", {"epochs": 0}, "`epochs` is not valid"),
        ("fast", {"epochs": float("nan")}, "`epochs` is not valid"),
    ]:
        with pytest.raises(InputError, match=expected):
            make_recipe(preset, **options)


@pytest.mark.parametrize(("channels", "side"), [(3, 32), (4, 15), (12, 16)])
def test_a_narrow_strided_projection_gets_the_right_gradients(channels, side):
    conv, images = torch.nn.Conv2d(channels, 8, 1, 2), torch.randn(32, channels, side, side)
    (expected,) = torch.autograd.grad(conv(images).square().mean(), conv.weight)
    use_fast_kernels(conv.to(memory_format=torch.channels_last))
    result = conv(images.contiguous(memory_format=torch.channels_last))
    (found,) = torch.autograd.grad(result.square().mean(), conv.weight)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)
