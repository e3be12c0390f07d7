import csv
import io

import pytest
from playwright.sync_api import expect

import convscope
from convscope.workspace import Workspace


@pytest.fixture(scope="module")
def seeds(server, small_data):
    workspace = Workspace(server.home)
    return convscope.train("tiny-shuffle", small_data, seeds=2, epochs=1, workspace=workspace)


def legend(app):
    return app.page.locator(".legendtext")


def test_it_opens_on_standard_convolution_against_pdconv(app):
    app.open("features").sees("tiny-plain · fashion-mini").sees("tiny-pdconv · fashion-mini")
    app.select("Layer", "block3")
    maps = app.page.locator(".maps button")
    twins = app.page.locator(".maps button[data-group]")
    expect(maps).to_have_count(2 * 64)
    strict = twins.count()
    app.page.get_by_role("slider").press("Home")
    expect(twins).not_to_have_count(strict)
    app.settle()
    assert twins.count() > strict

    app.page.get_by_role("button", name="Channel 7").first.click()
    app.sees("and its nearest").sees("Excited most by")
    app.page.get_by_text("Similarity matrix").first.click()
    app.sees("Channels, clustered")

    app.click("Replace twins", "tab").sees("Channels replaced (%)")
    expect(legend(app)).to_have_count(4)
    app.click("Between networks", "tab").sees("over 256 images")
    expect(app.page.locator(".heatmap-label")).to_have_count(6 * 6)
    app.click("Filters", "tab").sees("16 filters of 3×3 px")


def test_untrained_networks_are_labelled_and_can_be_compared(app):
    app.open("features").select("Network", "(from Build)").select("Against", "lenet5 · untrained")
    app.sees("tiny-residual (from Build) · untrained").sees("Against layer")
    app.click("By depth", "tab").sees("Over 5 images").sees("Depth (% of the layers)")
    app.click("Replace twins", "tab").sees("has no labelled images")
    app.click("During training", "tab").sees("There is no history")


def test_a_run_has_intervals_and_a_history_and_follows_to_explain(app, seeds):
    app.open("features").select("Network", seeds[0].label).select("Against", "nothing")
    app.click("By depth", "tab").sees("2 seeds").click("Effective rank", "radio")
    expect(app.page.locator(".errorbar .yerror")).to_have_count(6)
    rows = list(csv.DictReader(io.StringIO(app.download("CSV").decode())))
    assert {row["network"] for row in rows} == {run.label for run in seeds}
    app.click("During training", "tab").sees("Training (% done)")
    expect(legend(app)).to_have_count(6)
    app.go("explain").sees("Knows 6 classes: circle")
