"""Views of the experiments that ship: lessons and studies."""

from collections.abc import Iterator

from markupsafe import Markup

from convscope.lessons.lesson import Lesson
from convscope.notebook import markup
from convscope.notebook.view import Record, View, counted
from convscope.studies.ready_made import Study


class LessonView(View[Lesson]):
    kind = "Lesson"

    @property
    def title(self) -> str:
        return f"{self.result.id}: {self.result.question}"

    def records(self) -> list[Record]:
        choices = enumerate(self.result.prediction.choices, 1)
        return [{"choice": number, "prediction": choice.text} for number, choice in choices]

    def parts(self) -> Iterator[Markup]:
        yield markup.note(self.result.prediction.ask)
        yield from super().parts()


class StudyView(View[Study]):
    kind = "Study"

    @property
    def title(self) -> str:
        return f"{self.result.title}: {counted(len(self.result.arms), 'arm')} on {self.result.data}"

    def records(self) -> list[Record]:
        return [{"arm": arm.name, "quoted": arm.quoted} for arm in self.result.arms]

    def parts(self) -> Iterator[Markup]:
        yield markup.note(self.result.about)
        yield from super().parts()
