import numpy as np
import pytest
import torch
from PIL import Image
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from convscope.analysis.summary import summarise
from convscope.analysis.table import layer_table
from convscope.analysis.viewing import viewing_graph
from convscope.api.adding import add_model
from convscope.explain.heatmaps.explainer import explainer_of
from convscope.inference.fusing import fused_network
from convscope.resources import ASSETS
from convscope.workspace.lookup import find_model
from tests.models import networks, savers

PHOTO = Image.open(ASSETS / "photos" / "cat.jpg")
# A network, how it is saved, the layer that gives its logits, and the one that is explained.
CASES = [
    ("Digits", savers.plain, "fc", "conv2"),
    ("Viewing", savers.as_safetensors, "fc2", "conv2"),
    ("residual", savers.legacy, "linear", "blocks.1"),
    ("softmaxed", savers.whole, "8", "5"),
    ("lazy", savers.compiled, "7", "5"),
    ("WithFeatures", savers.with_optimiser, "head", "features.5"),
    ("Named", savers.lightning, "head", "features.5"),
    ("Branching", savers.from_cuda, "head", "features.5"),
    ("Binary", savers.whole_legacy, "head", "features.5"),
    ("AllConvolutional", savers.plain, "scores", "scores"),
    ("Wrapper", savers.lightning, "backbone.linear", "backbone.blocks.1"),
    ("Attending", savers.compiled, "head", "features.5"),
    ("reparametrised", savers.plain, "17", "14"),
]


class Logits(nn.Module):
    """Reads a network's logits from its last layer, as its author would."""

    def __init__(self, network, head):
        super().__init__()
        self.network = network
        network.get_submodule(head).register_forward_hook(self.keep)

    def keep(self, layer, inputs, output):
        self.logits = output.mean((2, 3)) if output.dim() == 4 else output

    def forward(self, images):
        self.network(images.contiguous().clone())
        return nn.functional.pad(self.logits, (1, 0)) if self.logits.shape[1] == 1 else self.logits


@pytest.mark.parametrize(("name", "save", "head", "layer"), CASES, ids=[case[0] for case in CASES])
def test_logits_counts_and_heatmaps_are_the_networks_own(
    name, save, head, layer, tmp_path, workspace
):
    shape = (1, 28, 28) if name == "Digits" else (3, 32, 32)
    network = getattr(networks, name)()
    network(torch.randn(4, *shape))  # gives batch normalisation statistics of its own
    save(network.eval(), tmp_path / "saved.pt")
    given = {"input": shape} if name == "lazy" else {}
    run = add_model(f"{networks.__file__}:{name}", "mine", weights=tmp_path / "saved.pt", **given)
    model = find_model(workspace, "mine")
    own = Logits(network, head)

    assert run.input == shape
    for count in (1, 3):
        images = torch.randn(count, *shape)
        torch.testing.assert_close(model.logits(images), own(images))
    torch.testing.assert_close(fused_network(model)(images), own(images))

    with FlopCounterMode(display=False) as counter:
        own(images[:1])
    assert run.macs == counter.get_total_flops() // 2
    assert run.params == sum(parameter.numel() for parameter in network.parameters())
    assert sum(row.macs for row in summarise(model.blueprint).layers) == run.macs
    assert layer_table(model.blueprint, 2) and viewing_graph(model.blueprint)

    heatmap = explainer_of(model)(model, PHOTO).heatmap()
    assert heatmap.layer.name == layer
    stock = GradCAM(own, [own.network.get_submodule(layer)])
    expected = stock(model.preprocessing.tensor(PHOTO), [ClassifierOutputTarget(*heatmap.targets)])
    np.testing.assert_allclose(heatmap.values, expected[0], atol=2e-3)
