"""A teacher, a student and a researcher, each at work in a fresh install of the wheel, offline.

Each story is walked in one view. With `--pictures FOLDER`, each is walked on a laptop and on a
phone, light and dark.
"""

import re
import runpy
import subprocess
import sys
import sysconfig
import venv
from contextlib import contextmanager
from io import BytesIO
from itertools import count, product
from zipfile import ZipFile

import psutil
import pytest
from playwright.sync_api import expect

from convscope.architecture import from_yaml
from convscope.data.images import read_image
from convscope.sharing.access import Access
from convscope.workspace import Workspace
from convscope.workspace.lookup import find_model
from tests.browser.building import card, layer_ids, point_names
from tests.browser.test_starting import ROOT, assert_loopback_only
from tests.data.pictures import class_files, encoded, write_zip
from tests.driving import serve, visit

SCREENS = {"laptop": (1366, 768), "phone": (390, 800)}
USUAL_VIEWS = {
    "teacher": ("laptop", "light"),
    "student": ("phone", "dark"),
    "researcher": ("laptop", "dark"),
}
NARROWEST_CHART = 300
# The widths of the page, of the window and of the narrowest chart.
WIDTHS = """() => {
    const page = document.querySelector('[data-testid="stMain"]');
    const charts = [...document.querySelectorAll(".js-plotly-plot")].map((c) => c.offsetWidth);
    return [page.scrollWidth, innerWidth, Math.min(innerWidth, ...charts.filter(Boolean))];
}"""


def pytest_generate_tests(metafunc):
    if "view" in metafunc.fixturenames:
        views = [USUAL_VIEWS[story_of(metafunc.function)]]
        if metafunc.config.getoption("pictures"):
            views = list(product(SCREENS, ("light", "dark")))
        metafunc.parametrize("view", views, ids="-".join)


