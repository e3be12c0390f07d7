"""Results draw themselves."""

import copy
import pickle
import subprocess
import sys
from html.parser import HTMLParser

import jedi
import numpy as np
import plotly.graph_objects as go
import pytest

import convscope
from convscope import InputError
from convscope.architecture import edits
from tests.interfaces.manual import ROOT

RUN = "tiny-plain@fashion-mini"
RUNS = ["tiny-plain@cifar10", "tiny-pdconv@cifar10"]
IMAGE = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
SQUARE = np.pad(np.full((40, 40, 3), 250, np.uint8), ((44, 44), (44, 44), (0, 0)))
FEW = (np.stack([IMAGE, IMAGE // 2, IMAGE // 3]), [0, 1, 2])
NASTY = '<script>alert("x")</script><img src=x onerror=a()>'
WITH_FIGURES = {
    "architecture": lambda: convscope.load_architecture("tiny-residual"),
    "model": lambda: convscope.load_model(RUN),
    "summary": lambda: convscope.summarise("torchvision:resnet18"),
    "data": lambda: convscope.load_data("fashion-mini"),
    "runs": convscope.list_runs,
    "run": lambda: convscope.list_runs()[0],
    "comparison": lambda: convscope.compare(RUNS),
    "entry": lambda: convscope.compare(RUNS)[0],
    "search": lambda: convscope.load_search("example"),
    "evaluation": lambda: convscope.evaluate(RUN, FEW),
    "review": lambda: convscope.evaluate(RUN, FEW).review,
    "robustness": lambda: convscope.measure_robustness(RUN, FEW, corruptions=["blur"]),
    "explanation": lambda: convscope.explain_image(RUN, IMAGE),
    "boxes explained": lambda: convscope.explain_image("tiny-pdnet", SQUARE),
}
TABLES = {
    "predictions": lambda: convscope.predict(RUN, [IMAGE] * 100),
    "searches": convscope.list_searches,
    "choice": lambda: convscope.best_model(RUNS, macs="9M"),
    "compression": lambda: convscope.compression_results(RUN),
    "redundancy": lambda: convscope.measure_redundancy(RUN, IMAGE),
    "winograd": lambda: convscope.count_winograd(RUN),
    "label errors": lambda: convscope.find_label_errors(RUN, images=200),
    "lesson": lambda: convscope.list_lessons()[0],
    "study": lambda: next(iter(convscope.list_studies().values())),
}


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags = []
        self.attributes = set()
        self.text = ""
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("name", WITH_FIGURES | TABLES)
def test_a_result_has_a_short_text_a_page_and_a_table(name):
    result = (WITH_FIGURES | TABLES)[name]()
    assert len(repr(result)) < (2000 if isinstance(result, list) else 200)
    assert str(result) == repr(result)
    assert {"table", "img", "p"} & set(Page(result).tags[3:])
    assert len(result._repr_html_()) < 150_000
    assert len(result.to_pandas())
    if name in WITH_FIGURES:
        figure = result.figure()
        assert isinstance(figure, go.Figure) and figure.data
    else:
        with pytest.raises(InputError, match="no figure"):
            result.figure()


def test_tables_hold_the_results_own_numbers():
    summary = convscope.summarise("tiny-plain")
    assert summary.to_pandas().macs.sum() == summary.macs
    assert sum(sum(bars.y) for bars in summary.figure("params").data) == summary.params
    assert f"{summary.macs:,}" in Page(summary).text
    entries = convscope.compare(RUNS, cost="params")
    table = entries.to_pandas().set_index("network")
    assert dict(table.test_accuracy_percent) == {entry.name: entry.mean for entry in entries}
    assert set(entries.figure().data[-1].x) == {entry.run.params for entry in entries}
    data = convscope.load_data("fashion-mini")
    assert dict(data.to_pandas().set_index("class").sum()) == data.counts


def test_what_was_a_list_still_is_one():
    runs = convscope.list_runs()
    assert isinstance(runs, list) and runs == list(runs)
    assert len((runs[:2] + runs[3:4]).to_pandas()) == 3
    assert copy.deepcopy(runs) == pickle.loads(pickle.dumps(runs)) == runs
    assert repr(runs[:0]) == "[]" and runs[:0].to_pandas().empty
    runs.append("a note")
    assert runs._repr_html_() is None


def test_a_network_that_does_not_fit_says_why():
    broken = edits.append(convscope.load_architecture("tiny-plain"), "conv")
    layers = (*broken.layers[:-2], *sorted(broken.layers[-2:], key=lambda one: one.id != "head"))
    broken = broken.model_copy(update={"layers": layers})
    with pytest.raises(InputError) as refusal:
        convscope.summarise(broken)
    assert str(refusal.value).replace("`", "") in Page(broken).text


def test_users_text_stays_text(net, labelled):
    images, labels, classes = labelled
    names = [f"{NASTY}{number}" for number in range(len(classes))]
    data = convscope.load_data((images, labels), classes=names)
    model = convscope.load_model(net, name=NASTY, labels=names)
    evaluation = convscope.evaluate(model, data)
    results = [
        *(data, model, evaluation, convscope.summarise(model), convscope.predict(model, IMAGE)),
        convscope.explain_image(model, IMAGE),
        convscope.load_architecture("tiny-plain").replace(name=NASTY),
        convscope.list_runs()[0].model_copy(update={"name": NASTY, "note": NASTY}),
    ]
    for page in map(Page, results):
        assert NASTY in page.text
        assert "script" not in page.tags and "onerror" not in page.attributes
    for result in (data, evaluation):
        assert "<script" not in str(result.figure().to_dict())


def test_names_are_listed_without_importing_them():
    code = (
        "import sys, convscope; names = dir(convscope); assert 'train' in names, names; "
        "assert names == sorted(convscope.__all__); assert not {'torch', 'numpy'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_an_editor_completes_every_name():
    script = jedi.Script("import convscope\nconvscope.", project=jedi.Project(ROOT))
    assert {completion.name for completion in script.complete()} >= set(dir(convscope))
