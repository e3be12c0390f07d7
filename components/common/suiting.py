"""A classifier is of no use with boxes, nor a detector without them, so one choice leads the other.

A name that is gone changes nothing here. It is judged when training is asked for.
"""

from collections.abc import Sequence
from contextlib import suppress

from components.common.choices import DATA, NETWORKS, remember, remembered
from components.common.networks import DRAFT, start_of
from components.common.server import workspace
from convscope.data.builtin import catalogue, scenes
from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import common_task

TASK = "task"  # of the networks that were last on a form
STARTERS = {"classification": "tiny-pdconv", "detection": "tiny-pdnet"}
USUAL_DATA = {"classification": catalogue.DEFAULT, "detection": scenes.OUTLINE.name}


def suit_networks_to(reference: str) -> None:
    with suppress(InputError):
        task = workspace().data.outline(reference).task
        if all(common_task([start_of(name)]) != task for name in remembered(NETWORKS, [DRAFT])):
            remember(NETWORKS, [STARTERS[task]])


def suit_data_to(networks: Sequence[str]) -> None:
    """Only as the task changes, and only from its usual data, so that no choice is lost."""
    before = remembered(TASK, "classification")
    with suppress(InputError):
        task = common_task([start_of(name) for name in networks]) if networks else before
        if remembered(DATA, catalogue.DEFAULT) == USUAL_DATA[before] and task != before:
            remember(DATA, USUAL_DATA[task])
        remember(TASK, task)
