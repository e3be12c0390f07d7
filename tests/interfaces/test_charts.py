import subprocess
import sys

import pytest

from convscope.studies.statistics import score_range

WHILE_PANDAS_LOADS = """
import importlib, numpy, threading
from components.common import charts
loading = threading.Thread(target=importlib.import_module, args=["pandas"])
loading.start()
while loading.is_alive():
    charts.figure().add_scatter(x=[1, 2], y=[3, 4]).to_json()
"""


def test_a_chart_can_be_drawn_while_the_server_is_still_loading_its_libraries():
    subprocess.run([sys.executable, "-c", WHILE_PANDAS_LOADS], check=True)


@pytest.mark.parametrize(
    ("scores", "ends"),
    [([70, 70.001], (68, 72)), ([99.998, 99.999], (96.4, 100.4)), ([20, 60], (15, 65))],
)
def test_a_score_axis_does_not_magnify_a_gap_within_noise(scores, ends):
    assert score_range(scores) == pytest.approx(ends, abs=0.01)
