"""The verdict comes from the figures alone, and respects their noise."""

import pytest
from scipy import stats

from convscope.errors import InputError
from convscope.lessons.checking import answer_text, find, gap_text
from convscope.lessons.lesson import Prediction
from convscope.lessons.outcome import Measure, Outcome


def finding(values, limits=(-2, 2), repeat="seed", **rule):
    choices = [*({"text": f"under {limit}", "below": limit} for limit in limits), {"text": "more"}]
    prediction = Prediction(ask="?", quantity="It", measure="m", of="a", choices=choices, **rule)
    measure = Measure(axis="Accuracy", unit="%", repeat=repeat, values=values)
    return prediction, find(prediction, Outcome(digest="", conditions="", figures={"m": measure}))


@pytest.mark.parametrize(
    ("first", "verdicts"),
    [
        ((70, 70.2, 70.4), ["held", "failed", "failed"]),
        ((80, 80.2, 80.4), ["failed", "held", "failed"]),
        ((90, 90.2, 90.4), ["failed", "failed", "held"]),
        ((82, 82.5, 83), ["failed", "open", "open"]),
        ((70, 90, 110), ["open", "open", "open"]),
        ((90,), ["open", "open", "open"]),
    ],
)
def test_any_choice_can_hold_and_noise_leaves_it_open(first, verdicts):
    _, found = finding({"a": first, "b": (80, 80.1, 80.2)}, minus="b")
    assert [found.verdict(choice) for choice in range(3)] == verdicts


def test_the_interval_of_a_difference_is_welchs():
    a, b = (82, 82.5, 83.4), (80, 80.1, 80.7, 79.9)
    prediction, found = finding({"a": a, "b": b}, minus="b")
    assert found.bounds == pytest.approx(
        stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    )
    assert "“under 2” and for “more”" in answer_text(prediction, found)


def test_ratios_spreads_and_exact_values():
    _, ratio = finding({"a": (4, 4, 4), "b": (1, 1, 1)}, (0.5, 2), over="b")
    assert (ratio.value, ratio.verdict(2)) == (pytest.approx(4), "held")
    _, zeros = finding({"a": (0,), "b": (0,)}, (0.5, 2), repeat=None, over="b")
    assert (zeros.value, zeros.verdict(1)) == (1, "held")
    _, spread = finding({"a": (80, 83, 81)}, (1, 5), spread=True)
    assert (spread.value, spread.unit, spread.verdict(1)) == (3, "points", "held")


def test_a_gap_says_how_often_single_runs_would_disagree():
    measure = Measure(axis="Accuracy", unit="%", values={"a": (1, 3), "b": (0, 2)})
    text = gap_text(measure, "a", "b")
    assert "within noise" in text and "Of the 4 ways" in text and "higher in 3" in text


def test_an_unknown_entry_is_named():
    with pytest.raises(InputError, match="no entry `c`"):
        finding({"a": (1,), "b": (2,)}, minus="c")
