import json
import re

from playwright.sync_api import expect

from convscope.workspace import Workspace


def test_a_policy_is_searched_kept_and_used_by_a_network_that_condenses(app, server, small_data):
    workspace = Workspace(server.home)
    workspace.networks.put("speck", "name: speck\ninput: [3, 8, 8]\nlayers: [conv, classifier]")
    app.open("search").click("Augmentation", "tab").sees("This search ships with the app")
    app.select("Data set", str(small_data)).select("Child model", "speck")
    app.fill("Children", 2).fill("Images", 100).fill("Epochs", 1)
    app.press("Search").sees("A search needs from 8")
    app.fill("Children", 8).press("Search").sees("Finished 17 children")

    app.click("Save").fill("Name", "*mine*").click("Save the policy").sees("Saved *mine*")
    app.page.keyboard.press("Escape")
    file = server.home.parent / "policy.json"
    file.write_bytes(app.download(re.compile("^Download$")))
    app.click("Use in the recipe").click("Forget").click("Delete this policy")
    assert workspace.policies.all() == {}
    app.click("Upload").upload(file)
    expect(app.page.get_by_role("combobox", name="Policy", exact=True)).to_have_value("*mine*")
    assert list(workspace.policies.all()) == ["*mine*"]
    app.page.keyboard.press("Escape")

    app.go("train").select("Networks", "tiny-condensenext").fill("Epochs", 1)
    app.press("Train").sees("After this much of training").sees("· 27 % kept")
    policy = workspace.runs.all()[0].recipe.policy
    assert policy.as_data() == json.loads(file.read_bytes())
