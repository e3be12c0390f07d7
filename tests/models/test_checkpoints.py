import os

import pytest
import timm
import torch
import torchvision
from torch import nn

from convscope.api.adding import add_model
from convscope.errors import InputError
from convscope.workspace.lookup import find_model
from tests.models import networks


def added(tmp_path, content, source=f"{networks.__file__}:Viewing", **options):
    torch.save(content, tmp_path / "saved.pt")
    return add_model(source, "mine", weights=tmp_path / "saved.pt", **options)


def test_nothing_in_a_pickle_is_run(tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    added(tmp_path, {"model": networks.Viewing().state_dict(), "extra": Call()})
    assert not (tmp_path / "ran").exists()


def test_a_mismatch_names_the_tensors(tmp_path, workspace):
    state = networks.Viewing().state_dict()
    del state["conv2.bias"]
    state |= {"conv3.weight": torch.ones(2), "fc1.weight": torch.ones(24, 100)}
    wanted = r"lacks `conv2.bias`.*no `conv3.weight`.*`fc1.weight` \(24×100 in the file, 24×200"
    with pytest.raises(InputError, match=wanted):
        added(tmp_path, state)
    assert workspace.runs.find("mine") is None


def test_a_deeper_networks_checkpoint_is_refused_though_it_fills_every_tensor(tmp_path):
    state = networks.Residual([8, 16, 16]).state_dict()
    with pytest.raises(InputError, match=r"no `blocks\.2\.conv\.weight`"):
        added(tmp_path, state, f"{networks.__file__}:residual")


def test_diverged_weights_are_refused(tmp_path):
    state = networks.Viewing().state_dict() | {"fc2.bias": torch.full([10], torch.nan)}
    with pytest.raises(InputError, match=r"not numbers in `fc2\.bias`"):
        added(tmp_path, state)


@pytest.mark.parametrize("length", [0, 5, 2000, -30])
@pytest.mark.parametrize("as_zip", [True, False])
def test_a_truncated_file_is_refused(length, as_zip, tmp_path):
    path = tmp_path / "saved.pt"
    torch.save(networks.Viewing().state_dict(), path, _use_new_zipfile_serialization=as_zip)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match="is damaged"):
        add_model(f"{networks.__file__}:Viewing", "mine", weights=path)


def test_half_precision_and_another_number_of_classes(tmp_path, workspace):
    network = networks.Viewing(num_classes=4).half()
    added(tmp_path, network.state_dict())
    images = torch.randn(2, 3, 32, 32)
    torch.testing.assert_close(
        find_model(workspace, "mine").logits(images), network.float()(images)
    )


def test_library_networks_that_were_fine_tuned_elsewhere(tmp_path, workspace):
    wrapped = torchvision.models.shufflenet_v2_x0_5()
    wrapped.fc = nn.Sequential(nn.Dropout(), nn.Linear(1024, 3))
    grey = timm.create_model("test_resnet", num_classes=3, in_chans=1)
    cases = [
        (wrapped, "torchvision:shufflenet_v2_x0_5", {"input": "3x64x64"}),
        (grey, "timm:test_resnet", {"arguments": {"in_chans": 1}, "labels": list("abc")}),
    ]
    for network, source, options in cases:
        run = added(tmp_path, network.eval().state_dict(), source, replace=True, **options)
        model = find_model(workspace, run)
        images = torch.randn(2, *run.input)
        torch.testing.assert_close(model.logits(images), network(images))
        assert len(model.labels) == 3
