"""A real cluster of two nodes, in a network namespace that has nothing but loopback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ISOLATED = [
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]


def test_runs_train_on_a_cluster_and_survive_a_lost_node(small_data, tmp_path):
    pytest.importorskip("ray")
    if sys.platform != "linux" or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("a network namespace cannot be made here")
    # Without this file Ray asks cloud metadata services where it runs, even with statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    environment = {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # makes the nodes use loopback addresses
    }
    subprocess.run(
        [*ISOLATED, sys.executable, "-m", "tests.jobs.ray_story", small_data],
        env=os.environ | environment,
        cwd=Path(__file__).parents[2],
        check=True,
        timeout=400,
    )
