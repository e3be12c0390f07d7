"""Which job does a run's work."""

from importlib import import_module

from convscope.jobs.protocol import Job
from convscope.workspace import Run, Workspace
from convscope.workspace.run import Kind

# Imported on first use, since Optuna and Torch-Pruning are slow to load.
_MODULES = {
    Kind.TRAIN: "train",
    Kind.COMPRESS: "compress",
    Kind.SEARCH: "search",
    Kind.POLICY: "policy",
}


def job_for(workspace: Workspace, run: Run, threads: int, local: bool) -> Job:
    """A worker that is not `local` does not share our files, so it is sent the data itself."""
    data = workspace.data if local else workspace.data.load(run.data_reference)
    module = import_module(f"convscope.jobs.kinds.{_MODULES[run.kind]}.job")
    return module.make_job(workspace, run, data, threads)
