from dataclasses import replace

import pytest

from convscope.studies.statistics import Sample, fewest_images, score_difference, score_interval
from tests.studies.simulation import MODELS, verdict_rates


@pytest.mark.parametrize(("images", "studies"), [(30, 1000), (300, 1000), (5000, 400)])
def test_equal_networks_get_a_verdict_at_most_about_one_time_in_twenty(images, studies):
    rates = [verdict_rates(model, images, studies) for model in MODELS.values()]
    paired, unpaired, by_seeds_alone = zip(*rates, strict=True)
    limit = 0.05 + 2 * (0.05 * 0.95 / studies) ** 0.5  # the simulation has an error of its own
    assert max(paired) < limit and max(unpaired) < limit
    assert sum(paired) / len(paired) < 0.05
    assert max(by_seeds_alone) > 0.5


@pytest.mark.parametrize(("images", "gain"), [(30, 0.3), (300, 0.1), (5000, 0.04)])
@pytest.mark.parametrize("model", ["Different families", "Detectors"])
def test_real_differences_are_found(model, images, gain):
    paired, unpaired, _ = verdict_rates(replace(MODELS[model], score=0.65), images, 60, gain)
    assert paired > 0.7 and unpaired > 0.55


@pytest.mark.parametrize("with_hits", [True, False])
def test_one_image_in_twenty_decides_nothing(with_hits):
    first, second = (
        Sample([5 * right] * 3, 20, [("1" * right).ljust(20, "0")] * 3 * with_hits)
        for right in (19, 18)
    )
    gap, margin = score_difference(first, second)
    assert gap == 5 and margin > 15


def test_damaged_hits_are_left_out():
    plain = Sample([50, 75], 4)
    for hits in (["1100", "111"], ["1100", "11é0"], ["1100"], ["", ""]):
        damaged = replace(plain, hits=hits)
        assert score_difference(damaged, damaged) == score_difference(plain, plain)


def test_a_perfect_score_on_few_images_is_not_certain():
    assert score_interval(Sample([100, 100, 100], 20))[1] > 10


def test_the_number_of_images_is_never_overestimated():
    assert fewest_images([95, 90, 90]) == 20
    assert fewest_images([100 * right / 300 for right in (200, 206, 230)]) == 50
