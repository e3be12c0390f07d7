"""Each kind of run is a package here, with its request in `planning` and its work in `job`."""

from importlib import import_module

from convscope.jobs.protocol import Job
from convscope.workspace import Run, Workspace


def job_for(workspace: Workspace, run: Run, threads: int, local: bool) -> Job:
    """A worker that is not `local` does not share our files, so it is sent the data itself."""
    data = workspace.data if local else workspace.data.load(run.data_reference)
    # Imported on first use, since Optuna and Torch-Pruning are slow to load.
    module = import_module(f"convscope.jobs.kinds.{run.kind}.job")
    return module.make_job(workspace, run, data, threads)
