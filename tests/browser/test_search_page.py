import re

from playwright.sync_api import expect

from convscope.studies.searches import example, find_search
from convscope.workspace import Workspace
from convscope.workspace.run import Kind


def test_a_point_of_the_example_opens_in_the_builder_and_the_data_follows_the_task(app):
    cheapest = example().front()[0].number
    app.open("search").sees("This search ships with the app")
    app.page.locator(".scatterlayer .trace").nth(1).locator(".point").first.click(force=True)
    app.sees(f"Trial {cheapest}:")
    assert app.download("Trials as CSV").startswith(b"Trial,State,Validation accuracy")
    app.click("Open in Build")
    app.go("search").sees("This search ships with the app")
    expect(app.page.get_by_role("combobox", name="Network")).to_have_value(
        f"tiny-plain trial {cheapest} (from Build)"
    )

    data = app.page.get_by_role("combobox", name="Data set")
    for network, wanted in (("tiny-pdnet", "shapes-boxes"), ("tiny-se", "fashion-mini")):
        app.select("Network", network)
        expect(data).to_have_value(wanted)
    app.select("Data set", "shapes-boxes").go("train")
    expect(data).to_have_value("shapes-boxes")


def test_a_marked_search_is_refused_run_stopped_resumed_and_confirmed(app, server, small_data):
    workspace = Workspace(server.home)
    app.open("search").select("Network", "tiny-plain").select("Data set", str(small_data))
    app.page.get_by_text("Marks", exact=True).click()
    app.settle().select("Layers", "stem").select("Option", "kernel")
    app.select("Values", "1").select("Values", "3").click("Add mark").sees("stem.kernel=1,3")
    app.fill("Most MACs", "1k").press("Search").sees("The smallest needs")

    app.fill("Most MACs", "3M").fill("Trials", 4).press("Search")
    app.click("Stop").sees("stopped").click("Resume").sees("The budget of trials is spent")
    (run,) = workspace.runs.of_kind(Kind.SEARCH)
    search = find_search(workspace, run.id)
    assert len(search.record.trained) == 4 and "stem.kernel" in search.values(search.best)

    app.click("Train properly").fill("Seeds", 1)
    app.page.get_by_text("Train the original network too").click()
    app.settle().click("Start training").sees(re.compile(rf"trial {search.best.number} ·"))
    trained = workspace.runs.all()[0]
    workspace.runs.stop(trained.id)
    assert (trained.seed, trained.macs) == (1, search.best.macs)
