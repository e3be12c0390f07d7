from convscope.workspace import Workspace


def test_psnc_shows_both_costs_and_winograd_is_a_calculation(app):
    app.open().click("Scale").click("PSNC", "radio").sees("flattens none")
    app.page.keyboard.press("Escape")
    app.settle().select("Open", "lenet5").click("Scale").click("PSNC", "radio")
    for figure in ("61,706", "35,530", "416,520", "459,520"):
        app.sees(figure)
    app.click("Apply").sees("35.5 k").go("inspect").click("Winograd", "tab")
    app.sees("A calculation, not a measurement").sees("in place of 460 k")


def test_a_ready_made_study_leads_to_the_best_model_under_a_budget(app, server, small_data):
    app.open("train").page.get_by_text("Ready-made studies").click()
    app.settle().sees("each of these 11 arms").select("Study", "POSS-CNN, Table 9")
    app.select("Data set", str(small_data)).fill("Epochs", 0.1).fill("Seeds", 1)
    app.press("Train")
    app.sees("Measured: mean test accuracy").sees("Compare the runs")
    assert sum(not run.shipped for run in Workspace(server.home).runs.finished()) == 14

    app.go("compare").sees("branch_loss varied").click("Best under a budget", "tab")
    app.fill("At most", "1k").sees("No model is within 1 k MACs")
    app.fill("At most", "1M").sees("y1 is the best of 2 within the budget")
    app.click("Explain it").page.get_by_role("heading", name="Explain", exact=True).wait_for()
    app.settle()
