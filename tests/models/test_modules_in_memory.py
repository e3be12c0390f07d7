import copy
from zipfile import ZipFile

import pytest
import torch
import torchvision
from torch import nn

import convscope
from convscope.adding.preparing import model_of
from convscope.errors import InputError
from convscope.usercode.trust import UntrustedCodeError
from convscope.workspace.added import added_runs
from convscope.workspace.lookup import find_blueprint, find_model, find_source, require_run
from tests.models import networks


def local_network():
    """Its class can be imported from nowhere, as in a notebook."""

    class Local(networks.Pooled):
        def __init__(self):
            super().__init__()
            self.scale = torch.tensor(2.0)
            self.register_buffer("shift", torch.ones(1), persistent=False)

        def forward(self, x):
            return self.head(self.embed(self.scale * x + self.shift)).log_softmax(1)

    return Local()


def changed_resnet():
    network = torchvision.models.ResNet(torchvision.models.resnet.BasicBlock, [1, 1, 1, 1])
    network.layer3 = network.layer4 = nn.Identity()
    network.fc = nn.Linear(128, 3)
    return network


def test_a_module_is_left_as_it_was(workspace):
    module = local_network()
    before = copy.deepcopy(module)
    kind, forward = type(module), type(module).forward
    random_state = torch.get_rng_state()
    model = find_model(workspace, nn.DataParallel(module))

    assert torch.equal(torch.get_rng_state(), random_state)
    assert (type(module), type(module).forward) == (kind, forward)
    assert module.training and all(parameter.requires_grad for parameter in module.parameters())
    torch.testing.assert_close(module.state_dict(), before.state_dict())
    images = torch.randn(2, 3, 32, 32)
    torch.testing.assert_close(model.logits(images).log_softmax(1), before.eval()(images))
    assert find_source(workspace, module) == find_blueprint(workspace, module).source
    assert added_runs(workspace) == []


def test_a_module_is_fine_tuned_in_a_worker_and_stored_once(workspace, small_data):
    module = local_network()
    nn.init.normal_(module.features[1].weight)  # or it would be taken for untrained
    model = model_of(module, mean=0.5, std=0.25)
    (run,) = convscope.train(model, small_data, epochs=0.1)
    assert (run.status, run.parent) == ("finished", "Local")
    assert require_run(workspace, model).id == "Local"
    assert len(added_runs(workspace)) == 1


def test_a_module_that_is_no_classifier_is_refused(workspace):
    with pytest.raises(InputError, match="Only classifiers"):
        find_model(workspace, nn.Conv2d(3, 3, 1))


@pytest.mark.parametrize(
    "make", [local_network, networks.Attending, networks.softmaxed, changed_resnet]
)
def test_a_module_travels_as_code_that_can_be_read(make, tmp_path):
    module = make().eval()
    file = convscope.export_model(
        model_of(module, input="3x32x32"), "run", tmp_path / "m.convscope"
    )
    receiver = convscope.Workspace(tmp_path / "receiver")
    with pytest.raises(
        UntrustedCodeError, match=f"restore_module.(torch.nn.)?{type(module).__name__}"
    ):
        convscope.import_run(file, workspace=receiver)
    run = convscope.import_run(file, trust_code=True, workspace=receiver)
    images = torch.randn(2, 3, 32, 32)
    assert torch.equal(find_model(receiver, run).logits(images).argsort(), module(images).argsort())


def test_a_module_with_a_lambda_is_pickled_and_stays_in_its_workspace(workspace, tmp_path):
    model = model_of(networks.residual())
    with pytest.raises(InputError, match="Put its class in a file"):
        convscope.export_model(model, "run", tmp_path / "m.convscope")
    with ZipFile(tmp_path / "m.convscope", "w") as archive:
        archive.writestr("manifest.json", '{"format": 1}')
        archive.writestr("blueprint.json", model.blueprint.model_dump_json())
        archive.writestr("weights.safetensors", model.weights())
    with pytest.raises(InputError, match="no run file may hold it"):
        convscope.import_run(tmp_path / "m.convscope", trust_code=True)

    origin = model.blueprint.source.origin
    for change in ({"python": "2.7"}, {"structure": origin.structure[:400]}):
        with pytest.raises(InputError, match="cannot be built now"):
            origin.model_copy(update=change).create()
