"""Knowledge distillation."""

from typing import Annotated, Literal

from pydantic import Field

from convscope.analysis.calls import module_calls
from convscope.compress.distillation import distillation
from convscope.compress.method import DuringTraining, Help, register
from convscope.errors import InputError
from convscope.model import Blueprint, Model
from convscope.training.factory import ObjectiveWrapper
from convscope.transforms import Record

Temperature = Annotated[float, Field(ge=1, le=100)]


class Distilled(Record):
    kind: Literal["distillation"] = "distillation"
    teacher: str = Field(pattern=r"^[0-9a-f]{12}$")  # its structure
    temperature: Temperature

    def __str__(self) -> str:
        return "distilled"


@register
class Distillation(DuringTraining):
    title = "Distil"
    about = (
        "The run teaches its pruned self or another network. Half the loss is the distance to its "
        "softened probabilities."
    )
    saves = "nothing by itself"
    order = 80
    record = Distilled

    distil: Annotated[
        bool, Help("Distil", "The parent teaches during recovery.", suggested=True)
    ] = False
    temperature: Annotated[
        Temperature,
        Help("Temperature", "Higher values show more of the teacher's second choices.", "T"),
    ] = 4

    def plan(self, blueprint: Blueprint, parent: Blueprint) -> Distilled:
        if parent.task == "detection":
            _require_same_cells(parent, blueprint)
        return Distilled(teacher=parent.structure, temperature=self.temperature)

    def objective(self, student: Blueprint, teacher: Model) -> ObjectiveWrapper:
        return distillation(student, teacher, self.temperature)


def _require_same_cells(teacher: Blueprint, student: Blueprint) -> None:
    """A detector teaches cell by cell, and each side of a box bin by bin."""
    teachers, students = _head_text(teacher), _head_text(student)
    if teachers != students:
        raise InputError(
            f"`{teacher.name}` predicts with {teachers}, and `{student.name}` with {students}, "
            "so one cannot teach the other. Give both heads maps of the same sizes, and the same "
            "`bins`."
        )


def _head_text(detector: Blueprint) -> str:
    _boxes, _logits, (cells, _, bins), _grid = module_calls(detector)[""][0].shapes
    return f"{cells:,} cells and {bins} bins"
