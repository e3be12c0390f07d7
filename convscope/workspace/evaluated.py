"""Keeps an added model's test score as a run, so that it can be compared and compressed."""

import json
from datetime import UTC, datetime

import numpy as np
import safetensors.torch
import torch

from convscope.data.dataset import DataSet
from convscope.inference.evaluation import Evaluation
from convscope.model import Model, weights_of
from convscope.tasks.classification.metrics import score
from convscope.workspace.added import evaluations_of
from convscope.workspace.run import BLUEPRINT, HITS, WEIGHTS, Kind, Run, new_id
from convscope.workspace.workspace import Workspace


def keep_evaluation(
    workspace: Workspace, added: Run, reference: str, evaluation: Evaluation
) -> Run | None:
    """The run for an added model on this data, which is stored unless it is there already.

    Returns None unless the model has just the data's classes, and all test images were scored.
    """
    data = evaluation.selection.data
    model = evaluation.match.model
    order = evaluation.match.numbers
    if earlier := evaluation_on(workspace, added, data):
        return earlier
    rows = _test_rows(evaluation)
    if rows is None or sorted(order) != list(range(len(model.labels))):
        return None
    weights = _in_order(model, order)
    if weights is None:
        return None
    probabilities = torch.as_tensor(evaluation.probabilities)[rows][:, order]
    test = score(probabilities.clamp(min=1e-30).log(), data.scored_test)
    fields = {
        "id": new_id(),
        "kind": Kind.EVALUATED,
        "created": datetime.now(UTC),
        "parent": added.id,
        "data": data.outline.name,
        "data_reference": reference,
        "fingerprint": data.fingerprint,
        "data_warnings": data.warnings,
        "test_images": len(rows),
        **{f"test_{key}": value for key, value in test.metrics.items()},
    }
    run = Run.model_validate(dict(added) | fields)
    assert test.hits is not None
    files = {
        BLUEPRINT: model.blueprint.replace(labels=data.classes).model_dump_json().encode(),
        WEIGHTS: weights,
        HITS: json.dumps("".join("01"[int(hit)] for hit in test.hits)).encode(),
    }
    workspace.runs.add([(run, files)], owner=None)
    return run


def evaluation_on(workspace: Workspace, added: Run, data: DataSet) -> Run | None:
    evaluations = evaluations_of(workspace, added)
    return next((run for run in evaluations if run.fingerprint == data.fingerprint), None)


def _test_rows(evaluation: Evaluation) -> list[int] | None:
    """Where the test images that runs are scored on lie among those that were evaluated."""
    data = evaluation.selection.data
    places = {position: row for row, position in enumerate(evaluation.selection.positions)}
    wanted = [("test", int(row)) for row in data.scored_rows]
    return [places[one] for one in wanted] if wanted and places.keys() >= set(wanted) else None


def _in_order(model: Model, order: np.ndarray) -> bytes | None:
    """The weights with the last layer's outputs in the data's order, as training expects them."""
    weights = weights_of(model.module)
    if (order != np.arange(len(order))).any():
        head = model.blueprint.source.head_name
        if head is None:
            return None
        for key in weights.keys() & {f"{head}.weight", f"{head}.bias"}:
            is_binary = len(weights[key]) == 1
            weights[key] = -weights[key] if is_binary else weights[key][order]
    return safetensors.torch.save(weights)
