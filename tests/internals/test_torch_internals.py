import torch

from convscope.internals import torch as internals


def test_a_dispatch_mode_sees_operators_and_which_of_them_allocate():
    seen = {}

    class Watching(internals.TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            seen[str(func)] = internals.allocates(func)
            return func(*args, **(kwargs or {}))

    ones = torch.ones(4)
    with Watching():
        (ones + ones).view(2, 2).relu_()
    assert seen == {
        "aten.add.Tensor": True,
        "aten.view.default": False,
        "aten.relu_.default": False,
    }


def test_tensors_are_found_in_any_nest():
    one, two = torch.ones(1), torch.ones(2)
    assert list(map(len, internals.tensors_in({"a": (one, 3), "b": [None, two]}))) == [1, 2]


def test_a_view_is_told_from_its_base():
    base = torch.ones(4)
    assert internals.is_view(base[:2]) and not internals.is_view(base)


def test_lists_are_added_pair_by_pair():
    sums = internals.add_each([torch.ones(1), torch.ones(2)], [torch.ones(1), torch.zeros(2)])
    assert [one.tolist() for one in sums] == [[2], [1, 1]]


def test_the_processor_is_asked_about_bfloat16():
    assert internals.cpu_has_bfloat16() in (True, False)


def test_a_modules_own_tensors_include_absent_ones():
    parameters, buffers = internals.own_tensors(torch.nn.BatchNorm2d(2, affine=False))
    assert parameters == {"weight": None, "bias": None}
    assert list(buffers) == ["running_mean", "running_var", "num_batches_tracked"]


def test_hooks_are_seen_and_can_be_dropped_from_a_copy():
    layer = torch.nn.ReLU()
    assert internals.is_plain(layer, torch.nn.ReLU)
    layer.register_forward_pre_hook(lambda _, x: x[0] + 1)
    layer.register_forward_hook(lambda _, x, y: 2 * y)
    view = internals.shallow_copy(layer)
    internals.drop_forward_hooks(view)
    assert not internals.is_plain(layer, torch.nn.ReLU)
    assert (layer(torch.ones(1)), view(torch.ones(1))) == (4, 1)
