"""The first lesson's check says what its chart shows, and judges a prediction once."""

import pytest

import convscope
from components.learn.kernel import PRESETS

ASKED = ("level edges", "upright edges")


@pytest.mark.parametrize(
    ("preset", "choice"), [("Box", 2), ("Copy", 2), ("Left to right", 3), ("Top to bottom", 1)]
)
def test_the_question_is_about_the_bars_that_decide_it(workspace, preset, choice):
    sitting = convscope.run_lesson(
        "convolution", predict=choice, kernel=PRESETS[preset], workspace=workspace
    )
    level, upright = (sitting.outcome.measure("response").entry(name)[0] for name in ASKED)
    assert sitting.verdict == "held" and sitting.finding.value == pytest.approx(upright / level)
    # For Box the highest bar is that of flat areas, so the question must not ask for the highest.
    assert "which kind of edge" in sitting.lesson.prediction.ask


def test_a_checked_prediction_is_not_judged_again_for_another_kernel(workspace):
    assert convscope.open_lesson("convolution", predict=3, workspace=workspace).verdict == "held"
    again = convscope.run_lesson("convolution", kernel=PRESETS["Box"], workspace=workspace)
    assert again.finding and again.choice is again.verdict is None
