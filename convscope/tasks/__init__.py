"""A task owns collation, loss and metrics."""

from importlib import import_module

from convscope.model import Blueprint
from convscope.tasks.protocol import Task


def task_of(blueprint: Blueprint) -> Task:
    return import_module(f"convscope.tasks.{blueprint.task}.task").TASK
