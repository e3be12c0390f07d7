"""Every function that takes a model takes an `nn.Module`, and leaves it as it was."""

import copy
import inspect
import random
import warnings
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn
from torchvision import datasets, transforms
from torchvision.transforms.functional import normalize

import convscope
from convscope import AssumedPreprocessing, InputError
from tests.notebooks.conftest import Net, as_tensor

pytestmark = pytest.mark.filterwarnings("ignore::convscope.api.inputs.AssumedPreprocessing")
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
# Each gets the module, labelled images and a folder.
CALLS = {
    "add_model": lambda f, net, data, folder: f(net, "mine"),
    "check_preprocessing": lambda f, net, data, folder: f(net, data),
    "compress_run": lambda f, net, data, folder: f(net, data=data, channels=0.5, epochs=0.2),
    "count_winograd": lambda f, net, data, folder: f(net),
    "evaluate": lambda f, net, data, folder: f(net, data),
    "explain_image": lambda f, net, data, folder: f(net, data[0][0], check=True),
    "explore_image": lambda f, net, data, folder: f(net, data[0][0]),
    "export_files": lambda f, net, data, folder: f(net, "python", folder / "net.py"),
    "export_model": lambda f, net, data, folder: f(net, "python", folder / "net.py"),
    "load_model": lambda f, net, data, folder: f(net),
    "measure_redundancy": lambda f, net, data, folder: f(net, data=data),
    "measure_robustness": lambda f, net, data, folder: f(net, data, images=8),
    "predict": lambda f, net, data, folder: f(net, data[0][:2]),
    "predict_each": lambda f, net, data, folder: f(net, data[0][:2]),
    "summarise": lambda f, net, data, folder: f(net),
    "train": lambda f, net, data, folder: f(net, data, epochs=0.2)[0],
}
# These work on a description in blocks, or on the images that a run learned from.
REFUSALS = {
    "apply_psnc": (),
    "compression_results": (),
    "find_label_errors": (),
    "load_architecture": (),
    "make_link": (),
    "make_variants": (["ablate"],),
    "review_run": (),
    "search_networks": ("shapes",),
}


def state_of(module):
    layers = list(module.modules())
    tensors = module.state_dict(keep_vars=True)
    return {
        "layers": [(id(layer), layer.training, sorted(vars(layer))) for layer in layers],
        "hooks": [
            {name: dict(value) for name, value in vars(layer).items() if name.endswith("hooks")}
            for layer in layers
        ],
        "tensors": {
            name: (id(t), t.requires_grad, t.device, t.dtype, t.stride(), t.tolist())
            for name, t in tensors.items()
        },
        "gradients": [p.grad is None or p.grad.tolist() for p in module.parameters()],
        "generators": (
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),
            np.random.get_state()[2],
            random.getstate(),
        ),
        "settings": (torch.is_grad_enabled(), torch.get_num_threads()),
    }


@pytest.fixture
def busy(net):
    """As a module is in the middle of its owner's work."""
    net(torch.rand(4, 3, 32, 32)).sum().backward()
    net.features[1].eval()
    net.features[0].requires_grad_(False)
    net.calls = []
    net.features.register_forward_hook(lambda *_, calls=net.calls: calls.append(1))
    return net


def test_no_function_that_takes_a_model_is_missed():
    functions = {name: getattr(convscope, name) for name in dir(convscope)}
    taking = set()
    for name, function in functions.items():
        if inspect.isfunction(function):
            first = next(iter(inspect.signature(function).parameters.values()), None)
            if first and "torch.nn.modules.module.Module" in str(first):
                taking.add(name)
    assert taking == CALLS.keys() | REFUSALS.keys()


@pytest.mark.parametrize("name", CALLS)
def test_a_module_is_taken_and_left_as_it_was(name, busy, labelled, tmp_path):
    before = state_of(busy)
    result = CALLS[name](getattr(convscope, name), busy, labelled[:2], tmp_path)
    assert getattr(result, "status", "finished") == "finished", result.note
    assert state_of(busy) == before
    assert busy.calls == []


@pytest.mark.parametrize("name", REFUSALS)
def test_a_module_is_refused_where_more_is_needed(name, busy, workspace):
    before = state_of(busy)
    with pytest.raises(InputError, match="`Net`"):
        getattr(convscope, name)(busy, *REFUSALS[name])
    assert state_of(busy) == before


def test_a_module_answers_as_it_does_for_the_tensors_that_it_is_given(net, labelled):
    batch = normalize(as_tensor(labelled[0][:4, :24]), **IMAGENET)
    own = copy.deepcopy(net).eval()(batch).softmax(1).amax(1)
    with warnings.catch_warnings(action="error"):
        found = convscope.predict(net, batch)
    assert [row.probability for row in found] == pytest.approx(own.tolist(), abs=1e-5)


def test_a_module_is_fed_as_its_data_set_feeds_it():
    steps = [transforms.ToTensor(), transforms.Normalize((0.3, 0.4, 0.5), (0.1, 0.2, 0.1))]
    data = datasets.FakeData(12, (3, 20, 20), 4, transforms.Compose(steps))
    net = Net(4).eval()
    own = net(torch.stack([image for image, _ in data])).softmax(1)
    with warnings.catch_warnings(action="error", category=AssumedPreprocessing):
        found = convscope.evaluate(net, data)
    assert found.probabilities == pytest.approx(own.detach().numpy(), abs=1e-5)


def test_what_is_assumed_of_a_module_is_said(net, labelled):
    with pytest.warns(AssumedPreprocessing, match=r"input is 3×32×32.*mean \(0\)") as caught:
        convscope.predict(net, labelled[0][0])
    assert caught[0].filename == __file__
    model = convscope.load_model(net, input="3x32x32", labels=labelled[2], **IMAGENET)
    with warnings.catch_warnings(action="error"):
        assert convscope.predict(model, labelled[0][0])[0].label in labelled[2]


def test_a_module_of_an_unusual_size_is_measured_at_it():
    net = nn.Sequential(nn.Conv2d(1, 2, 3), nn.Flatten(), nn.Linear(2 * 9 * 15, 3))
    assert convscope.summarise(net, input=(1, 11, 17)).macs == 2 * 9 * 15 * (9 + 3)


def test_only_a_module_that_has_learned_counts_as_trained(net):
    assert not convscope.load_model(net).trained
    net(torch.rand(4, 3, 32, 32)).sum().backward()
    torch.optim.SGD(net.parameters(), 0.01).step()
    assert convscope.load_model(net).trained


def test_a_module_has_no_scores_to_compare(net):
    for choose in (convscope.compare, partial(convscope.best_model, macs="1M")):
        with pytest.raises(InputError, match="has no scores yet"):
            choose([net])
