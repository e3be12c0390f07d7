import linecache
import pickle

import pytest
import torch

from convscope.architecture import Architecture, build
from convscope.blocks.catalogue import SCRIPTED
from convscope.errors import InputError
from convscope.model import Blueprint

IMPORTS = """\
import torch
import torch.nn.functional as F
from torch import nn
from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help
"""
HELPERS = """\
SETTINGS = {"gain": 2}
OFFSET = torch.tensor(1.0)
x = open

def lift(x):
    return F.relu(x) * SETTINGS["gain"] + OFFSET
"""
BLOCK = """\
class Lift(nn.Module):
    sign = 1

    def __init__(self, power: int = 1):
        super().__init__()
        self.power = power

    def forward(self, x):
        return self.sign * lift(x) ** self.power

register(Lift, "lift", "Lift", Family.OWN, "Lifts.", options={"power": Help("How often.", 1, 3)})
"""


@pytest.fixture
def run_cell(monkeypatch):
    """Runs text as a notebook does, which keeps each cell in `linecache`."""
    names = {"__name__": "__main__"}

    def run(text, keep_source=True):
        place = f"<cell {hash((text, keep_source))}>"
        if keep_source:
            entry = (len(text), None, text.splitlines(keepends=True), place)
            monkeypatch.setitem(linecache.cache, place, entry)
        exec(compile(text, place, "exec"), names)

    run(IMPORTS)
    run(HELPERS)
    return run


def lifted():
    return Architecture.from_data({"layers": ["lift"]})


def of_one(network):
    return Blueprint.of(network).build()(torch.ones(1, 3, 2, 2)).mean().item()


def test_a_block_is_written_out_with_only_what_it_uses(run_cell):
    run_cell(BLOCK)
    (text,) = lifted().python_blocks["lift"].code.files.values()
    assert "def lift(x):" in text and "pickle" not in text and "open" not in text
    assert lifted().entries["lift"].options["power"].help.high == 3
    sent = pickle.dumps(lifted())
    SCRIPTED.clear()
    assert of_one(pickle.loads(sent)) == 3


def test_a_cell_that_is_run_again_changes_the_block(run_cell):
    run_cell(BLOCK)
    network = lifted()
    first = Blueprint.of(network)
    run_cell(BLOCK)
    assert Blueprint.of(network).structure == first.structure
    run_cell(BLOCK.replace("sign = 1", "sign = -1"))
    assert of_one(network) == -3 and Blueprint.of(network).structure != first.structure
    run_cell("SETTINGS['gain'] = 4")
    assert of_one(network) == -5
    run_cell("def lift(x):\n    return x")
    assert of_one(network) == -1
    assert build(first.architecture)(torch.ones(1, 3, 2, 2)).mean() == 3


def test_a_class_without_source_is_pickled(run_cell):
    run_cell(BLOCK, keep_source=False)
    assert of_one(lifted()) == 3


def test_an_attribute_that_is_set_afterwards_counts(run_cell):
    run_cell(BLOCK + "Lift.sign = 2")
    assert of_one(lifted()) == 6


def test_a_class_in_a_function_keeps_its_closure(run_cell):
    indented = "".join(f"    {line}\n" for line in BLOCK.splitlines())
    run_cell(f"def make(lift):\n{indented}\nmake(torch.exp)")
    assert of_one(lifted()) == pytest.approx(torch.e)


def test_a_decorated_forward_is_no_join(run_cell):
    run_cell(BLOCK.replace("    def forward", "    @torch.no_grad()\n    def forward"))
    assert of_one(lifted()) == 3


def test_a_block_that_cannot_travel_breaks_only_itself(run_cell):
    run_cell("import threading\nOFFSET = threading.Lock()\n" + BLOCK)
    assert of_one(Architecture.from_data({"layers": ["activation"]})) == 1
    with pytest.raises(InputError, match="cannot be sent to a worker"):
        lifted()
    run_cell("OFFSET = 0")
    assert of_one(lifted()) == 2


def test_a_name_that_ships_is_refused(run_cell):
    with pytest.raises(InputError, match="`se` is taken"):
        run_cell(BLOCK.replace('"lift"', '"se"'))