def story_of(test):
    return test.__name__.split("_")[2]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A new one that borrows the dependencies, but not the checkout."""
    folder = tmp_path_factory.mktemp("environment")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    venv.create(folder)
    install = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python", "install"]
    subprocess.run([*install, "--no-deps", "--no-index", *folder.glob("*.whl")], check=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder


@pytest.fixture
def start(environment, home, tmp_path):
    @contextmanager
    def started(*flags):
        command = [environment / "bin" / "convscope", *flags, "--no-browser", "--port"]
        offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "PYTHONPATH": ""}
        with serve(home, command, cwd=tmp_path, **offline) as server:
            assert_loopback_only(server)
            yield server
            workers = psutil.Process(server.pid).children()
        assert psutil.wait_procs(workers, timeout=30)[1] == []

    return started


@pytest.fixture
def arrive(browser, view):
    screen, scheme = view
    return lambda server: visit(browser, server.url, scheme, *SCREENS[screen])


@pytest.fixture
def look(request, view):
    """A stop on the way, at which nothing may be too wide for the screen, or cramped."""
    numbers, folder = count(1), request.config.getoption("pictures")
    name = "-".join([story_of(request.function), *view])

    def stop(app):
        app.settle()
        if folder:
            app.page.wait_for_timeout(700)
            app.page.screenshot(path=folder / f"{name}-{next(numbers):02}.png")
        page, window, chart = app.page.evaluate(WIDTHS)
        assert page <= window and chart >= NARROWEST_CHART

    return stop


def add(app, block):
    app.page.locator(f'[data-block="{block}"]').click()
    return app.settle()


def choose(app, layer):
    card(app, layer).click()
    return app.settle()


def train(app, runs):
    expect(app.press("Train").page.get_by_text("% test accuracy")).to_have_count(runs)
    return app.sees("Compare the runs")


def test_the_wheel_installs_one_name(environment):
    names = {name.split("/")[0] for name in ZipFile(*environment.glob("*.whl")).namelist()}
    assert {name for name in names if not name.endswith(".dist-info")} == {"convscope"}


def test_a_teacher_shows_a_class_and_gives_each_a_copy(start, arrive, look, home):
    with start("--shared") as server, arrive(server) as app:
        code = Access(home).code
        look(app.follow(f"{server.url}/build", code=code).sees("tiny-residual"))
        add(choose(app, "block2"), "add")
        look(choose(app, "block2").fill("Channels", 48).sees("a sum needs inputs of one shape"))
        app.click("Undo").click("Undo")
        assert "add1" not in layer_ids(app)

        look(app.go("features").sees("tiny-pdconv · fashion-mini").sees("have a near twin"))
        look(app.go("explain").sees("Top predictions").sees("Grad-CAM for"))

        look(app.go("build").click("Replace").click("Replace 5 layers").sees("-15.9 M"))
        app.go("train").select("Networks", "tiny-plain").select("Networks", "tiny-shuffle")
        look(train(app.fill("Epochs", 0.1), 3))
        look(app.click("Compare the runs", "link").sees("FLOPs an image"))
        names = ["tiny-plain", "tiny-residual edited", "tiny-shuffle"]
        assert sorted(point_names(app.sees(names[1])).all_text_contents()) == names

        look(app.go("build").click("Share").sees("also needs the access code"))
        link = app.page.get_by_test_id("stCode").inner_text()
        with arrive(server) as student:
            look(student.follow(link, code=code).sees("Opened your own copy"))
            expect(card(student, "block5")).to_contain_text("PDConv")
            assert "se1" in layer_ids(add(student, "se"))
        assert "se1" not in layer_ids(app.open())


def test_a_student_goes_from_photos_to_a_report(start, arrive, look, home, tmp_path):
    photos = class_files({"red": 70, "green": 60, "blue": 20}, (320, 240))
    first = next(iter(photos.values()))
    again = {"red/again.png": encoded(read_image(first).reduce(2), "PNG")}
    with start() as server, arrive(server) as app:
        app.open("data").click("Add your own images")
        look(app.upload(write_zip(tmp_path / "discs.zip", photos | again)))
        look(app.click("Import").sees("Found 1 duplicate").sees("classes are unbalanced"))
        look(train(app.click("Train on it").sees("Networks").settle().fill("Epochs", 1), 1))

    with start() as server, arrive(server) as app:  # the next day
        app.open("train").sees("% test accuracy").click("Clear all")
        app.select("Networks", "weights of tiny-plain · cifar10").press("Train")
        look(app.sees(re.compile(r"tiny-plain · .* % test accuracy")))
        run, scratch = Workspace(home).runs.all()[:2]
        assert (run.parent, run.data, scratch.data) == ("tiny-plain@cifar10", "discs", "discs")

        app.click("Review", "tab").sees("95 % interval").click("Mistakes", "radio")
        app.page.locator(".scatterlayer .point").first.scroll_into_view_if_needed()
        app.page.locator(".scatterlayer .point").first.click(force=True)
        look(app.sees(re.compile(", recognised|, taken for")))
        look(app.click("Heatmap").sees("Grad-CAM for"))
        image = app.page.get_by_role("combobox", name="Image", exact=True)
        expect(image).to_have_value(re.compile(r"\.jpg$"))

        look(app.go("compare").select("Data, budget and recipe", "discs").click("Export"))
        report = app.download("HTML report").decode()
        assert "tiny-plain" in report and "tiny-residual" in report
        app.page.keyboard.press("Escape")

        look(app.go("train").click("Export", "tab"))
        ZipFile(BytesIO(app.download("Python and weights"))).extractall(tmp_path / "out")
    exported = runpy.run_path(str(next((tmp_path / "out").glob("*.py"))))
    found = exported["predict"](exported["load"](), BytesIO(first))
    model = find_model(Workspace(home), run)
    expected = model.probabilities(read_image(first)).tolist()
    assert [found[label] for label in model.labels] == pytest.approx(expected, abs=1e-4)


def test_a_researcher_tests_a_block_of_their_own(start, arrive, look, small_data, tmp_path):
    with start() as server, arrive(server) as app:
        add(add(app.open().select("Open", "tiny-plain"), "separable"), "eca")
        look(choose(app, "separable1").click("Group").sees("2 layers"))
        app.click("Make a block").click("Delete")
        assert from_yaml(app.click("File").download("Download YAML")).blocks.keys() == {"my-block"}
        app.page.keyboard.press("Escape")

        app.go("train").select("Data set", str(small_data)).fill("Epochs", 0.3).fill("Seeds", 3)
        app.toggle("Variants").click("Swap a block", "radio").click("Remove PDConv")
        app.select("Replace by", "my-block")
        app.page.get_by_label("In stages").get_by_text("4", exact=True).click()
        look(app.settle().toggle("Add a plain control").sees("tiny-plain my-block@2,3 control"))
        look(train(app, 9))

        app.go("compare").click("ONNX latency", "radio")
        look(app.click("Measure the latency and file size of 3 networks"))
        expect(point_names(app)).to_have_count(3)
        look(app.click("Two networks", "tab").sees("95 % interval from").sees("ms in PyTorch"))
        assert b"my-block@2,3" in app.click("Export").download("LaTeX table")
        assert b"<svg" in app.download("SVG figure")
        assert b"Is the difference real?" in app.download("HTML report")
        app.page.keyboard.press("Escape")

        app.go("train").click("Export", "tab").select("Run", "my-block@2,3 · ")
        ZipFile(BytesIO(app.download("Python and weights"))).extractall(tmp_path / "out")
    network = runpy.run_path(str(next((tmp_path / "out").glob("*.py"))))["load"]()
    assert {module.stride for module in network.block1.modules() if hasattr(module, "stride")} >= {
        (2, 2)
    }
