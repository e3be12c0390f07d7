import numpy as np
import pytest
from playwright.sync_api import expect

from convscope.analysis.latency import Timing
from convscope.jobs import timing
from convscope.jobs.timing import Latency
from convscope.training.records import Point
from convscope.workspace import Status, Workspace
from convscope.workspace.run import BLUEPRINT, WEIGHTS, new_id
from tests.driving import visit
from tests.studies.crowds import assert_legible, crowd

MEASURE = """chart => {
  const sides = (node) => {
    const box = node.getBoundingClientRect();
    return [box.left, box.top, box.right, box.bottom];
  };
  const place = (path, share) => {
    const point = path.getPointAtLength(share * path.getTotalLength());
    const { x, y } = point.matrixTransform(path.getScreenCTM());
    return [x, y];
  };
  const all = (selector) => [...chart.querySelectorAll(selector)];
  const names = all(".annotation-text").filter((text) => text.textContent);
  return {
    points: all(".scatterlayer .point").map((point) => [point.__data__.data, sides(point)]),
    boxes: Object.fromEntries(names.map((text) => [text.textContent, sides(text)])),
    leaders: all(".annotation-arrow-g path").map((path) => [place(path, 1), place(path, 0)]),
    legend: sides(chart.querySelector(".legend")),
    plot: sides(chart.querySelector(".nsewdrag")),
  };
}"""


@pytest.fixture
def store(server):
    runs = Workspace(server.home).runs
    yield runs
    for run in runs.all():
        if not run.shipped:
            runs.delete(run.id)


def add(store, runs, owner=None):
    files = {name: store.read("tiny-plain@cifar10", name) for name in (BLUEPRINT, WEIGHTS)}
    store.add([(run, files) for run in runs], owner)


@pytest.mark.parametrize(("kind", "width"), [("ablation", 1366), ("twins", 390)])
def test_each_name_on_the_chart_is_legible_and_its_own_points(browser, server, store, kind, width):
    entries = crowd(kind, 0)
    add(store, [run.model_copy(update={"data": kind}) for entry in entries for run in entry.runs])
    with visit(browser, server.url, width=width) as app:
        app.open("compare").sees(entries[0].name).settle()
        drawn = app.page.locator(".js-plotly-plot").evaluate(MEASURE)
    points = {
        text.partition("<br>")[0]: np.mean([box[:2], box[2:]], 0) for text, box in drawn["points"]
    }
    assert len(drawn["boxes"]) == len(entries)
    assert_legible(points, drawn["boxes"], np.array(drawn["leaders"]), standoff=7)
    assert drawn["legend"][3] <= drawn["plot"][1]


def test_a_kept_latency_can_be_measured_again(app, server, store):
    run = store.get("tiny-plain@cifar10").model_copy(update={"id": new_id(), "shipped": False})
    add(store, [run.model_copy(update={"data": "timed"})])
    workspace = Workspace(server.home)
    slow = Timing(median_ms=1100, low_ms=1000, high_ms=1200)
    kept = Latency(pytorch=slow, onnx=slow).model_dump_json()
    workspace.latencies.put(timing._machine() + run.structure, kept)
    app.open("compare").click("ONNX latency", "radio").click("Measure again")
    assert timing.known_latencies(workspace)[run.structure].onnx.median_ms < 50


def test_live_keeps_the_run_just_stopped_and_an_early_loss_flattens_nothing(app, store):
    base = store.get("tiny-plain@cifar10")
    running = {"shipped": False, "status": Status.RUNNING, "progress": 0.5}
    first, second = (
        base.model_copy(update=running | {"id": new_id(), "name": name, "study": name})
        for name in ("earlier", "later")
    )
    curve = [
        Point(progress=0.5, epoch=epoch, seconds=1, loss=4 / epoch, accuracy=0, val_loss=loss)
        for epoch, loss in enumerate([20_000, 3, 2], 1)
    ]
    with store.ownership() as owner:
        add(store, [first, second], owner)
        store.update(first.id, {}, curve=curve)
        app.page.goto(f"{app.url}/train")  # on a slow machine, a page that redraws never settles
        app.sees("earlier · 50 %").sees("later · 50 %")
        store.update(first.id, {"status": Status.STOPPED})
        app.sees("earlier · 50 % · stopped").sees("later · 50 %")
        store.update(second.id, {"status": Status.FINISHED})
        app.sees("% test accuracy")
    app.open("train").sees("earlier · 50 % · stopped").sees("% test accuracy")
    expect(app.page.get_by_role("button", name="Resume")).to_have_count(1)
    chart = app.page.locator(".st-key-live-loss .js-plotly-plot")
    expect(chart.locator(".point").first).to_be_visible()
    assert chart.evaluate("chart => chart.layout.yaxis.range[1]") < 6
