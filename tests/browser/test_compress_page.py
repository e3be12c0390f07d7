import re

import onnx

from convscope.workspace import Workspace


def test_the_example_is_compressed_timed_and_exported(app, server):
    app.open("compress").sees(re.compile(r"→ .* MACs. Trains for"))
    app.select("Amount", "MACs").fill("MACs, at most", 1000).sees("Pruning cannot bring")
    app.select("Amount", "Channels removed").fill("Epochs", 0)
    app.press("Compress")
    app.sees("× smaller").sees(re.compile(r"× faster|× slower|same speed")).settle()
    run = Workspace(server.home).runs.all()[0]
    assert run.parent == "tiny-residual@fashion-mini"

    app.page.get_by_text("Export tiny-residual").click()
    app.settle().sees("Only ONNX Runtime can run an INT8 model")
    content = app.download("ONNX file")
    assert len(content) == run.file_bytes and onnx.load_model_from_string(content).graph.node

    app.select("Run", "tiny-residual · cifar10").sees("needs the very images")


def test_a_second_compression_is_set_against_its_own_parent(app, server):
    app.open("compress").select("Run", "tiny-plain · fashion-mini")
    app.click("Prune channels").click("INT8").sees("Choose at least one method")
    app.click("Prune weights").fill("Epochs", 0.05).press("Compress")
    app.sees("Zipped file").sees(re.compile(r"[2-9][.\d]*× smaller"))
    app.sees("This step's recipe: fast, 0.05 epochs").settle()
    app.click("Train the fair control").sees("Against the fair control").settle()

    app.select("Run", "tiny-plain (80 % of weights zeroed)")
    app.click("Prune weights").click("INT8").press("Compress")
    app.sees("against its parent, tiny-plain (80 % of weights zeroed)")
    app.sees("Against the original, tiny-plain:").sees("This step did not train").settle()
