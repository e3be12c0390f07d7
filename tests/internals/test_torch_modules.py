import torch
from torch import nn

from convscope.internals.torch import children_of, shallow_copy, version_of


def test_a_shallow_copy_shares_tensors_and_not_its_tables():
    linear = nn.Linear(2, 2)
    network = nn.Sequential(linear, linear)
    view, inner = shallow_copy(network), shallow_copy(linear)
    assert list(children_of(view).values()) == [linear, linear]
    children_of(view)["1"] = nn.Identity()
    inner.bias = None
    assert network[1] is linear and linear.bias is not None and inner.weight is linear.weight
    assert torch.equal(view(torch.ones(2)), linear(torch.ones(2)))


def test_a_change_in_place_is_counted_in_a_detached_tensor_too():
    tensor = torch.ones(2)
    witness = tensor.detach()
    before = version_of(witness)
    tensor.relu_()
    assert version_of(witness) == before + 1
