import re

import onnx

from convscope.workspace import Workspace


def test_the_example_is_compressed_timed_and_exported(app, server):
    app.open("compress").sees(re.compile(r"→ .* MACs. Trains for"))
    app.select("Amount", "MACs").fill("MACs, at most", 1000).sees("Pruning cannot bring")
    app.select("Amount", "Share").fill("Epochs", 0)
    app.press("Compress")
    app.sees("× smaller").sees(re.compile(r"× faster|× slower|same speed")).settle()
    run = Workspace(server.home).runs.all()[0]
    assert run.parent == "tiny-residual@fashion-mini"

    app.page.get_by_text("Export tiny-residual").click()
    app.settle().sees("Only ONNX Runtime can run an INT8 model")
    content = app.download("ONNX file")
    assert len(content) == run.file_bytes and onnx.load_model_from_string(content).graph.node

    app.select("Run", "tiny-residual · cifar10").sees("does not hold the very images")
