"""Each figure on maps whose answer is known."""

import copy
import json
from dataclasses import asdict

import numpy as np
import pytest
import torch
from scipy.linalg import hadamard

from convscope.errors import InputError
from convscope.explain.features import cka
from convscope.explain.features.channels import FeatureMaps, first_filters, mean_activations
from convscope.explain.features.history import MOMENTS, RedundancyHistory
from convscope.explain.features.redundancy import Correlations, correlations_of
from convscope.explain.features.replacement import most_redundant, replacement_test, substitution
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.explain.probing.photos import photo_batch
from convscope.model import Model, weights_of

A, B, C, D = torch.tensor(hadamard(64)[1:5]).float().view(4, 8, 8)  # no two are correlated
FLAT = torch.zeros(8, 8)


def maps_of(*channels):
    return FeatureMaps(MapLayer("layer", len(channels), (8, 8)), torch.stack(channels))


@pytest.mark.parametrize(
    ("channels", "twins", "nearest", "rank", "dead"),
    [
        ((A, B, C, D), 0, 0, 4, 0),
        ((A, 3 * A + 7, -A, A / 100), 1, 1, 1, 0),
        ((A, A, B, B), 1, 1, 2, 0),
        ((A, A, B, C), 0.5, 0.5, 2**1.5, 0),
        ((A, 0.6 * A + 0.8 * B), 0, 0.6, 1 / (0.8**0.8 * 0.2**0.2), 0),
        ((A, B, FLAT, FLAT, FLAT + 0.3), 0, 0, 2, 3),
        ((A, A, FLAT, FLAT), 0.5, 1, 1, 2),
        ((FLAT, FLAT), 0, 0, 0, 2),
        ((A + 1000, B + 1000), 0, 0, 2, 0),
        ((A,), 0, 0, 1, 0),
        ((A, A, FLAT / 0), 2 / 3, 1, 1, 1),
    ],
)
def test_known_answers(channels, twins, nearest, rank, dead):
    found = maps_of(*channels).correlations.figures()
    assert (found.twin_share, found.dead_channels) == (twins, dead)
    assert found.nearest_correlation == pytest.approx(nearest, abs=1e-4)
    assert found.effective_rank == pytest.approx(rank, abs=1e-3)


def test_the_threshold_decides_who_is_a_twin():
    correlations = maps_of(A, 0.6 * A + 0.8 * B, C, 0.1 * C).correlations
    assert [correlations.figures(at).twin_share for at in (0.59, 0.61, 1)] == [1, 0.5, 0.5]
    with pytest.raises(InputError, match="threshold"):
        correlations.figures(90)


def test_batches_add_up_to_the_whole():
    random = torch.Generator().manual_seed(0)
    maps = torch.randn(30, 5, 4, 4, generator=random) + torch.arange(30.0).view(-1, 1, 1, 1) / 9
    correlations = Correlations(MapLayer("layer", 5, (4, 4)))
    for part in maps.split([1, 20, 9]):
        correlations.add(part)
    torch.testing.assert_close(correlations.matrix, maps.transpose(0, 1).flatten(1).corrcoef())


def test_nothing_that_is_kept_grows_with_the_images(model_of, shapes_data):
    def kept(count):
        found = correlations_of(model_of("tiny-plain"), shapes_data.splits["val"].images[:count])
        assert found[0].count == count * 32 * 32
        return [[np.size(value) for value in map(np.asarray, vars(one).values())] for one in found]

    assert kept(2) == kept(200)


def test_twins_are_grouped_and_dead_channels_set_aside():
    maps = maps_of(A, B, FLAT, -A, C, 2 * B, A + 0.1 * D, FLAT)
    groups = maps.groups(0.9)
    assert [sorted(group) for group in groups.twins] == [[0, 3, 6], [1, 5]]
    assert (groups.single, groups.dead) == ([4], [2, 7])
    assert abs(maps.order.index(1) - maps.order.index(5)) == 1
    assert maps.nearest(0, 2) == [(3, pytest.approx(-1)), (6, pytest.approx(1.01**-0.5))]


def test_the_brightest_image_excites_a_brightness_channel_most(made_of):
    model = made_of({"block": "conv", "channels": 2}, "classifier")
    next(model.module.parameters()).fill_(1)
    images = np.stack([np.full((16, 16, 3), level, np.uint8) for level in (150, 250, 200)])
    means = mean_activations(model, survey_of(model).layers[0], images)
    assert means[:, 0].argsort().tolist() == [0, 2, 1]
    assert first_filters(model).shape == (2, 3, 3, 3) and (first_filters(model) == 255).all()


