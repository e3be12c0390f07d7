import pytest

from convscope import Architecture, InputError
from convscope.architecture import fit, gallery
from convscope.search.networks.limits import candidate, find_start
from convscope.search.networks.marks import options_of, read_marks, suggested
from convscope.search.networks.ready_made import SPACES
from convscope.search.networks.settings import Options
from convscope.search.networks.space import Space, changed

PLAIN = gallery.load("tiny-plain")


@pytest.mark.parametrize("name", ["tiny-se", "poss-cnn", "resnet20", "tiny-pdnet"])
def test_ready_made_spaces_hold_the_network_itself_and_its_neighbours_fit(name):
    net = gallery.load(name)
    for kind in SPACES:
        space = Space.of(net, [kind])
        assert space.candidate(space.own_picks) == net
        for position, mark in enumerate(space.marks):
            other = (space.own_picks[position] + 1) % len(mark.values)
            neighbour = space.candidate(changed(space.own_picks, {position: other}))
            assert neighbour != net and not fit(neighbour).problems, mark.rule


def test_layers_that_differ_are_marked_apart_so_that_the_network_is_a_candidate():
    layers = [{"block": "conv", "kernel": 1 + n % 2 * 2} for n in range(14)]
    layers[3]["activation"] = "gelu"
    net = Architecture.from_data({"layers": [*layers, "classifier"]})
    space = Space.of(net, ["kernels", "activations"])
    assert len(space.marks) == 4 and space.candidate(space.own_picks) == net


def test_a_candidate_takes_blocks_options_pooling_and_omissions_together():
    rules = [
        "block1.attention=none,se", "block1+block3.block=conv,residual", "block2.repeat=0,1",
        "block3.shrink=stride,max-pool", "block3.channels=48,24",
    ]  # fmt: skip
    space = Space.of(PLAIN, rules=rules)
    assert [layer.as_data() for layer in space.candidate((1, 1, 0, 1, 0)).layers[1:4]] == [
        {"block": "residual", "channels": 32, "stride": 2, "attention": "se", "id": "block1"},
        {"block": "pool", "mode": "max", "kernel": 2, "stride": 2, "ceil": True, "id": "pool1"},
        {"block": "residual", "channels": 24, "stride": 1, "id": "block3"},
    ]
    assert space.candidate((0, 0, 1, 0, 0)) == space.candidate((1, 0, 1, 0, 0))


def test_an_own_mark_wins_over_a_ready_made_one():
    marks = Space.of(PLAIN, ["widths"], ["block2.channels=8,12"]).marks
    assert [m.rule for m in marks[1:3]] == ["block1.channels=16,24,32,48", "block2.channels=8,12"]


def test_every_suggested_value_can_be_marked_and_read_back():
    net = gallery.load("tiny-inception")
    for layer in ("stem", "block1", "head"):
        for option in options_of(net, [layer]):
            rule = f"{layer}.{option}={','.join(suggested(net, [layer], option))}"
            (mark,) = read_marks(net, [rule])
            assert read_marks(net, [mark.rule]) == [mark]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("kernel=3,5", "Write LAYERS.OPTION=A,B"),
        ("blok1.kernel=3,5", "Did you mean `block1`"),
        ("stem.kernal=3,5", "Did you mean `kernel`"),
        ("stem.kernel=3,99", "from 1 to 63"),
        ("stem.block=conv,residul", "Did you mean `residual`"),
        ("stem.channels=" + ",".join(map(str, range(1, 30))), "at most 20 values"),
    ],
)
def test_a_bad_mark_is_named_with_its_cause(rule, message):
    with pytest.raises(InputError, match=f"In the mark .*{message}"):
        Space.of(PLAIN, rules=[rule])


def test_a_limit_is_refused_with_the_smallest_figure_and_met_at_that_figure():
    space = Space.of(PLAIN, ["widths", "kernels"])
    smallest = fit(space.candidate((0,) * len(space.marks)))
    with pytest.raises(InputError, match=f"The smallest needs {smallest.macs:,}"):
        find_start(space, Options(max_macs=smallest.macs - 1))
    with pytest.raises(InputError, match=f"The smallest needs {smallest.params:,}"):
        find_start(space, Options(max_params=100))
    assert set(find_start(space, Options(max_macs=smallest.macs))) == {0}
    assert find_start(space, Options(max_macs=1e9)) == space.own_picks


def test_a_space_in_which_nothing_fits_is_refused():
    with pytest.raises(InputError, match=r"No candidate fits.*groups must divide"):
        find_start(Space.of(PLAIN, rules=["stem.groups=5,7"]), Options())


def test_filling_brings_a_candidate_to_just_under_the_limit():
    space = Space.of(PLAIN, rules=["block2.repeat=0,3"])
    for picks in ((0,), (1,)):
        assert 9e6 < fit(candidate(space, picks, Options(max_macs=1e7, fill=True))).macs <= 1e7
