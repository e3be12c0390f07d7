"""What a run's record says of its network."""

from typing import Any

from convscope.analysis.memory import peak_bytes
from convscope.analysis.summary import summarise
from convscope.model import Blueprint


def network_fields(blueprint: Blueprint) -> dict[str, Any]:
    """Returns the fields of a `Run` that follow from its blueprint."""
    summary = summarise(blueprint)
    return {
        "model": blueprint.name,
        "structure": blueprint.structure,
        "input": blueprint.shape,
        "task": blueprint.task,
        "params": summary.params,
        "macs": summary.macs,
        "peak_bytes": peak_bytes(blueprint),
    }
