"""The names on a chart, measured as Matplotlib draws them. Chromium checks Plotly's."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path
from matplotlib.text import Text

from convscope.studies.costs import COSTS
from convscope.studies.figures import trade_off_axes
from convscope.studies.labels import Point, place_labels
from tests.studies.crowds import CROWDS, assert_legible, crowd


@pytest.mark.parametrize("kind", CROWDS)
@pytest.mark.parametrize("seed", range(2))
def test_each_name_in_the_figure_is_legible_and_its_own_points(kind, seed):
    entries = crowd(kind, seed)
    axes = trade_off_axes(entries, COSTS["macs"])
    FigureCanvasAgg(axes.figure).draw()
    points = {e.name: axes.transData.transform((e.run.macs, e.mean)) for e in entries}
    boxes = {t.get_text(): Text.get_window_extent(t) for t in axes.texts if t.get_text()}
    pixels = axes.figure.dpi / 72
    starts = [(axes.transData.transform(t.xy), t.xyann) for t in axes.texts if t.arrow_patch]
    leaders = [(start, start + pixels * np.array(offset)) for start, offset in starts]
    assert len(boxes) >= min(len(entries), 10)
    assert_legible(points, {name: box.extents for name, box in boxes.items()}, leaders)
    for box in boxes.values():
        assert axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max)
        assert not any(Path(leader).intersects_bbox(box.padded(-3), False) for leader in leaders)
    assert not any(one.overlaps(other) for one, other in combinations(boxes.values(), 2))


def test_a_lone_point_needs_no_leader_and_twins_are_led_apart():
    points = [Point("lone", 0.1, 0.1), Point("upper", 0.5, 0.505), Point("lower", 0.5, 0.5)]
    lone, upper, lower = place_labels(points, [(600, 300)], 12).values()
    assert not lone.leader and upper.leader and lower.leader
    assert round(upper.dy) >= 0 >= round(lower.dy)


def test_a_family_on_one_spot_in_a_corner_is_named():
    family = [Point(f"a network, compressed in way {n}", 0.88, 0.9) for n in range(4)]
    lines = [((0.88, 0.9), (0.1, 0.1))]
    assert len(place_labels(family, [(420, 230)], 7.5, lines)) == 4


def test_a_name_is_cut_before_it_is_left_out_and_keeps_its_end():
    (label,) = place_labels([Point("a" * 80 + " INT8", 0.5, 0.5)], [(260, 300)], 12).values()
    assert label.text.endswith("a INT8") and "…" in label.text
    assert place_labels([Point("W" * 80, 0.5, 0.5)], [(100, 100)], 12) == {}
