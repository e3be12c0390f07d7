import json
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest
import torch
from PIL import Image

import convscope
from convscope.architecture import fit, gallery
from convscope.data.images import read_image
from convscope.errors import InputError
from convscope.export.bundle import file_stem, python_bundle
from convscope.export.figure import architecture_svg
from convscope.export.onnx import onnx_bytes
from convscope.model import Blueprint, Model
from convscope.transforms.runtime import onnx_session
from tests.blocks.chains import chains
from tests.data.pictures import picture

AWKWARD = '"""\\ <b>é猫\n\'); raise SystemExit #'
LABELS = (AWKWARD, "plain", "{braces}")
SOURCES = {chain.name: chain for chain in chains()} | {
    "grey": gallery.load("tiny-plain").replace(input=(1, 20, 28), name=AWKWARD),
    "library": "timm:test_resnet",
}


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    """Rotated by EXIF and partly transparent, so that a careless reader would differ."""
    path, image, exif = tmp_path_factory.mktemp("photo") / "a.png", picture(0), Image.Exif()
    image.putalpha(picture(1).convert("L"))
    exif[0x0112] = 6
    image.save(path, exif=exif)
    return path


@pytest.fixture(scope="module", params=SOURCES)
def model(request, photo):
    """A few steps of training, after which the answer depends on the image and on every block."""
    torch.manual_seed(0)
    source = SOURCES[request.param]
    blueprint = Blueprint.of(source, (3, 32, 32) if isinstance(source, str) else None, LABELS)
    network, tensor = blueprint.build(), blueprint.preprocessing.tensor
    batch = torch.cat([tensor(picture(seed, seed % 3)) for seed in range(9)]).contiguous()
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(8):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(batch), torch.arange(9) % 3).backward()
        optimiser.step()
    torch.optim.swa_utils.update_bn([batch], network)
    model = Model(blueprint, network)
    careless = model.probabilities(Image.open(photo).convert("RGB"))
    assert (model.probabilities(read_image(photo)) - careless).abs().max() > 1e-4
    return model


def unpacked(model, folder):
    (folder / "bundle.zip").write_bytes(python_bundle(model))
    with ZipFile(folder / "bundle.zip") as archive:
        archive.extractall(folder)
    return next(folder.glob("*.py"))


def test_the_python_file_gives_the_apps_probabilities(model, photo, tmp_path):
    script = unpacked(model, tmp_path)
    assert "convscope" not in script.read_text("utf-8")
    exported = runpy.run_path(str(script))
    found = exported["predict"](exported["load"](), photo)
    expected = dict(zip(LABELS, model.probabilities(read_image(photo)).tolist(), strict=True))
    assert found == pytest.approx(expected, abs=1e-5)
    assert list(found.values()) == sorted(found.values(), reverse=True)


def test_onnx_gives_them_from_its_metadata_alone(model, photo):
    content = onnx_bytes(model)
    for private in (Path(convscope.__file__).parent, Path(torch.__file__).parent):
        assert str(private).encode() not in content
    session = onnx_session(content, threads=1)
    metadata = session.get_modelmeta().custom_metadata_map
    assert tuple(json.loads(metadata["labels"])) == LABELS
    steps = json.loads(metadata["preprocessing"])
    channels, height, width = steps["shape"]
    image = read_image(photo).resize((width, height), Image.Resampling.BILINEAR)
    pixels = np.atleast_3d(image.convert("L" if channels == 1 else "RGB")) / 255
    values = ((pixels - steps["mean"]) / steps["std"]).transpose(2, 0, 1).astype(np.float32)
    expected = model.probabilities(read_image(photo))
    for size in (1, 3):
        logits = session.run(["logits"], {"images": np.stack([values] * size)})[0]
        assert torch.allclose(torch.tensor(logits).softmax(1), expected.expand(size, -1), atol=1e-4)


def test_an_exported_run_works_where_convscope_cannot_be_imported(tmp_path, photo):
    script = convscope.export_model("tiny-se", "python", tmp_path / "net.py")
    (tmp_path / "convscope.py").write_text("raise ImportError")
    printed = subprocess.check_output([sys.executable, script, photo], text=True, cwd=tmp_path)
    model = convscope.load_model("tiny-se")
    best, index = model.probabilities(read_image(photo)).max(0)
    assert printed == f"{photo}: {model.labels[index]} ({best:.1%})\n"


def test_a_network_without_weights_exports_its_code_alone(tmp_path):
    (script,) = convscope.export_files("lenet5", "python", tmp_path / "net.py")
    network = runpy.run_path(str(script))["build"]()
    assert sum(p.numel() for p in network.parameters()) == convscope.summarise("lenet5").params
    with pytest.raises(InputError, match="is a folder"):
        convscope.export_model("lenet5", "yaml", tmp_path)


@pytest.mark.parametrize("name", ["my net (2)", "2 cats", "../..", "timm:resnet18"])
def test_an_exported_file_can_be_imported_by_its_name(name):
    assert file_stem(name).isidentifier()


@pytest.mark.parametrize("chain", chains(), ids=lambda chain: chain.name)
def test_the_figure_shows_every_layer_and_link(chain):
    svg = ElementTree.fromstring(architecture_svg(chain.replace(name="<script>é&\x01")))
    texts = [element.text for element in svg.findall("{*}text")]
    steps = fit(chain).training
    assert texts[0] == "<script>é& "
    assert all(any(text.startswith(step.entry.title) for text in texts) for step in steps)
    heads = [path for path in svg.findall("{*}path") if path.get("d").endswith("z")]
    assert len(heads) == sum(len(step.sources) for step in steps)
