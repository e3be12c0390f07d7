"""The runs that a network of separable branches gives rise to."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import safetensors.torch
import torch
from pydantic import BaseModel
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
from convscope.jobs.planning import planned_run
from convscope.jobs.protocol import Child
from convscope.jobs.results import finished_fields, hits_file, scored_split
from convscope.model import Blueprint, weights_of
from convscope.tasks.classification.metrics import logits_on, score
from convscope.workspace import Run
from convscope.workspace.run import WEIGHTS, Kind

# What describes the whole network, and so is not passed on to its branches.
OF_THE_NETWORK = {"model", "structure", "input", "task", "params", "macs", "peak_bytes", "settings"}


class BranchSettings(BaseModel, extra="allow"):
    """The branches that a run keeps, beside its parent's settings."""

    branches: list[str]


def branch_runs(
    finished: Run, blueprint: Blueprint, network: nn.Module, data: DataSet
) -> Iterator[Child]:
    """A run for each choice of branches. The whole is the finished run itself."""
    whole = blueprint.architecture
    if whole is None or blueprint.transforms:  # its layers are not those of a description
        return
    ends = separable_branches(whole)
    if not ends:
        return
    splits = data.splits["val"], scored_split(finished, data)
    logits = [branch_logits(network, whole, blueprint, split) for split in splits]
    weights = weights_of(network)
    inherited = {key: value for key, value in finished if key not in OF_THE_NETWORK}
    for some in proper_subsets(whole):
        positions = [ends.index(end) for end in some]
        summed = (each[:, positions].sum(1) for each in logits)
        val, test = map(score, summed, splits)
        part = keep_branches(whole, some)
        fields = inherited | {
            "id": "-".join([finished.id, *(str(position + 1) for position in positions)]),
            "name": with_branches(finished.name, some),
            "created": datetime.now(UTC),
            "kind": Kind.BRANCHES,
            "parent": finished.id,
            **finished_fields(finished.train_seconds or 0, val, test, len(splits[1])),
        }
        kept = {layer.id for layer in part.layers}
        own = {key: value for key, value in weights.items() if key.partition(".")[0] in kept}
        files = {WEIGHTS: safetensors.torch.save(own), **hits_file(test)}
        settings = BranchSettings.model_validate(finished.settings | {"branches": some})
        run, contents = planned_run(blueprint.replace(source=part), fields, files, settings)
        yield Child(run, dict(contents))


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
