import pytest
import torch
from chains import chains
from torch.nn import functional

from convscope.architecture import build
from convscope.architecture.definitions import catalogue


def test_chains_hold_every_block():
    used = {layer.block for net in chains() for layer in net.layers}
    assert set(catalogue()) - used == {"detect"}  # which tests/detection trains


@pytest.mark.parametrize("net", chains(), ids=lambda net: net.name)
def test_chain_learns_which_colour_is_strongest(net):
    torch.manual_seed(0)
    module = build(net, training=True)
    optimiser = torch.optim.Adam(module.parameters(), lr=0.005)
    labels = torch.arange(12) % 3
    colours = functional.one_hot(labels)[:, :, None, None]

    def images():
        return colours + 0.3 * torch.randn(len(labels), *net.input)

    for _ in range(40):
        result = module(images())
        heads = result if isinstance(result, tuple) else (result,)
        optimiser.zero_grad()
        sum(functional.cross_entropy(scores, labels) for scores in heads).backward()
        optimiser.step()

    with torch.no_grad():
        for _ in range(30):  # lets the running statistics catch up with the weights
            module(images())
    result = module.eval()(images())
    scores = result[0] if isinstance(result, tuple) else result
    # Knowing only that three of the ten classes occur gives a loss of 1.1.
    assert functional.cross_entropy(scores, labels) < 0.5
