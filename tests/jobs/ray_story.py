"""What `test_ray.py` runs inside its namespace."""

import json
import os
import subprocess
import sys

import psutil
from ray.cluster_utils import Cluster

from convscope.jobs.scheduler.queue import Queue
from convscope.workspace import Status, Workspace
from convscope.workspace.run import CHECKPOINT
from tests.blocks.own import GATED, NETWORK
from tests.jobs.test_queue import submit, until, workers_of

NODE = {"object_store_memory": 100_000_000}


def files_open_on_the_cluster(workspace):
    """Data that came through the file system would be mapped into the actor's memory."""
    actors = [p for p in psutil.Process().children(recursive=True) if "_Actor" in str(p.cmdline())]
    assert actors
    return [m.path for p in actors for m in p.memory_maps() if str(workspace.folder) in m.path]


def story(cluster, data):
    cluster.add_node(num_cpus=0, include_dashboard=False, **NODE)
    doomed = cluster.add_node(num_cpus=1, **NODE)
    workspace = Workspace()
    store = workspace.runs
    with Queue(workspace, cluster.address) as queue:
        (run,) = submit(queue, data, seconds=10)
        until(store.path(run.id, CHECKPOINT).exists)
        live = store.curve(run.id)
        assert live and store.get(run.id).status is Status.RUNNING
        assert not workers_of(psutil.Process())
        assert not files_open_on_the_cluster(workspace), "a node read the workspace"
        cluster.remove_node(doomed, allow_graceful=False)
        cluster.add_node(num_cpus=1, **NODE)
        (run,) = queue.wait([run])
        assert run.status is Status.FINISHED, run.note
        assert store.curve(run.id)[0] == live[0], "it began again instead of resuming"
    blocks = workspace.folder / "blocks"  # only the command is told of it, and no node
    blocks.mkdir()
    (blocks / "gated.py").write_text(GATED)
    workspace.networks.put("gates", NETWORK)
    command = [sys.executable, "-m", "convscope", "train", "gates", "--data", data, "--json"]
    output = subprocess.check_output(
        [*command, "--epochs", "1", "--ray", cluster.address],
        env=os.environ | {"CONVSCOPE_BLOCKS": str(blocks)},
    )
    assert json.loads(output)[0]["status"] == "finished"


if __name__ == "__main__":
    started = Cluster()
    try:
        story(started, sys.argv[1])
    finally:
        started.shutdown()
