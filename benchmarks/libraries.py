"""The share of library networks that can be summarised, tabled and drawn: all of torchvision, and
a seeded sample of timm. No weights are downloaded."""

import argparse
import random

import timm

from convscope.analysis.memory import peak_bytes
from convscope.analysis.summary import summarise
from convscope.analysis.table import layer_table
from convscope.analysis.viewing import viewing_graph
from convscope.errors import first_line
from convscope.model import Blueprint
from convscope.sources.from_torchvision import TorchvisionSource


def check(name: str) -> None:
    """Raises unless every view works, and the rows add up to the totals."""
    blueprint = Blueprint.of(name)
    summary = summarise(blueprint)
    assert sum(layer.params for layer in summary.layers) == summary.params
    assert sum(layer.macs for layer in summary.layers) == summary.macs > 0
    assert layer_table(blueprint, 1)
    assert viewing_graph(blueprint)
    assert peak_bytes(blueprint)


def sweep(package: str, names: list[str]) -> None:
    failures = 0
    for name in names:
        try:
            check(f"{package}:{name}")
        except Exception as error:
            failures += 1
            print(f"{package}:{name}: {type(error).__name__}: {first_line(error)}", flush=True)
    print(f"{package}: {len(names) - failures} of {len(names)} work", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=100, help="of timm's checkpoints")
    sample = random.Random(0).sample(timm.list_pretrained(), parser.parse_args().sample)
    sweep("torchvision", TorchvisionSource.model_names())
    sweep("timm", sample)
