"""Probes turn an experiment's networks into figures. `lesson.PROBES` names what each gives."""

from collections.abc import Callable

from convscope.lessons.bench import Bench
from convscope.lessons.outcome import Figures
from convscope.lessons.probes import costs, fields, gates, kernel, reach, scores, shortcut, twins
from convscope.progress import Progress

PROBES: dict[str, Callable[[Bench, Progress], Figures]] = {
    "kernel": kernel.probe,
    "costs": costs.counted,
    "latency": costs.timed,
    "scores": scores.probe,
    "fields": fields.probe,
    "gates": gates.probe,
    "reach": reach.probe,
    "twins": twins.probe,
    "marks": shortcut.probe,
}
