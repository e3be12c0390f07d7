import pytest
from playwright.sync_api import expect

from convscope.lessons.catalogue import SHIPPED, lesson_files
from convscope.workspace import Workspace


@pytest.fixture(autouse=True)
def teachers_files(server):
    """A quick copy of one lesson, and a faulty file."""
    text = (SHIPPED / "10-seeds.yaml").read_text("utf-8").replace("topic: Seeds", "topic: Quick")
    quick = text.replace("epochs: 2", "epochs: 0.1").replace("seeds: 6", "seeds: 2")
    (server.lessons / "quick.yaml").write_text(quick, "utf-8")
    (server.lessons / "faulty.yaml").write_text("format: 1")
    yield
    for path in server.lessons.iterdir():
        path.unlink()


def choose(app, text):
    app.page.get_by_test_id("stRadio").get_by_text(text).click()
    return app.settle().click("Check my prediction")


def test_a_lesson_is_predicted_run_checked_and_taken_further(app, server):
    app.open("learn").sees("faulty.yaml").sees("A result ships with this lesson")
    expect(app.page.get_by_text("Go further")).to_have_count(0)
    choose(app, "At upright edges").sees("The result that ships").sees("Your prediction held.")
    app.select("Kernel", "Top to bottom").sees("Your own result").sees("“At level edges”")
    expect(app.page.get_by_text("It came out otherwise.")).to_have_count(0)
    app.fill("Row 1, column 1", -1.5).click("Hide the result and predict again")
    choose(app, "At upright edges").open("learn").sees("It came out otherwise.")
    expect(app.page.get_by_label("Row 1, column 1")).to_have_value("-1.5")

    for number in range(2, len(lesson_files()) + 1):
        app.page.get_by_role("radiogroup", name="Lesson").get_by_role("radio").nth(
            number - 1
        ).click()
        app.settle().click("Just show the result").sees("The result that ships").sees("Go further")
        expect(app.page.get_by_test_id("stAlertContentError")).to_have_count(1)

    choose(app.click("Quick", "radio"), "Under 0.1 points").sees("No result ships")
    app.click("Run it yourself").sees("Your own result").sees("The test accuracy of every run")
    assert sum(not run.shipped for run in Workspace(server.home).runs.finished()) == 4
    app.open("learn").sees("Your own result").click("Put the two networks side by side")
    app.sees("0.1 epochs").go("learn").click("Try a change of your own").sees("gate")
