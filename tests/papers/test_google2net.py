import pytest
import safetensors.torch
import torch

from convscope.architecture import fit, gallery
from convscope.blocks.resfri import ResFRI, SplitResFRI
from convscope.jobs.kinds.train.job import TrainJob
from convscope.jobs.kinds.train.planning import plan_study
from convscope.jobs.protocol import File, Orders
from convscope.model import Blueprint
from convscope.recipe import make_recipe
from convscope.studies.ready_made import Edit
from convscope.training.zeros import passage_pruning
from convscope.workspace.run import BLUEPRINT, CHECKPOINT, WEIGHTS


def changed(name, **options):
    return Edit(block="resfri", options=options).apply(gallery.load(name))


@pytest.mark.parametrize(
    ("name", "params", "giga_macs"),
    [
        ("google2net-add", 12_184_298, 2.742),
        ("google2net-concat", 13_431_018, 3.017),
        ("google2net-split-add", 8_431_124, 1.973),
        ("google2net-split-concat", 8_754_772, 2.046),
        ("googlenet-cifar", 6_166_250, 1.522),
    ],
)
def test_counts_are_exact(name, params, giga_macs):
    fitted = fit(gallery.load(name))
    assert (fitted.params, round(fitted.macs / 1e9, 3)) == (params, giga_macs)


@pytest.mark.parametrize(
    ("name", "options", "params"),
    [
        ("google2net-add", {"residual": False}, 8_971_930),
        ("google2net-concat", {"residual": False}, 10_218_650),
        ("google2net-add", {"passages": "none"}, 9_378_618),
    ],
)
def test_ablations_have_the_papers_counts(name, options, params):
    assert fit(changed(name, **options)).params == params


def test_pruning_saves_no_cost():
    pruned, whole = (fit(changed("tiny-google2net", prune=share)) for share in (0.9, 0))
    assert (pruned.params, pruned.macs) == (whole.params, whole.macs)


@pytest.mark.parametrize(("passages", "reached"), [("add", 32), ("concat", 32), ("none", 8)])
def test_passages_carry_the_first_share_of_a_split_to_every_branch(passages, reached):
    torch.manual_seed(0)
    block, x = SplitResFRI(16, passages=passages, residual=False), torch.randn(4, 16, 6, 6)
    other = torch.cat([torch.randn(4, 6, 6, 6), x[:, 6:]], dim=1)
    differs = (block(x) != block(other)).any(dim=(0, 2, 3))
    assert differs.tolist() == [True] * reached + [False] * (32 - reached)


def test_only_whole_blocks_with_addition_are_pruned_by_default():
    blocks = (
        ResFRI(16),
        ResFRI(16, passages="concat"),
        ResFRI(16, passages="none"),
        SplitResFRI(16),
    )
    found = [len(passage_pruning(torch.nn.Sequential(block))) for block in blocks]
    assert found == [1, 0, 0, 0]


def test_the_same_weights_stay_zero_through_resuming_and_extending(workspace, small_data):
    recipe = make_recipe(epochs=0.25, precision="float32", device="cpu", size=16)
    ((run, files),) = plan_study(workspace, [gallery.load("tiny-google2net")], small_data, recipe)
    blueprint, data = (
        Blueprint.model_validate_json(files[BLUEPRINT]),
        workspace.data.load(small_data),
    )

    def files_of(stop=False, **more):
        job = TrainJob(
            run.model_copy(update={"fingerprint": data.fingerprint}), blueprint, data, 1, **more
        )
        events = job.events(lambda: Orders(stop=stop))
        return {event.name: event.content for event in events if isinstance(event, File)}

    def zeros(weights):
        tensors = safetensors.torch.load(weights).items()
        return {k: v == 0 for k, v in tensors if v.dim() == 4 and (v == 0).any()}

    whole = files_of()[WEIGHTS]
    assert len(zeros(whole)) == 9 and all(".passages." in name for name in zeros(whole))
    assert all(mask.sum() == round(0.7 * mask.numel()) for mask in zeros(whole).values())
    assert files_of(checkpoint=files_of(stop=True)[CHECKPOINT])[WEIGHTS] == whole
    extended = files_of(start=whole)[WEIGHTS]
    assert extended != whole
    torch.testing.assert_close(zeros(extended), zeros(whole))
