"""A classifier is of no use with boxes, nor a detector without them, so one choice leads the other.

A name that is gone changes nothing here. It is judged when training is asked for.
"""

from collections.abc import Sequence
from contextlib import suppress

from components.common.choices import DATA, NETWORKS, remember, remembered
from components.common.networks import DRAFT, start_of
from components.common.server import workspace
from convscope.data.builtin.catalogue import DEFAULT
from convscope.errors import InputError
from convscope.tasks import task_infos
from convscope.workspace.lookup import find_start

TASK = "task"


def current_task() -> str:
    """The task of the networks that were last on a form."""
    return remembered(TASK, "classification")


def match_networks_to_data(reference: str) -> None:
    with suppress(InputError):
        task = workspace().data.outline(reference).task
        if task not in map(_task_of, remembered(NETWORKS, [DRAFT])):
            remember(NETWORKS, [task_infos()[task].starter])


def match_data_to_networks(networks: Sequence[str]) -> None:
    """Changes the data only as the task changes, and only from its usual data."""
    before = current_task()
    with suppress(InputError):
        tasks = set(map(_task_of, networks))
        if len(tasks) != 1 or before in tasks:
            return
        task = tasks.pop()
        if remembered(DATA, DEFAULT) == task_infos()[before].usual_data:
            remember(DATA, task_infos()[task].usual_data)
        remember(TASK, task)


def _task_of(name: str) -> str:
    return find_start(workspace(), start_of(name)).task
