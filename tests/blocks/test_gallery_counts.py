import pytest

from convscope.architecture import fit, from_yaml, gallery, to_yaml
from convscope.architecture.scaling import scale

# Parameters and MACs of torchvision's or timm's network of the same name, at 1,000 classes.
LIBRARY_COUNTS = {
    "alexnet": (61_100_840, 714_188_480),
    "vgg16": (138_357_544, 15_470_264_320),
    "googlenet": (6_624_904, 1_498_376_192),
    "resnet18": (11_689_512, 1_814_073_344),
    "resnet50": (25_557_032, 4_089_184_256),
    "resnext50": (25_028_904, 4_230_479_872),
    "densenet121": (7_978_856, 2_834_161_664),
    "se-resnet50": (28_088_024, 4_091_699_200),
    "squeezenet": (1_248_424, 818_924_576),
    "mobilenet-v1": (4_231_976, 568_740_352),
    "mobilenet-v2": (3_504_872, 300_774_272),
    "mobilenet-v3": (5_483_032, 216_589_760),
    "shufflenet-v2": (2_278_604, 144_907_992),
    "efficientnet-b0": (5_288_548, 385_814_752),
}
# The first layer of PDConv is printed as 198 in the paper, which is a misprint.
PDNET_TABLE_2 = {
    "standard": [464, 4_672, 18_560, 73_984, 295_424],
    "pdconv": [188, 712, 2_448, 8_992, 34_368],
    "dwconv": [94, 704, 2_432, 8_960, 34_304],
    "gconv": [464, 352, 1_280, 4_864, 18_944],
}


@pytest.mark.parametrize(
    ("name", "counts"), [*LIBRARY_COUNTS.items(), ("lenet5", (61_706, 416_520))]
)
def test_counts_are_exact(name, counts):
    fitted = fit(gallery.load(name))
    assert (fitted.params, fitted.macs) == counts


@pytest.mark.parametrize(
    ("name", "cost", "published"),
    [
        ("resnet20", "params", 0.27e6),
        ("wrn-28-10", "params", 36.5e6),
        ("shufflenet-v1", "macs", 140e6),
    ],
)
def test_counts_are_near_the_papers_rounded_figures(name, cost, published):
    assert getattr(fit(gallery.load(name)), cost) == pytest.approx(published, rel=0.015)


@pytest.mark.parametrize(("kind", "params"), PDNET_TABLE_2.items())
def test_pdnet_table_2(kind, params):
    fitted = fit(gallery.load(f"pdnet-table2-{kind}"))
    assert [fitted.step(f"layer{n}").params for n in range(1, 6)] == params
    assert fitted.step("pool5").shape == (256, 20, 20)


def test_googlenet_pays_for_its_auxiliary_classifiers_only_in_training():
    fitted = fit(gallery.load("googlenet"))
    assert sum(step.params for step in fitted.training) == 13_004_888
    assert {"aux1", "aux2"}.isdisjoint(step.id for step in fitted.inferring)


@pytest.mark.parametrize("name", gallery.names("classic") + gallery.names("papers"))
def test_network_is_described_and_can_be_edited(name):
    net = gallery.load(name)
    assert net.name == name and net.year and net.about
    head = fit(net).require().step(net.heads[0].layer)
    assert (head.out_shapes[1][1:] if net.detects else head.shape) == (net.classes,)
    assert from_yaml(to_yaml(net)) == net
    assert fit(scale(net, width=0.5)).require().params < fit(net).params
