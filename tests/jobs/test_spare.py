import subprocess
import sys
from contextlib import closing

import psutil

from convscope.jobs.workers import spare
from convscope.jobs.workers.local import LocalWorkers
from convscope.quota import Quota


def process_used(quota=None):
    with closing(LocalWorkers(quota)) as workers, workers.lease() as worker:
        return worker.process


def test_the_next_call_takes_the_last_ones_worker_unless_it_died_or_serves_visitors():
    first = process_used()
    assert process_used() is first
    assert process_used(Quota()).poll() is not None and first.poll() is None
    first.kill()
    first.wait()
    assert process_used() is not first


def test_a_worker_that_nobody_takes_ends(monkeypatch):
    monkeypatch.setattr(spare, "LINGER_SECONDS", 0.1)
    assert process_used().wait(60) is not None


def test_a_command_starts_its_worker_before_pytorch_and_leaves_none_behind():
    code = (
        "import sys, psutil; from convscope.jobs.workers import spare; spare.start_early();"
        "assert 'torch' not in sys.modules; print(*(p.pid for p in psutil.Process().children()))"
    )
    pid = int(subprocess.check_output([sys.executable, "-c", code]))
    assert not psutil.pid_exists(pid)
