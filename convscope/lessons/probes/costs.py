"""What each arm costs, by count and by the clock. Neither depends on its weights."""

from convscope.analysis.summary import summarise
from convscope.jobs.timing import time_quietly
from convscope.lessons.bench import Bench, blueprints_of
from convscope.lessons.outcome import Figures, Measure
from convscope.progress import Progress, shared


def counted(bench: Bench, _: Progress) -> Figures:
    blueprints = blueprints_of(bench.workspace, bench.experiment)
    summaries = {arm: summarise(blueprint) for arm, blueprint in blueprints.items()}
    macs = {arm: (one.macs / 1e6,) for arm, one in summaries.items()}
    params = {arm: (one.params / 1e3,) for arm, one in summaries.items()}
    return {
        "macs": Measure(axis="MACs for one image", unit="million", repeat=None, values=macs),
        "params": Measure(axis="Parameters", unit="thousand", repeat=None, values=params),
    }


def timed(bench: Bench, progress: Progress) -> Figures:
    """The arms take turns, so that a slow moment of the machine does not fall on one alone."""
    blueprints = blueprints_of(bench.workspace, bench.experiment)
    times: dict[str, tuple[float, ...]] = dict.fromkeys(blueprints, ())
    for arm, _ in shared(progress, list(blueprints) * bench.experiment.seeds):
        latency = time_quietly(bench.workspace, bench.workers, blueprints[arm], with_onnx=False)
        assert latency.pytorch
        times[arm] += (latency.pytorch.median_ms,)
    return {"latency": Measure(axis="Time for one image", unit="ms", repeat="timing", values=times)}