def test_cka_ignores_rotation_and_scale_and_is_zero_for_noise():
    random = torch.Generator().manual_seed(0)
    features, noise = torch.randn(2, 256, 40, generator=random)
    turned = 5 * features @ torch.linalg.qr(torch.randn(40, 40, generator=random)).Q + 3
    kernels = torch.stack([
        torch.cat([cka.centred_kernel(batch) for batch in one.split(16)])
        for one in (features, turned, noise)
    ])  # fmt: skip
    assert cka.alignment(kernels[:1], kernels)[0].tolist() == pytest.approx([1, 1, 0], abs=0.05)


def test_a_network_is_aligned_with_itself_layer_by_layer(model_of, shapes_data):
    model, images = model_of("tiny-plain"), shapes_data.splits["val"].images
    found = cka.cka(model, model, images[:40])
    np.testing.assert_allclose(found.diagonal(), 1)
    assert found[0, -1] < found[0, 1] < 1


def test_cka_on_five_photos_is_in_range_and_near_what_other_crops_give(model_of, monkeypatch):
    first, second = model_of("tiny-plain@fashion-mini"), model_of("tiny-pdconv@fashion-mini")
    found = cka.cka(first, second, photo_batch())
    assert 0 < found.min() < found.max() <= 1
    monkeypatch.setattr(cka, "FEWEST_IMAGES", 128)
    assert found == pytest.approx(cka.cka(first, second, photo_batch()), abs=0.15)


def test_cka_on_a_sample_of_each_layer_is_that_of_the_whole(made_of, monkeypatch):
    convolutions = [{"block": "conv", "channels": 8}] * 3
    model, images = made_of(*convolutions, "classifier", input=(3, 96, 96)), photo_batch()
    whole = cka.cka(model, model, images)
    monkeypatch.setattr(cka, "MOST_VALUES", 3 * 20_000)
    sampled = cka.cka(model, model, images)
    assert sampled == pytest.approx(whole, abs=0.02) and not np.array_equal(sampled, whole)


def test_exact_twins_are_replaced_first_and_exactly():
    maps = maps_of(A, B, FLAT, 4 - 2 * A, 0.8 * B + 0.6 * C, D)
    assert list(most_redundant(maps.correlations))[:2] == [3, 4]
    spoilt = maps.maps[None].index_fill(1, torch.tensor([3]), 99)
    torch.testing.assert_close(substitution(maps.correlations, [3])(spoilt)[0], maps.maps)


def test_planted_twins_cost_nothing_and_random_channels_do(shapes_model, shapes_data):
    """The last block's channels are doubled, and the classifier reads both copies."""
    network = copy.deepcopy(shapes_model.module)
    network.block5.register_forward_hook(lambda _, __, maps: maps[:, :24].repeat(1, 2, 1, 1))
    linear = network.head.linear
    linear.weight = torch.nn.Parameter(linear.weight[:, :24].repeat(1, 2) * 2)
    network.block5 = torch.nn.Sequential(network.block5)
    model = Model(shapes_model.blueprint, network)
    intact, half = replacement_test(model, shapes_data, "block5", shares=[0.5], scored_images=300)
    assert half.accuracy == intact.accuracy
    assert half.random_accuracies != intact.random_accuracies


def test_replacement_needs_the_networks_own_classes(model_of, shapes_data):
    with pytest.raises(InputError, match="does not know the classes of `shapes`"):
        replacement_test(model_of("tiny-plain"), shapes_data)


def test_history_takes_a_few_moments_and_disturbs_nothing(shapes_model, shapes_data):
    network = copy.deepcopy(shapes_model.module).train()
    weights, generator = weights_of(network), torch.get_rng_state()
    history = RedundancyHistory(shapes_model.blueprint, shapes_data)
    for step in range(51):
        history(step / 50, network)
    moments = json.loads(json.dumps(history.state, allow_nan=False))["moments"]
    assert [moment["progress"] for moment in moments] == list(MOMENTS)
    images = shapes_data.splits["val"].sample(history.state["images"]).images
    expected = asdict(correlations_of(shapes_model, images)[2].figures())
    assert moments[-1]["layers"][2] == pytest.approx(expected, abs=1e-3)
    assert all(module.training for module in network.modules())
    assert torch.equal(generator, torch.get_rng_state())
    torch.testing.assert_close(weights_of(network), weights, rtol=0, atol=0)


def test_history_goes_on_after_a_resume(shapes_model, shapes_data):
    first, second = (RedundancyHistory(shapes_model.blueprint, shapes_data) for _ in range(2))
    first(0.35, shapes_model.module)
    second.state = json.loads(json.dumps(first.state))
    for progress in (0.4, 0.7, 1):
        second(progress, shapes_model.module)
    assert [moment["progress"] for moment in second.state["moments"]] == [0.35, 0.7, 1]


def test_history_never_fails_a_run(made_of, shapes_data):
    model = made_of("classifier")
    history = RedundancyHistory(model.blueprint, shapes_data)
    history(0, model.module)
    assert history.state["moments"] == [] and "no feature map" in history.state["failure"]
