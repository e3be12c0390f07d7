"""The runs that a network of separable branches gives rise to."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import safetensors.torch
import torch
from torch import Tensor, fx, nn

from convscope.architecture import Architecture, fit
from convscope.architecture.branches import (
    keep_branches,
    proper_subsets,
    separable_branches,
    with_branches,
)
from convscope.architecture.build import graph_of
from convscope.architecture.fitting import feeding
from convscope.data.dataset import DataSet, Split
from convscope.jobs.kinds.train.planning import planned_run
from convscope.jobs.protocol import Child
from convscope.model import Blueprint, weights_of
from convscope.tasks import task_of
from convscope.tasks.classification.metrics import logits_on, score
from convscope.workspace import Run
from convscope.workspace.run import WEIGHTS, Kind

# What describes the training, which the branches share with the whole.
SHARED = (
    "status", "progress", "study", "earlier", "data", "data_reference", "fingerprint",
    "recipe", "seed", "setup", "train_seconds", "test_images",
)  # fmt: skip


def branch_runs(
    finished: Run, blueprint: Blueprint, network: nn.Module, data: DataSet
) -> Iterator[Child]:
    """A run for each choice of branches. The whole is the finished run itself."""
    whole = blueprint.source
    if isinstance(whole, str) or blueprint.transforms:  # its layers are not those of a description
        return
    if not (ends := separable_branches(whole)):
        return
    logits = {
        name: branch_logits(network, whole, blueprint, data.splits[name])
        for name in ("val", "test")
    }
    weights = weights_of(network)
    for some in proper_subsets(whole):
        positions = [ends.index(end) for end in some]
        val, test = (score(logits[name][:, positions].sum(1), data.splits[name]) for name in logits)
        part = keep_branches(whole, some)
        fields = {key: getattr(finished, key) for key in SHARED} | {
            "id": "-".join([finished.id, *(str(position + 1) for position in positions)]),
            "name": with_branches(finished.name, some),
            "created": datetime.now(UTC),
            "kind": Kind.BRANCHES,
            "parent": finished.id,
            "settings": finished.settings | {"branches": list(some)},
            **task_of(blueprint).results(val, test),
        }
        kept = {layer.id for layer in part.layers}
        own = {key: value for key, value in weights.items() if key.partition(".")[0] in kept}
        files = {WEIGHTS: safetensors.torch.save(own)}
        yield Child(*planned_run(blueprint.replace(source=part), fields, files))


def with_their_branches(runs: Sequence[Run], known: Sequence[Run]) -> list[Run]:
    """Each run, followed by those among `known` that its branches make, cheapest first."""
    found: dict[str, Run] = {}
    for run in runs:
        own = (r for r in known if r.kind is Kind.BRANCHES and r.parent == run.id)
        found |= {r.id: r for r in (run, *sorted(own, key=lambda r: r.macs))}
    return list(found.values())


def branch_logits(
    network: nn.Module, whole: Architecture, blueprint: Blueprint, split: Split
) -> Tensor:
    """Images × branches × classes. One pass scores every choice of branches."""
    ends = separable_branches(whole)
    apart = fx.GraphModule(network, graph_of(feeding(fit(whole).steps, ends), ends)).eval()
    device = next(network.parameters()).device
    return logits_on(lambda x: torch.stack(apart(x), 1), split, blueprint.preprocessing, device)
