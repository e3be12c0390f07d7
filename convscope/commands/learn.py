from argparse import Namespace
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from convscope.commands import Commands, Result, printable, table
from convscope.errors import InputError
from convscope.files import write_atomically
from convscope.terminal import show_progress, show_share

if TYPE_CHECKING:
    from convscope.api.learning import Sitting

WIDTH = 88
FOR_RUNNING = ("seeds", "epochs", "kernel", "image")


def register(commands: Commands) -> None:
    parser = commands.add("learn", learn)
    parser.add_argument("lesson", nargs="?", metavar="LESSON", help="without one, they are listed")
    parser.add_argument("--predict", type=int, metavar="N", help="check your choice, by number")
    parser.add_argument("--show", action="store_true", help="show the result without a prediction")
    parser.add_argument("--run", action="store_true", help="run the experiment on this machine")
    parser.add_argument("--seeds", type=int, metavar="N", help="in place of the lesson's")
    parser.add_argument("--epochs", type=float, metavar="N", help="in place of the lesson's")
    parser.add_argument("--kernel", type=float, nargs=9, metavar="W", help="weights, row by row")
    parser.add_argument("--image", metavar="FILE", help="the image to slide the kernel over")
    parser.add_argument("--out", metavar="FILE.json", help="write the result with all its figures")


def learn(options: Namespace) -> Result:
    """Take a lesson: read its question, predict, and check that against an experiment."""
    given = {key: value for key in FOR_RUNNING if (value := getattr(options, key)) is not None}
    if given and not options.run:
        raise InputError(f"`--{next(iter(given))}` changes the experiment. Add `--run`.")
    if options.out and Path(options.out).suffix.lower() != ".json":
        raise InputError(f"`{options.out}` must end in .json.")
    reveals = options.run or options.show or options.out or options.predict is not None
    if options.lesson is None and reveals:
        raise InputError("Name a lesson. `convscope learn` lists them.")
    from convscope.api import learning

    if options.lesson is None:
        rows = [(one.id, one.question) for one in learning.list_lessons()]
        listed = [{"id": name, "question": question} for name, question in rows]
        return Result(listed, table(("lesson", "question"), rows))
    if weights := given.get("kernel"):
        given["kernel"] = [weights[start : start + 3] for start in (0, 3, 6)]
    if options.run:
        sitting = learning.run_lesson(
            options.lesson,
            predict=options.predict,
            watch=show_progress,
            progress=show_share,
            **given,
        )
    else:
        sitting = learning.open_lesson(options.lesson, predict=options.predict)
    if not reveals:
        return Result(_data(sitting), _question(sitting))
    if sitting.outcome is None:
        raise InputError(f"No result ships with `{options.lesson}`. Add `--run`.")
    if options.out:
        portable = sitting.outcome.model_copy(update={"runs": {}})
        write_atomically(Path(options.out), portable.model_dump_json().encode())
    return Result(_data(sitting), _answer(sitting))


def _data(sitting: "Sitting") -> dict[str, Any]:
    lesson = sitting.lesson
    outcome = sitting.outcome
    finding = sitting.finding
    data: dict[str, Any] = {
        "id": lesson.id,
        "question": lesson.question,
        "ask": lesson.prediction.ask,
        "choices": [choice.text for choice in lesson.prediction.choices],
        "prediction": sitting.choice,
        "verdict": sitting.verdict,
        "result": None,
    }
    if outcome and finding:
        figures = outcome.figures.items()
        data["result"] = {
            "shipped": sitting.shipped,
            "conditions": outcome.conditions,
            "runs": outcome.runs,
            "value": finding.value,
            "interval": finding.bounds,
            "unit": finding.unit,
            "possible": [index + 1 for index in finding.possible],
            "measures": {name: one.values for name, one in figures if one.kind == "measure"},
        }
    return data


def _question(sitting: "Sitting") -> str:
    lesson = sitting.lesson
    terms = [f"{term}: {meaning}" for term, meaning in lesson.terms.items()]
    parts = [_prose(lesson.question, lesson.background, *terms, lesson.prediction.ask)]
    if "kernel" in lesson.probes:
        first, *rest = ([f"{weight:5g}" for weight in row] for row in lesson.experiment.kernel)
        parts.append(table(first, rest))
    choices = enumerate(lesson.prediction.choices, 1)
    parts.append("\n".join(_prose(f"{number}. {choice.text}") for number, choice in choices))
    hint = f"Answer with `convscope learn {lesson.id} --predict N`. Add `--run` to run it yourself."
    return "\n\n".join([*parts, hint])


def _answer(sitting: "Sitting") -> str:
    from convscope.lessons.checking import HEADLINES, answer_text, gap_text

    lesson = sitting.lesson
    outcome = sitting.outcome
    finding = sitting.finding
    assert outcome and finding
    whose = "The result that ships" if sitting.shipped else "Your own result"
    parts = [_prose(lesson.question, f"{whose}: {outcome.conditions}.")]
    for exhibit in lesson.figures:
        figure = outcome.figures[exhibit.against or exhibit.show]
        if figure.kind == "measure":
            rows = [(n, "  ".join(f"{v:.4g}" for v in one)) for n, one in figure.values.items()]
            parts.append(table((figure.axis, figure.unit), rows))
            parts += [_prose(gap_text(figure, *exhibit.gap))] if exhibit.gap else []
    headline = HEADLINES[sitting.verdict] if sitting.verdict else ""
    check = f"{headline} {finding.text} {answer_text(lesson.prediction, finding)}"
    return "\n\n".join([*parts, _prose(check, lesson.explanation)])


def _prose(*texts: str) -> str:
    paragraphs = (part for text in texts for part in text.split("\n\n"))
    return "\n\n".join(fill(printable(one).strip(), WIDTH) for one in paragraphs)
