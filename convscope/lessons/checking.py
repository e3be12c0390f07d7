"""Sets a prediction against a result. No lesson holds an answer: the figures decide."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import product
from typing import Literal

from convscope.lessons.lesson import Prediction
from convscope.lessons.outcome import Measure, Outcome
from convscope.studies.statistics import difference

Verdict = Literal["held", "failed", "open"]
HEADLINES: dict[Verdict, str] = {
    "held": "Your prediction held.",
    "failed": "It came out otherwise.",
    "open": "Too close to call.",
}
SMALLEST_FACTOR = 1e-3  # so that a ratio of two zeros is 1


@dataclass(frozen=True)
class Finding:
    value: float
    bounds: tuple[float, float] | None  # the 95 % interval, where repeats give one
    unit: str
    possible: range  # the choices that the interval leaves standing
    text: str

    def verdict(self, choice: int) -> Verdict:
        if choice not in self.possible:
            return "failed"
        return "held" if len(self.possible) == 1 else "open"


def find(prediction: Prediction, outcome: Outcome) -> Finding:
    measure = outcome.measure(prediction.measure)
    value, bounds = _quantity(prediction, measure)
    unit = measure.unit
    if prediction.over:
        unit = "times"
    elif prediction.minus or prediction.spread:
        unit = _gap_unit(measure)
    first, last = (bisect_right(prediction.limits, end) for end in bounds or (value, value))
    signed = bool(prediction.minus)
    text = f"{prediction.quantity} is {_number(value, signed)} {unit}".rstrip() + "."
    repeats = len(measure.entry(prediction.of))
    repeat = measure.repeat
    if bounds:
        low, high = (_number(end, signed) for end in bounds)
        images = f" and {measure.images:,} images" if measure.images and not prediction.over else ""
        text += f" From {repeats} {repeat}s{images}, its 95 % interval runs from {low} to {high}."
    elif repeat and repeats == 1:
        text += f" That is one {repeat}, which cannot show how much of it is chance."
        first, last = 0, len(prediction.limits)
    elif repeat:
        text += f" Another {repeats} {repeat}s would give another figure."
    return Finding(value, bounds, unit, range(first, last + 1), text)


def answer_text(prediction: Prediction, finding: Finding) -> str:
    """Says which choices the result bears out."""
    texts = [f"“{prediction.choices[index].text}”" for index in finding.possible]
    if len(texts) == 1:
        return f"That bears out {texts[0]}."
    if len(texts) == len(prediction.choices):
        return "That rules out no choice. More repeats may settle it."
    return f"That leaves room for {' and for '.join(texts)}. More repeats may settle it."


def gap_text(measure: Measure, first: str, second: str) -> str:
    """Words what the seeds say of a difference, and what single runs would have said."""
    ones, others = measure.entry(first), measure.entry(second)
    gap, margin = measure.gap(first, second)
    text = f"“{first}” minus “{second}” is {_number(gap, True)} {_gap_unit(measure)}"
    if margin is None:
        return f"{text}."
    low, high = (_number(end, True) for end in (gap - margin, gap + margin))
    real = "includes zero: within noise" if abs(gap) <= margin else "excludes zero: more than noise"
    wins = sum(one > other for one, other in product(ones, others))
    return (
        f"{text}. The 95 % interval, from {low} to {high}, {real}. Of the "
        f"{len(ones) * len(others)} ways to pick one run of each, “{first}” is higher in {wins}."
    )


def _quantity(prediction: Prediction, measure: Measure) -> tuple[float, tuple[float, float] | None]:
    values = measure.entry(prediction.of)
    if prediction.spread:
        return max(values) - min(values), None
    if prediction.over:  # a ratio's interval is that of the logarithms' difference
        gap, margin = difference(_logarithms(values), _logarithms(measure.entry(prediction.over)))
        bounds = None if margin is None else (math.exp(gap - margin), math.exp(gap + margin))
        return math.exp(gap), bounds
    rival = prediction.minus
    mean, margin = measure.gap(prediction.of, rival) if rival else measure.mean(prediction.of)
    return mean, None if margin is None else (mean - margin, mean + margin)


def _logarithms(values: tuple[float, ...]) -> list[float]:
    return [math.log(max(value, SMALLEST_FACTOR)) for value in values]


def _gap_unit(measure: Measure) -> str:
    return "points" if measure.unit == "%" else measure.unit


def _number(value: float, signed: bool) -> str:
    decimals = 1 if abs(value) >= 3 else 2
    return f"{value:{'+' * signed}.{decimals}f}".replace("-", "−")
