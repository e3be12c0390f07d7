import pytest

from convscope.analysis.latency import Timing
from convscope.errors import InputError
from convscope.jobs.timing import Latency
from convscope.studies.budget import best_within, read_limit, round_limit
from convscope.studies.comparison import Entry
from convscope.workspace.runs import shipped_runs


def entry(name, macs, params, *scores, test=0.5, ms=None, fingerprint="same"):
    fields = {"macs": macs, "params": params, "test_accuracy": test, "fingerprint": fingerprint}
    runs = tuple(
        shipped_runs()["tiny-plain@cifar10"].model_copy(update=fields | {"val_accuracy": score})
        for score in scores
    )
    timing = Timing(median_ms=ms, low_ms=ms, high_ms=ms) if ms else None
    latency = Latency(pytorch=timing, onnx=timing, layers_ms={}) if ms else None
    return Entry(name, "", runs, latency)


ENTRIES = [
    entry("lucky on the test split", 100, 900, 0.6, test=0.99, ms=2),
    entry("dearer twin", 250, 500, 0.75, ms=3),
    entry("middle", 200, 500, 0.625, 0.875),
    entry("large", 900, 100, 0.9, ms=1),
]


@pytest.mark.parametrize(
    ("limits", "name"),
    [
        ({"macs": 100}, "lucky on the test split"),
        ({"macs": 899}, "middle"),
        ({"params": 500}, "large"),
        ({"macs": 899, "onnx": 5}, "dearer twin"),
    ],
)
def test_the_best_mean_validation_score_within_every_limit_wins(limits, name):
    assert best_within(ENTRIES, limits).entry.name == name


def test_the_run_is_the_best_seed():
    assert best_within(ENTRIES, {"macs": 200}).run.val_accuracy == 0.875


@pytest.mark.parametrize(
    ("entries", "limits", "reason"),
    [
        (ENTRIES, {"macs": 99}, "The cheapest, `lucky on the test split`, needs 100"),
        (ENTRIES, {"onnx": 0.5}, "The cheapest, `large`, needs 1 ms"),
        (ENTRIES, {"macs": 100, "params": 100}, "at once"),
        (ENTRIES, {}, "Give a budget"),
        (ENTRIES[2:3], {"onnx": 5}, "has been timed in ONNX Runtime"),
        ([*ENTRIES, entry("odd", 1, 1, 1, fingerprint="odd")], {"macs": 5}, "one task and data"),
    ],
)  # fmt: skip
def test_an_impossible_budget_is_refused_with_the_reason(entries, limits, reason):
    with pytest.raises(InputError, match=reason):
        best_within(entries, limits)


def test_limits_are_read_as_people_write_them():
    for given in ("4.1M", "4100 k", "4,100,000", "4.1e6", 4_100_000, 4.1e6):
        assert read_limit("macs", given) == 4_100_000
    assert read_limit("onnx", "0.4 ms") == 0.4
    for key, given in (("macs", "-1"), ("macs", "1,5M"), ("macs", "nan"), ("onnx", "2k")):
        with pytest.raises(InputError, match="A budget must be"):
            read_limit(key, given)
    for key, cost in (("macs", 4_012_345), ("params", 7), ("onnx", 0.0312)):
        assert cost <= read_limit(key, round_limit(key, cost)) <= 1.1 * cost
