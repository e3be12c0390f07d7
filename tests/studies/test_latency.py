"""A sleeping thread stands for one whose core was taken: its CPU clock stands still."""

import time
from itertools import cycle

import pytest

import convscope
from convscope.analysis.latency import Timing, time_calls
from convscope.jobs import timing
from convscope.jobs.timing import BusyMachine, Latency, known_latencies
from convscope.jobs.workers.local import LocalWorkers

RUN = "tiny-plain@fashion-mini"


def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def latency(ms, high=None, **more):
    figures = Timing(median_ms=ms, low_ms=ms, high_ms=high or ms, **more)
    return Latency(pytorch=figures, onnx=figures, file_bytes=1000, zipped_bytes=900)


@pytest.fixture
def worker_finds(monkeypatch):
    def set_result(found):
        content = found.model_dump_json().encode()
        monkeypatch.setattr(LocalWorkers, "files_from", lambda *_: {"latency": content})

    return set_result


def test_interrupted_passes_are_left_out():
    pauses = cycle([0.004, 0.004, 0])

    def call():
        work(0.0003)
        if pause := next(pauses):
            time.sleep(pause)

    found = time_calls(call, 0.1, patience=60)
    assert not found.disturbed and 0.3 <= found.median_ms < 2


def test_a_timing_that_is_always_interrupted_says_so():
    assert time_calls(lambda: time.sleep(0.002), 0.02, patience=0.1).disturbed


def test_a_cpu_clock_as_coarse_as_windows_still_gives_a_figure(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(time, "thread_time", lambda: now[0] // 0.0156 * 0.0156)
    found = time_calls(lambda: now.append(now.pop() + 0.0001))
    assert not found.disturbed and found.median_ms == pytest.approx(0.1)


def test_a_disturbed_latency_is_not_kept_but_the_files_size_is(workspace, worker_finds, refusal):
    worker_finds(latency(11, interrupted=True))
    assert "no latency was kept" in refusal("compare", RUN, "--cost", "onnx")
    (entry,) = convscope.compare([RUN])
    assert not entry.is_timed and entry.latency == Latency(file_bytes=1000, zipped_bytes=900)
    worker_finds(latency(0.9))
    assert convscope.compare([RUN], cost="onnx")[0].latency.onnx.median_ms == 0.9


def test_a_files_size_is_found_on_a_machine_that_is_never_quiet(worker_finds):
    worker_finds(latency(11, interrupted=True))
    assert convscope.compare([RUN], cost="file")[0].file_bytes == 1000


def test_measuring_again_replaces_a_figure_unless_it_is_disturbed(worker_finds, command):
    worker_finds(latency(11))
    assert command("compare", RUN, "--cost", "onnx")[0]["onnx_ms"] == 11
    worker_finds(latency(0.9))
    assert command("compare", RUN, "--cost", "onnx")[0]["onnx_ms"] == 11
    assert command("best", RUN, "--latency", "1", "--remeasure")["latency_ms"] == 0.9
    worker_finds(latency(20, interrupted=True))
    with pytest.raises(BusyMachine):
        convscope.compare([RUN], remeasure=True)
    assert command("compare", RUN)[0]["onnx_ms"] == 0.9


def test_a_stored_figure_whose_quartiles_lie_far_apart_is_set_aside(workspace):
    workspace.latencies.put(timing._machine() + "structure", latency(1, high=11).model_dump_json())
    assert not known_latencies(workspace)["structure"].is_timed
