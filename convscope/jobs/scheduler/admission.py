"""What a run needs, and whether a visitor's quota lets it into the queue."""

from collections.abc import Sequence

from convscope.analysis.memory import COPIES_OF_WEIGHTS, training_bytes
from convscope.analysis.summary import BYTES_A_VALUE
from convscope.errors import InputError
from convscope.jobs.planning import Planned
from convscope.model import Blueprint
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import BLUEPRINT, START


def memory_for(workspace: Workspace, run: Run, blueprint: Blueprint | None = None) -> int:
    """Estimates a run's memory with its real batch, which is smaller where images are few."""
    batch = run.recipe.batch_size(workspace.data.counts(run.data_reference)["train"])
    return training_bytes(blueprint or blueprint_of(workspace, run), batch)


def require_places(workspace: Workspace, more: int) -> None:
    if not workspace.quota:
        return
    active = len(workspace.runs.active())
    if active + more > workspace.quota.runs:
        raise InputError(
            f"You have {active} runs in the queue, and {more} more would pass your quota of "
            f"{workspace.quota.runs}. Queue fewer, or wait for some to end."
        )


def admit(workspace: Workspace, planned: Sequence[Planned], most_threads: int) -> None:
    """Refuses all of the runs if one is past the quota."""
    quota = workspace.quota
    if not quota:
        return
    require_places(workspace, len(planned))
    # Each keeps its weights, and one at a time a checkpoint, which is several times as large.
    weights = [BYTES_A_VALUE * run.params for run, _ in planned]
    workspace.require_room(sum(weights) + COPIES_OF_WEIGHTS // 2 * max(weights, default=0))
    for run, files in planned:
        if (run.recipe.seconds or 0) > quota.seconds:
            raise InputError(
                f"A run may take {quota.turn} at a time on this server. "
                "Give it a shorter budget, or one in epochs."
            )
        if (run.recipe.threads or 1) > most_threads:
            raise InputError(
                f"The most threads that a run may have on this server is {most_threads}. "
                "Leave the recipe's threads empty."
            )
        if BLUEPRINT in files:
            blueprint = Blueprint.model_validate_json(files[BLUEPRINT])
            needed = memory_for(workspace, run, blueprint)
            way_out = "Use a smaller batch, image size or network."
            quota.require_memory(f"Training `{run.name}`", needed, way_out)
            if blueprint.source.has_weights and START not in files:
                workspace.require_download(blueprint.name)
